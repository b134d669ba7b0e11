"""Mapping the lines of a line-scan camera as they come."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.engine.pixels import as_readable
from phytospec.engine.plan import Plan
from phytospec.engine.windows import Windows
from phytospec.kernels.arrays import as_wavelengths
from phytospec.measure.disease_map import DiseaseMap
from phytospec.measure.sinks import MapInfo
from phytospec.model.predictor import Prediction, Predictor
from phytospec.model.saturation import Saturation
from phytospec.options.maps import MapOptions, StreamOptions
from phytospec.segment.regions import Regions

if TYPE_CHECKING:
    from phytospec.model.model import Model

_MOST_UNSETTLED_LINES = 1000


class Stream:
    """A map of a line-scan camera's lines, made as they come.

    It is made by `Model.stream`. Joined together, its results are the map of all the lines, without
    a mask.

    Examples
    --------
    >>> import phytospec as ps
    >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
    >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
    >>> model = ps.train(table, recipe="pls")
    >>> stream = model.stream(None, white=1000)
    >>> parts = [stream.push([[100, 200, 400], [400, 200, 100]]), stream.close()]
    >>> sum(len(part.labels) for part in parts)
    1
    """

    def __init__(
        self, model: "Model", wavelengths: ArrayLike | None, options: StreamOptions
    ) -> None:
        model.kind.require_maps()
        self._model, self._options = model, options
        self._needs_all = model.kind.mapper(model.plans, "native").needs_whole_cube
        bands = model.plan.inputs if wavelengths is None else np.size(wavelengths)
        self._wavelengths = as_wavelengths(wavelengths, bands)
        ascending = Cube(np.zeros((1, 1, bands)), self._wavelengths).wavelengths
        self._of_bands = model.input_adapter.of_bands("The stream", bands, ascending)
        self._line_shape: tuple[int, ...] = (0, bands)
        self._camera: Cube | None = None  # One line, with the calibration.
        self._predictor: Predictor | None = None
        self._held: list[Array] = []  # Unfinished lines, after the finished ones of their halo.
        self._held_finished = self._first_held = 0
        self._saturation, self._is_closed = Saturation(), False

    def push(self, lines: ArrayLike) -> DiseaseMap:
        """Map the next lines.

        Parameters
        ----------
        lines : array_like of shape (n, samples, bands) or (samples, bands)
            Counts, as the camera gives them. The array may be reused afterwards.

        Returns
        -------
        DiseaseMap
            The lines that are newly finished. They lag behind if an answer needs later lines, as
            with ``smooth`` or a model of label images.

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
        >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
        >>> model = ps.train(table, recipe="pls")
        >>> stream = model.stream(None, white=1000)
        >>> stream.push([[[100, 200, 400], [400, 200, 100]]]).labels
        array([[1, 2]], dtype=uint8)
        """
        counts = self._checked(lines)
        if len(counts) and self._predictor is None and not self._needs_all:
            self._prepare(counts)
        if self._predictor is None or not len(counts) or self._are_too_few(self._predictor, counts):
            self._held.append(counts.copy())
            return self._nothing()
        return self._finish(self._predictor, counts, self._predictor.halo)

    def _are_too_few(self, predictor: Predictor, counts: Array) -> bool:
        ready = sum(map(len, self._held)) + len(counts) - self._held_finished - predictor.halo
        return 1 < predictor.mapper.fewest_lines > ready

    def close(self) -> DiseaseMap:
        """End the stream.

        Returns
        -------
        DiseaseMap
            The lines that were not finished yet, which may be none.

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
        >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
        >>> model = ps.train(table, recipe="pls")
        >>> stream = model.stream(None, white=1000)
        >>> found = stream.push([[[100, 200, 400], [400, 200, 100]]])
        >>> stream.close().labels.shape
        (0, 2)
        """
        was_closed, self._is_closed = self._is_closed, True
        if was_closed or sum(map(len, self._held)) == self._held_finished:
            return self._nothing()
        if self._predictor is not None:
            return self._finish(self._predictor, self._held.pop(), 0)
        options = replace(MapOptions.taken_from(self._options), mask=None)
        return self._model.map(Cube(np.concatenate(self._held), self._wavelengths), **vars(options))

    def _checked(self, lines: ArrayLike) -> Array:
        if self._is_closed:
            raise ValueError("The stream is closed. Start another with model.stream.")
        counts = as_readable(lines)
        counts = counts[None] if counts.ndim == 2 else counts
        samples, bands = self._line_shape
        if counts.ndim != 3 or counts.shape[1:] != (samples or counts.shape[1] or 1, bands):
            raise ValueError(
                f"The stream takes lines of the shape (n, {samples or 'samples'}, {bands}), not "
                f"{counts.shape}."
            )
        self._line_shape = counts.shape[1:]
        return counts

    def _as_cube(self, counts: Array) -> Cube:
        if self._camera is None:
            first = Cube(counts[:1].copy(), self._wavelengths)
            self._camera = Capture.of(first).with_defaults(self._options).open()
        cube = copy.copy(self._camera)
        cube.pixels = cube.pixels.with_values(counts)
        return cube

    def _conversion(self, cube: Cube) -> Plan | None:
        """None while the lines do not show the scale, as those of an empty belt may not."""
        adapter = self._model.input_adapter
        if adapter.intensity.is_only_dark(cube.pixels):
            return self._of_bands
        try:
            return adapter.of_cube(cube, Regions(Windows.of(cube.shape)), self._of_bands)
        except ValueError:
            are_counts = not cube.calibrated and cube.pixels.storage.dtype.kind != "f"
            if are_counts or sum(map(len, self._held)) >= _MOST_UNSETTLED_LINES:
                raise
            return None

    def _prepare(self, counts: Array) -> None:
        cube = self._as_cube(counts)
        if (conversion := self._conversion(cube)) is not None:
            self._predictor = Predictor(self._model, cube, conversion, self._options)

    def _finish(self, predictor: Predictor, counts: Array, unfinished: int) -> DiseaseMap:
        """Answer for all lines so far but the last `unfinished`."""
        assert self._camera is not None
        counts = np.concatenate([*self._held, counts]) if self._held else counts
        start = self._held_finished
        stop = max(start, len(counts) - unfinished)
        kept_from = max(0, stop - predictor.halo)
        self._held = [counts[kept_from:].copy()] if kept_from < len(counts) else []
        self._held_finished = stop - kept_from
        first, self._first_held = self._first_held, self._first_held + kept_from
        if start == stop:
            return self._nothing()
        pixels = self._camera.pixels.with_values(counts)
        found = predictor.predict(pixels, None, first, self._saturation)
        return self._as_map(found.take_lines(slice(start, stop)))

    def _as_map(self, found: Prediction) -> DiseaseMap:
        regions = Regions(Windows.of(found.labels.shape))
        return DiseaseMap(MapInfo(regions, self._model.classes, self._model.severity), *found)

    def _nothing(self) -> DiseaseMap:
        shape, outputs = (0, self._line_shape[0]), self._model.plans.head.outputs
        labels, flags = np.empty(shape, np.min_scalar_type(outputs)), np.empty(shape, np.uint8)
        return self._as_map(Prediction(labels, flags, np.empty((*shape, outputs), np.float32)))
