"""A cube and its map at a size that suits a picture."""

import numpy as np

from phytospec.aliases import Array, Image
from phytospec.data.band_images import band_means
from phytospec.data.cube import Cube
from phytospec.measure.sinks import MapInfo, MapWindow
from phytospec.report.colours import colour_bands

LONGEST_SIDE = 1400


class Overview:
    """A sink that keeps every `step`th line and sample."""

    def __init__(self, info: MapInfo, cube: Cube) -> None:
        self.info, self.cube = info, cube
        self._step = max(1, max(cube.shape[:2]) // LONGEST_SIDE)
        self._bands, self.colour_kind = colour_bands(cube)
        self._parts: dict[str, list[Array]] = {}

    def _thinned(self, lines: slice, image: Array) -> Array:
        return np.ascontiguousarray(image[-lines.start % self._step :: self._step, :: self._step])

    def write(self, window: MapWindow) -> None:
        lines, step = window.lines, self._step
        images = {"labels": window.labels, "flags": window.flags, "leaves": window.leaves}
        if self.info.classes is None:
            images["values"] = window.values[..., 0]
        for name, image in images.items():
            self._parts.setdefault(name, []).append(self._thinned(lines, image))
        pixels = self.cube.pixels.take_lines(slice(lines.start + -lines.start % step, lines.stop))
        light = np.moveaxis(band_means(pixels, self._bands, step), 0, -1)
        self._parts.setdefault("light", []).append(light)

    def __getitem__(self, name: str) -> Array:
        """`labels`, `flags`, `leaves`, a regressor's `values`, or the picture's `light`."""
        parts = self._parts[name]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def of(self, image: Image) -> Array:
        """Another image of the cube's size, thinned in the same way."""
        windows = self.info.regions.windows
        return np.concatenate([self._thinned(lines, image[lines]) for lines in windows])
