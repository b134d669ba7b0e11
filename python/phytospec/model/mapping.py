"""The one way through a cube: windows of its source, a predictor, and sinks."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from phytospec import _core
from phytospec.aliases import Indices
from phytospec.data.cube import Cube
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import QualityChecks, check_quality
from phytospec.measure.sinks import MapInfo, MapWindow, Sink, send
from phytospec.model.predictor import FlagCounts, Predictor
from phytospec.model.saturation import Saturation
from phytospec.options.maps import MapOptions
from phytospec.progress import track
from phytospec.segment.regions import find_regions
from phytospec.threads import prefetch

if TYPE_CHECKING:
    from phytospec.model.model import Model


class CubeMapping:
    """Finds the leaves, and checks that the cube suits the model. `run` then maps it."""

    def __init__(
        self, model: "Model", cube: Cube, options: MapOptions, pixel_mm: float | None
    ) -> None:
        severity = model.severity.choose(model.classes, options.healthy, options.ignore)
        adapter = model.input_adapter
        conversion = adapter.of_bands(cube.name, cube.shape[2], cube.band_centres)
        regions = find_regions(cube, options.mask, options, options.leaf_image)
        regions.warn_if_empty(cube)
        conversion = adapter.of_cube(cube, regions, conversion)
        if pixel_mm is None and cube.geography:
            pixel_mm = cube.geography.pixel_mm
        self.info = MapInfo(regions, model.classes, severity, pixel_mm, cube.geography)
        self._cube, self._predictor = cube, Predictor(model, cube, conversion, options)
        self._predictor.mapper.prepare(cube.pixels, regions.mask, regions.windows)
        self._flag_counts = FlagCounts()
        self._saturation = Saturation(self._survey_tops if len(regions.windows) > 1 else None)

    def run(self, sinks: Sequence[Sink]) -> None:
        regions, windows = self.info.regions, self._windows()
        if len(regions.windows) == 1:
            send(windows, sinks)
        else:  # The next window is worked out while the sinks take this one.
            with closing(prefetch(windows)) as coming:
                bar = track(range(len(regions.windows)), "Mapping windows")
                send((window for _, window in zip(bar, coming, strict=True)), sinks)
            self._cube.pixels.forget_decoded()  # The tables need the room.
            _core.return_freed_memory()
        if regions.mask is not None:
            self._flag_counts.warn_if_most(self._cube)

    def _windows(self) -> Iterator[MapWindow]:
        regions, predictor = self.info.regions, self._predictor
        for lines in regions.windows:
            wider, own = regions.windows.widened(lines, predictor.halo)
            pixels, mask = self._cube.pixels.take_lines(wider), regions.mask_or_none(wider)
            found = predictor.predict(pixels, mask, wider.start, self._saturation).take_lines(own)
            if mask is not None:
                self._flag_counts.add(found)
            yield MapWindow(lines, regions, *found)

    def _survey_tops(self) -> tuple[Pixels, float, Indices]:
        """A window's largest value means saturation only if nothing in the whole cube is higher."""
        regions, bands = self.info.regions, self._predictor.mapper.bands_read
        checks, pixels = QualityChecks.none(len(bands)), self._cube.pixels.take_bands(bands)
        tops, counts = np.zeros(pixels.shape[0]), np.zeros(pixels.shape[0], np.intp)
        for lines in regions.windows:
            window = pixels.take_lines(lines)
            found = checks.start(window.shape[:2])
            check_quality(window, regions.mask_or_none(lines), found)
            tops[lines] = top = max(found.tops)
            counts[lines] = np.count_nonzero(found.peaks == top, axis=1)
        return pixels, float(tops.max()), counts * (tops == tops.max())
