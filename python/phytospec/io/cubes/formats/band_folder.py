"""A folder with an image for each band."""

import re
from functools import partial
from math import prod
from pathlib import Path

import numpy as np

from phytospec.aliases import Array, Floats, Window
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.cubes.registry import CubeFormat
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.guards import MOST_UNPACKED_BYTES, check_cube, check_size
from phytospec.io.images import IMAGE_SUFFIXES, read_grey
from phytospec.io.listing import inputs_in, natural_key
from phytospec.io.wavelengths import in_names


def band_files(folder: Path) -> list[Path]:
    """The commonest family of images whose names differ only in their numbers, in their order."""
    families: dict[str, list[Path]] = {}
    for path in inputs_in(folder, IMAGE_SUFFIXES):
        families.setdefault(re.sub(r"\d+(\.\d+)?", "0", path.name.casefold()), []).append(path)
    ranked = sorted(families.values(), key=len, reverse=True)
    if not ranked or len(ranked[0]) < 2 or read_grey(ranked[0][0]) is None:
        return []
    if len(ranked) > 1 and 2 * len(ranked[1]) > len(ranked[0]):
        raise ValueError(
            f"{folder} holds two sets of band images, such as {ranked[0][0].name} and "
            f"{ranked[1][0].name}. Give each its own folder."
        )
    return sorted(ranked[0], key=natural_key)


def _unpack(files: list[Path], first: Array, _: Window) -> Array:
    planes = np.empty((len(files), *first.shape), first.dtype)
    for plane, path in zip(planes, files, strict=True):
        image = read_grey(path)
        if image is None or (image.shape, image.dtype) != (first.shape, first.dtype):
            raise ValueError(f"{path} differs from {files[0].name} in size, depth or colour.")
        plane[...] = image
    return planes.transpose(1, 2, 0)


def _read_band_folder(folder: Path, files: list[Path]) -> StoredCube:
    first = read_grey(files[0])
    assert first is not None
    shape = (*first.shape, len(files))
    check_cube(folder, shape, first.dtype)
    check_size(folder, prod(shape) * first.itemsize, MOST_UNPACKED_BYTES)
    unpack = partial(_unpack, [path.absolute() for path in files], first)
    cube = StoredCube(
        "folder of band images", (folder, *files), ChunkedSource(folder, shape, first.dtype, unpack)
    )
    cube.wavelengths = in_names([path.stem for path in files], may_count=True)
    cube.notes = [f"The bands run from {files[0].name} to {files[-1].name}."]
    if cube.wavelengths is not None:
        cube.notes.append("The wavelengths are from the file names.")
    return cube


class BandFolder(CubeFormat):
    precedence = 30

    def can_open(self, path: Path) -> bool:
        return path.is_dir()

    def find_in(self, folder: Path) -> list[Path]:
        return [folder] if band_files(folder) else []

    def open(self, path: Path, variable: str | None, wavelengths: Floats | None) -> StoredCube:
        return _read_band_folder(path, band_files(path))
