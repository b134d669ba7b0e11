"""A map's images as files, written window by window."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from phytospec.aliases import PathLike
from phytospec.io.atomic import writing
from phytospec.io.cubes.raster import Raster
from phytospec.io.cubes.writing import raster_writer
from phytospec.measure.sinks import MapInfo, MapWindow

_SUFFIXES = {"tiff": "tif", "envi": "hdr"}


def map_paths(stem: PathLike, has_classes: bool, format: str) -> list[Path]:
    if format not in _SUFFIXES:
        raise ValueError(f"format must be tiff or envi, not {format!r}.")
    parts = "labels", "probability" if has_classes else "values", "flags", "leaves"
    return [Path(f"{os.fspath(stem)}.{part}.{_SUFFIXES[format]}") for part in parts]


class MapFiles:
    """A sink within a `with` block. The files appear when the block ends, if it ends well."""

    def __init__(self, info: MapInfo, stem: PathLike, format: str) -> None:
        self._name, self._files = f"The map {os.fspath(stem)}", ExitStack()
        self._paths = map_paths(stem, info.classes is not None, format)
        names = [] if info.classes is None else list(map(str, info.classes))
        flat = (*info.regions.windows.shape, 1)
        self._rasters = [
            Raster(flat, info.label_type, info.geography, classes=names),
            Raster((*flat[:2], info.outputs), np.dtype(np.float32), info.geography, classes=names),
            Raster(flat, np.dtype(np.uint8), info.geography),
            Raster(flat, np.min_scalar_type(info.regions.highest_number), info.geography),
        ]

    def __enter__(self) -> Self:
        with writing(self._name), ExitStack() as files:
            writers = map(raster_writer, self._paths, self._rasters)
            self._writes = list(map(files.enter_context, writers))
            self._files = files.pop_all()
        return self

    def write(self, window: MapWindow) -> None:
        images = window.labels, window.values, window.flags, window.leaves
        with writing(self._name):
            for write, raster, image in zip(self._writes, self._rasters, images, strict=True):
                write(np.atleast_3d(image).astype(raster.dtype, copy=False))

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if error is None:
            with writing(self._name):
                self._files.close()
        else:
            with suppress(OSError):  # The first error is the one to tell.
                self._files.__exit__(kind, error, traceback)
