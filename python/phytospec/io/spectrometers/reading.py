"""One spectrum, as a spectrometer saved it."""

from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats


class Reading(NamedTuple):
    kind: str
    wavelengths: Floats
    values: Floats
    quantity: str  # "reflectance", as a fraction, or what the file has instead.
    joins: tuple[float, ...] = ()  # The last wavelength of each detector but the last.
    notes: tuple[str, ...] = ()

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
        )
