"""An image for each band: a folder of them, or one capture among a flight's."""

from collections import Counter
from functools import partial
from math import prod
from pathlib import Path

import numpy as np

from phytospec.aliases import Array, Floats, Window
from phytospec.io.band_names import find_band_name
from phytospec.io.cubes.band_sets import band_files, captures_in
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.cubes.formats.tiff import TIFF_SUFFIXES, Tiff
from phytospec.io.cubes.registry import CubeFormat
from phytospec.io.cubes.stored import StoredCube, one_or_each
from phytospec.io.guards import MOST_UNPACKED_BYTES, check_cube, check_size
from phytospec.io.images import read_grey
from phytospec.io.wavelengths import in_names

_KIND = "folder of band images"
_MOST_OPENED = 32  # More files are no multispectral camera's, and are read without their tags.


def _unpack(files: list[Path], first: Array, _: Window) -> Array:
    planes = np.empty((len(files), *first.shape), first.dtype)
    for plane, path in zip(planes, files, strict=True):
        image = read_grey(path)
        if image is None or (image.shape, image.dtype) != (first.shape, first.dtype):
            raise ValueError(f"{path} differs from {files[0].name} in size, depth or colour.")
        plane[...] = image
    return planes.transpose(1, 2, 0)


def _of_images(capture: Path, files: list[Path]) -> StoredCube:
    first = read_grey(files[0])
    if first is None:
        raise ValueError(f"{files[0]} has several bands or colours.")
    shape = (*first.shape, len(files))
    check_cube(capture, shape, first.dtype)
    check_size(capture, prod(shape) * first.itemsize, MOST_UNPACKED_BYTES)
    unpack = partial(_unpack, [path.absolute() for path in files], first)
    return StoredCube(_KIND, (capture, *files), ChunkedSource(capture, shape, first.dtype, unpack))


def _stack(bands: list[StoredCube], dtype: np.dtype[np.generic], window: Window) -> Array:
    planes = []
    for band in bands[window[2]]:
        plane = band.data.read((*window[:2], slice(0, 1)))[..., 0]
        if isinstance(band.data, ChunkedSource):
            band.data.forget()
        planes.append(plane.astype(dtype))
        if dtype.kind == "f" and band.no_data is not None:
            planes[-1][plane == band.no_data] = np.nan
    return np.stack(planes).transpose(1, 2, 0)


def _lie_together(first: StoredCube, second: StoredCube) -> bool:
    if first.geography is None or second.geography is None:
        return first.geography is second.geography
    return np.allclose(first.geography.transform, second.geography.transform, 1e-9, 0)


def _of_one_size(bands: list[StoredCube]) -> tuple[list[StoredCube], list[str]]:
    """A camera's thermal or panchromatic band has a size of its own, and is left out."""
    size = Counter(band.data.shape for band in bands).most_common(1)[0][0]
    kept = [band for band in bands if band.data.shape == size]
    for band in bands:
        is_named = band.wavelengths is not None
        fits = _lie_together(band, kept[0]) if band.data.shape == size else is_named
        if size[2] != 1 or not fits:
            raise ValueError(
                f"{band.files[0]} differs from {kept[0].files[0].name} in size, colour or place."
            )
    others = (band.files[0].name for band in bands if band.data.shape != size)
    return kept, [f"{name} has another size, and is left out." for name in others]


def _of_tiffs(capture: Path, files: list[Path]) -> StoredCube:
    bands, notes = _of_one_size([Tiff().open(path, None, None) for path in files])
    first, shape = bands[0], (*bands[0].data.shape[:2], len(bands))
    dtype = np.result_type(*(band.data.dtype for band in bands))
    if any(band.no_data is not None for band in bands):
        dtype = np.result_type(dtype, np.float32)
    chunks = first.data.chunks[:2] if isinstance(first.data, ChunkedSource) else (1, shape[1])
    source = ChunkedSource(capture, shape, dtype, partial(_stack, bands, dtype), (*chunks, 1))
    cube = StoredCube(_KIND, (capture, *(band.files[0] for band in bands)), source)
    cube.geography, cube.orientation = first.geography, first.orientation
    for name in ("wavelengths", "fwhm", "scale", "offset"):
        values = [getattr(band, name) for band in bands]
        if all(value is not None for value in values):
            stacked = np.hstack(values).astype(np.float64)
            setattr(cube, name, one_or_each(stacked) if name in ("scale", "offset") else stacked)
    cube.name_bands([name for band in bands for name in band.band_names])
    cube.notes = [*first.notes, *notes]
    return cube


class BandFolder(CubeFormat):
    precedence = 30

    def can_open(self, path: Path) -> bool:
        return bool(band_files(path))

    def find_in(self, folder: Path) -> list[Path]:
        return captures_in(folder)

    def open(self, path: Path, variable: str | None, wavelengths: Floats | None) -> StoredCube:
        files = band_files(path)
        has_tags = files[0].suffix.lower() in TIFF_SUFFIXES and (
            len(files) <= _MOST_OPENED or Tiff().open(files[0], None, None).geography
        )
        cube = (_of_tiffs if has_tags else _of_images)(path, files)
        stems = [file.stem for file in cube.files[1:]]
        cube.notes.append(f"The bands run from {cube.files[1].name} to {cube.files[-1].name}.")
        cube.name_bands([found[0][0] for found in map(find_band_name, stems) if found])
        if cube.wavelengths is None and (named := in_names(stems, may_count=True)) is not None:
            cube.wavelengths = named
            cube.notes.append("The wavelengths are from the file names.")
        return cube
