"""One spectrum, as a spectrometer saved it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Floats


def degrees(packed: float) -> float:
    """From degrees times 100 plus minutes, as a GPS receiver gives them."""
    whole = int(packed / 100)
    return round(whole + (packed - 100 * whole) / 60, 7)


def pick_column(parts: Mapping[str, Any], wanted: str) -> str:
    for name in parts:
        if wanted.casefold() in name.casefold():
            return name
    raise ValueError(f"it has no column {wanted!r}, only {', '.join(parts)}")


class Reading(NamedTuple):
    kind: str
    wavelengths: Floats
    values: Floats
    quantity: str  # "reflectance", as a fraction, or what the file has instead.
    joins: tuple[float, ...] = ()  # The last wavelength of each detector but the last.
    notes: tuple[str, ...] = ()
    meta: Mapping[str, Any] = {}  # Of `time`, `latitude`, `longitude`, `saturated` and `name`.

    def without_overlaps(self) -> "Reading":
        """Where two detectors cover the same range, each keeps the half that is nearer to it."""
        nm = self.wavelengths
        ends = np.flatnonzero(np.diff(nm) <= 0)
        if not len(ends):
            return self
        middles, detector = (nm[ends] + nm[ends + 1]) / 2, np.searchsorted(ends, np.arange(len(nm)))
        limits = np.array([-np.inf, *middles, np.inf])
        kept = (nm > limits[detector]) & (nm <= limits[detector + 1])
        if len(ends) > 8 or kept.mean() < 0.5 or (np.diff(nm[kept]) <= 0).any():
            raise ValueError("its wavelengths are out of order")
        places = " and ".join(f"{middle:g}" for middle in middles)
        note = f"Detectors overlap, and are cut at {places} nm, which drops {(~kept).sum()} bands."
        return Reading(
            self.kind,
            nm[kept],
            self.values[kept],
            self.quantity,
            tuple(middles.tolist()),
            (*self.notes, note),
            self.meta,
        )
