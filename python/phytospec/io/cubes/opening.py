"""Choosing the reader for a cube's file."""

import re
from pathlib import Path

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.cubes.formats.envi import Envi
from phytospec.io.cubes.registry import cube_formats
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.cubes.variables import list_variables, read_whole
from phytospec.io.text import numbers_in, read_text
from phytospec.io.wavelengths import are_wavelengths, to_nanometres


def is_typed_list(path: Path) -> bool:
    """Whether it is numbers such as 475,560,668, where a file's name could stand."""
    return re.fullmatch(r"[0-9.]+([,; ]+[0-9.]+)+|[0-9]{3,5}(\.[0-9]+)?", str(path)) is not None


def read_wavelengths(path: Path) -> Floats:
    """A list in a text file, in any arrangement and under any title; in a NumPy file; or typed."""
    if is_typed_list(path):
        values: Floats = np.array(re.findall("[0-9]+[.0-9]*", str(path)), np.float64)
    elif path.suffix.lower() == ".npy":
        values = read_whole(path, list_variables(path)[1][0]).ravel().astype(np.float64)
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
    kind = next((each for each in cube_formats() if each.can_open(path)), Envi())
    if variable is not None and not kind.has_variables:
        raise ValueError(f"{path} has no variables. Those are in MAT, HDF5 and NumPy files.")
    side = _list_beside(path) if given is None and kind.takes_wavelength_list else None
    given = given if side is None else read_wavelengths(side)
    cube = kind.open(path, variable, given)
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
    is_usable = np.isfinite(cube.scale) & np.isfinite(cube.offset) & (np.asarray(cube.scale) > 0)
    if not is_usable.all():
        raise ValueError(f"{path} has the scale {cube.scale} and the offset {cube.offset}.")
    return cube
