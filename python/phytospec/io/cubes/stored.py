"""What a file says about its cube."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from phytospec.aliases import Array, Floats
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
    exposure: float | None = None
    geography: Geography | None = None
    notes: list[str] = field(default_factory=list)  # What was assumed in reading it.

    @property
    def is_scaled(self) -> bool:
        return bool(np.any(self.scale != 1) or np.any(self.offset))

    def read_all(self) -> Array:
        lines, samples, bands = self.data.shape
        return self.data.read((slice(0, lines), slice(0, samples), slice(0, bands)))
