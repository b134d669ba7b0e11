"""What a file says about its cube."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.io.band_names import nominal_centres
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.cubes.raw import RawFile
from phytospec.io.geography import Geography


@dataclass
class StoredCube:
    kind: str
    files: tuple[Path, ...]
    data: RawFile | ChunkedSource
    wavelengths: Floats | None = None  # nm, in the file's order
    fwhm: Floats | None = None  # nm
    scale: float | Floats = 1  # A value is `stored / scale + offset`, for all bands or for each.
    offset: float | Floats = 0
    no_data: float | None = None
    bad_bands: tuple[int, ...] = ()
    band_names: tuple[str, ...] = ()  # Such as red and NIR, where each band has one.
    exposure: float | Floats | None = None  # For all bands or for each.
    orientation: int = 1  # The EXIF orientation that has been applied.
    geography: Geography | None = None
    notes: list[str] = field(default_factory=list)  # What was assumed in reading it.

    @property
    def is_scaled(self) -> bool:
        return bool(np.any(self.scale != 1) or np.any(self.offset))

    def name_bands(self, names: Sequence[str]) -> None:
        if len(names) == self.data.shape[2] and nominal_centres(names) is not None:
            self.band_names = tuple(names)

    def read_all(self) -> Array:
        lines, samples, bands = self.data.shape
        return self.data.read((slice(0, lines), slice(0, samples), slice(0, bands)))


def one_or_each(values: Floats) -> float | Floats:
    """One number, if all bands have the same."""
    return float(values[0]) if (values == values[0]).all() else values
