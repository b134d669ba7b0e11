"""The one way through a cube: windows of its source, a predictor, and sinks."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from phytospec import _core
from phytospec.aliases import Image, Indices, Mask
from phytospec.data.cube import Cube
from phytospec.data.layout import Layout
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import QualityChecks, check_quality
from phytospec.engine.windows import MOST_PIXELS_AT_ONCE, Windows
from phytospec.measure.sinks import MapInfo, MapWindow, Sink, send
from phytospec.model.masking import Masking
from phytospec.model.predictor import FlagCounts, Prediction, Predictor
from phytospec.model.saturation import Saturation
from phytospec.options.maps import MapOptions
from phytospec.progress import track
from phytospec.segment.morphology import grown, without_specks
from phytospec.segment.places import place_leaves
from phytospec.segment.regions import Regions, find_regions, is_auto
from phytospec.segment.survey import WIDEST_FILL
from phytospec.threads import prefetch

if TYPE_CHECKING:
    from phytospec.model.model import Model

_MOST_KEPT_BYTES = 1 << 28  # A larger map is made twice: for its mask, and within that.


class CubeMapping:
    """Finds the leaves, and checks that the cube suits the model. `run` then maps it."""

    def __init__(
        self,
        model: "Model",
        cube: Cube,
        options: MapOptions,
        pixel_mm: float | None,
        layout: Layout | None = None,
    ) -> None:
        severity = model.severity.choose(model.classes, options.healthy, options.ignore)
        adapter = model.input_adapter
        conversion = adapter.of_bands(cube.name, cube.shape[2], cube.band_centres)
        masking = (
            model.masking if is_auto(options.mask) and options.leaf_image is None else Masking()
        )
        if options.window is None and len(usual := Windows.of(cube.shape)) > 1:
            # A halo is worked out twice, so it gets a tall window where memory allows.
            fewest = model.kind.mapper(model.plans, "native").fewest_lines
            tall = min(12 * fewest, max(2 * fewest, MOST_PIXELS_AT_ONCE // cube.shape[1]))
            options = replace(options, window=max(usual.height, tall))
        backend = model.plans.backend_for(prod(cube.shape[:2]), options.backend)
        options = replace(options, backend=backend)
        is_own = masking.is_whole_frame or bool(masking.background)
        regions = find_regions(cube, None if is_own else options.mask, options, options.leaf_image)
        if not masking.background:
            regions = place_leaves(regions, cube, layout, options.leaf_image)
        conversion = adapter.of_cube(cube, regions, conversion)
        self._cube, self._predictor = cube, Predictor(model, cube, conversion, options)
        self._kept: dict[int, Prediction] = {}  # From finding the mask, by their first lines.
        self._start(regions)
        if masking.background:
            regions = Regions(regions.windows, self._learnt_mask(masking), options.split)
            regions = place_leaves(regions, cube, layout)
            if not self._kept:
                self._start(regions)
        regions.warn_if_empty(cube)
        if pixel_mm is None and cube.geography:
            pixel_mm = cube.geography.pixel_mm
        self.info = MapInfo(
            regions, model.classes, severity, pixel_mm, cube.geography, options.least_lesion
        )
        self._flag_counts = FlagCounts()

    def _start(self, regions: Regions) -> None:
        self._regions = regions
        self._predictor.mapper.prepare(self._cube.pixels, regions.mask, regions.windows)
        self._saturation = Saturation(self._survey_tops if len(regions.windows) > 1 else None)

    def _learnt_mask(self, masking: Masking) -> Image:
        windows = self._regions.windows

        def sorted_out(lines: slice) -> tuple[Mask, Mask]:
            found = self._predict(lines)
            size = prod(windows.shape) * sum(part[0, 0].nbytes for part in found)
            if self._predictor.ignores_mask and (size <= _MOST_KEPT_BYTES or len(windows) == 1):
                self._kept[lines.start] = (
                    Prediction(*map(np.copy, found)) if len(windows) > 1 else found
                )
            is_leaf = np.ones(found.values.shape[2] + 1, bool)
            is_leaf[[0, *(place + 1 for place in masking.background)]] = False
            return is_leaf[found.labels], found.labels == 0

        leaf, missing = windows.assemble(map(sorted_out, windows))

        def without_gaps(lines: slice) -> Mask:
            """A dead column must not cut a leaf in two."""
            wider, own = windows.widened(lines, WIDEST_FILL)
            gaps = missing[lines]
            return leaf[lines] | (gaps & grown(leaf[wider], WIDEST_FILL if gaps.any() else 0)[own])

        return without_specks(windows.image(without_gaps), windows, masking.least_area)

    def _predict(self, lines: slice) -> Prediction:
        wider, own = self._regions.windows.widened(lines, self._predictor.halo)
        pixels, mask = self._cube.pixels.take_lines(wider), self._regions.mask_or_none(wider)
        return self._predictor.predict(pixels, mask, wider.start, self._saturation).take_lines(own)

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
        regions = self.info.regions
        for lines in regions.windows:
            kept = self._kept.pop(lines.start, None)
            found = self._predict(lines) if kept is None else kept.within(regions.mask_of(lines))
            if regions.mask is not None:
                self._flag_counts.add(found)
            yield MapWindow(lines, regions, *found)

    def _survey_tops(self) -> tuple[Pixels, float, Indices]:
        """A window's largest value means saturation only if nothing in the whole cube is higher."""
        regions, bands = self._regions, self._predictor.mapper.bands_read
        regions = Regions(regions.windows) if self._predictor.mapper.reads_outside_mask else regions
        checks, pixels = QualityChecks.none(len(bands)), self._cube.pixels.take_bands(bands)
        tops, counts = np.zeros(pixels.shape[0]), np.zeros(pixels.shape[0], np.intp)
        for lines in regions.windows:
            window = pixels.take_lines(lines)
            found = checks.start(window.shape[:2])
            check_quality(window, regions.mask_or_none(lines), found)
            tops[lines] = top = max(found.tops)
            counts[lines] = np.count_nonzero(found.peaks == top, axis=1)
        return pixels, float(tops.max()), counts * (tops == tops.max())
