"""Choosing the reader for a cube's file."""

from pathlib import Path

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.cubes.arrays import read_arrays
from phytospec.io.cubes.band_folder import band_files, read_band_folder
from phytospec.io.cubes.envi import read_envi
from phytospec.io.cubes.packed import Packed
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.cubes.tiff import TIFF_SUFFIXES, read_tiff
from phytospec.io.cubes.variables import ARRAY_SUFFIXES, list_variables, read_whole
from phytospec.io.images import PHOTOGRAPH_SUFFIXES, read_photograph
from phytospec.io.text import numbers_in, read_text
from phytospec.io.wavelengths import are_wavelengths, to_nanometres


def read_wavelengths(path: Path) -> Floats:
    """A list in a text file, in any arrangement and under any title, or in a NumPy file."""
    if path.suffix.lower() == ".npy":
        values: Floats = read_whole(path, list_variables(path)[1][0]).ravel().astype(np.float64)
    else:
        values = numbers_in(read_text(path))
    if not are_wavelengths(values):
        raise ValueError(f"{path} must hold one wavelength for each band, and no other number.")
    return to_nanometres(values)


def _list_beside(path: Path) -> Path | None:
    stems = [f"{path.stem}.wavelengths", f"{path.stem}_wavelengths"]
    folder, stems = (path, ["wavelengths"]) if path.is_dir() else (path.parent, stems)
    sides = (folder / f"{stem}{end}" for stem in stems for end in (".txt", ".csv", ".npy"))
    return next((side for side in sides if side.is_file()), None)


def read_cube(path: Path, variable: str | None = None, given: Floats | None = None) -> StoredCube:
    """`given` wavelengths replace the file's, and show which of its axes has the bands."""
    suffix = path.suffix.lower()
    if not path.exists():
        raise FileNotFoundError(f"{path}: there is no such file.")
    if variable is not None and suffix not in ARRAY_SUFFIXES:
        raise ValueError(f"{path} has no variables. Those are in MAT, HDF5 and NumPy files.")
    if suffix in PHOTOGRAPH_SUFFIXES and path.is_file():
        image = read_photograph(path)
        return StoredCube(
            "photograph", (path,), Packed(path, image.shape, image.dtype, image.__getitem__)
        )
    is_envi = not path.is_dir() and suffix not in (*TIFF_SUFFIXES, *ARRAY_SUFFIXES)
    side = None if is_envi or given is not None else _list_beside(path)
    given = given if side is None else read_wavelengths(side)
    if is_envi:
        cube = read_envi(path)
    elif path.is_dir():
        cube = read_band_folder(path, band_files(path))
    else:
        cube = (
            read_tiff(path, given)
            if suffix in TIFF_SUFFIXES
            else read_arrays(path, variable, given)
        )
    if given is not None:
        if len(given) != cube.data.shape[2]:
            raise ValueError(
                f"{path} has {cube.data.shape[2]} bands, for {len(given)} wavelengths."
            )
        cube.wavelengths = given
        cube.notes = [note for note in cube.notes if "wavelengths" not in note]
    if side is not None:
        cube.files += (side,)
        cube.notes.append(f"The wavelengths are from {side.name}.")
    if not (0 < cube.scale < np.inf and np.isfinite(cube.offset)):
        raise ValueError(f"{path} has the scale {cube.scale:g} and the offset {cube.offset:g}.")
    return cube
