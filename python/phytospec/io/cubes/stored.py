"""What a file says about its cube."""

from dataclasses import dataclass, field
from pathlib import Path

from phytospec.aliases import Floats
from phytospec.io.cubes.packed import Packed
from phytospec.io.cubes.raw import RawFile
from phytospec.io.geography import Geography


@dataclass
class StoredCube:
    kind: str
    files: tuple[Path, ...]
    data: RawFile | Packed
    wavelengths: Floats | None = None  # nm, in the file's order
    fwhm: Floats | None = None  # nm
    scale: float = 1  # A value is `stored / scale + offset`.
    offset: float = 0
    no_data: float | None = None
    bad_bands: tuple[int, ...] = ()
    exposure: float | None = None
    geography: Geography | None = None
    notes: list[str] = field(default_factory=list)  # What was assumed in reading it.
