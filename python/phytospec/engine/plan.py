"""A plan: merged stages, ready to run on tables and cubes."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np

from phytospec import _core
from phytospec.aliases import Array, Floats, Indices, Mask
from phytospec.engine.merge import merge
from phytospec.engine.pixels import Pixels, float_type
from phytospec.engine.stages import Affine, BlockStage, NativeStage, Stage, compiled
from phytospec.progress import track
from phytospec.threads import get_threads, prefetch

MOST_CLASSES = np.iinfo(np.uint16).max
_VALUES_PER_BLOCK = 1 << 21


class QualityChecks:
    """Checks that ride along with a pass. They take `spectrum @ matrix`, of the bands it reads.

    Each sets its bit in a pixel's flags if any of its outputs is above 0.
    """

    def __init__(self, matrix: Floats, checks: "Sequence[tuple[Plan, int]]") -> None:
        self._matrix, self._checks = matrix, checks
        self._compiled: dict[np.dtype[Any], tuple[Floats, list[tuple[_core.Program32, int]]]] = {}

    @classmethod
    def none(cls, bands: int) -> "QualityChecks":
        """A pass still finds its largest stored values."""
        return cls(np.zeros((bands, 1)), [])

    def compiled(self, dtype: np.dtype[Any]) -> tuple[Floats, list[tuple[_core.Program32, int]]]:
        if dtype not in self._compiled:
            programs = [(check.program(dtype), bit) for check, bit in self._checks]
            self._compiled[dtype] = np.ascontiguousarray(self._matrix, dtype), programs
        return self._compiled[dtype]

    def start(self, shape: tuple[int, ...]) -> "QualityFlags":
        return QualityFlags(self, np.zeros(shape, np.uint8), np.zeros(shape, np.float32), [0])


class QualityFlags(NamedTuple):
    """What the checks have found."""

    checks: QualityChecks
    flags: Array  # (lines, samples)
    peaks: Array  # (lines, samples), as `cpp/runner/quality.hpp` defines them
    tops: list[float]  # Gains the largest stored value of each run.

    def take_lines(self, lines: slice) -> "QualityFlags":
        return self._replace(flags=self.flags[lines], peaks=self.peaks[lines])


class Answer(NamedTuple):
    values: Floats  # (lines, samples, outputs)
    labels: Array | None  # (lines, samples): 1 + the largest output, or 0 for no answer


class Plan:
    """Runs stages in order. Each unbroken series of native stages is one fused pass."""

    def __init__(self, inputs: int, stages: Sequence[Stage]) -> None:
        sizes = [(inputs, inputs), *((stage.inputs, stage.outputs) for stage in stages)]
        if any(before[1] != after[0] for before, after in pairwise(sizes)):
            raise ValueError("A stage's size does not fit the stage before it.")
        self.inputs, self.outputs = inputs, sizes[-1][1]
        self.stages = tuple(stages)

        # The loader does any leading band picking, so the other bands are never read.
        picks = list(takewhile(lambda stage: isinstance(stage, Affine) and stage.is_pick, stages))
        self._bands: Indices | None = None
        for pick in picks:
            assert isinstance(pick, Affine)
            self._bands = pick.starts if self._bands is None else self._bands[pick.starts]

        rest = self._fuse(stages[len(picks) :])
        self._then: tuple[BlockStage, Plan] | None = None
        if rest:
            assert isinstance(rest[0], BlockStage)
            self._then = rest[0], type(self)(rest[0].outputs, rest[1:])

    def _fuse(self, stages: Sequence[Stage]) -> list[Stage]:
        """Take as many stages as one pass can run, and return the others."""
        lowered = [part for stage in stages for part in stage.lowered()]
        native = list(takewhile(lambda stage: isinstance(stage, NativeStage), lowered))
        self._native = merge(native)
        self._programs: dict[np.dtype[Any], _core.Program32] = {}
        return lowered[len(native) :]

    @property
    def bands_read(self) -> Indices:
        return np.arange(self.inputs) if self._bands is None else self._bands

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.inputs, self.stages)

    def program(self, dtype: np.dtype[Any]) -> _core.Program32:
        """The first fused pass, compiled for float32 or float64."""
        program = self._programs.get(dtype)
        if program is None:
            kind = _core.Program32 if dtype == np.float32 else _core.Program64
            program = self._programs[dtype] = compiled(kind, len(self.bands_read), self._native)
        return program

    def transform(self, spectra: Array, out: Floats | None = None) -> Floats:
        """Run on readable (..., bands). `out` is dense, and apart from `spectra`."""
        if self._then is not None and (self._native or spectra.size > self._step() * self.inputs):
            return self._transform_as_pixels(spectra, out)
        program = self._programs.get(spectra.dtype) or self.program(float_type(spectra.dtype))
        if self._then is None:
            return program.transform(spectra, self._bands, out, get_threads())
        # One block that needs only loading. Setting up a run would take longer than a few spectra.
        features = program.transform(spectra, self._bands, None, get_threads())
        if out is None:
            out = np.empty((*spectra.shape[:-1], self.outputs), features.dtype)
        if out.size:
            self._finish(features.reshape(-1, program.outputs), out.reshape(-1, self.outputs), None)
        return out

    def _step(self) -> int:
        """The number of spectra that a block stage gets at a time."""
        return max(1, _VALUES_PER_BLOCK // max(stage.inputs for stage in self.stages))

    def _transform_as_pixels(self, spectra: Array, out: Floats | None) -> Floats:
        lines = spectra if spectra.ndim == 3 else spectra.reshape(1, -1, self.inputs)
        values = self.run(Pixels.of(lines), out=out).values
        return values.reshape(*spectra.shape[:-1], self.outputs) if out is None else out

    def run(
        self,
        pixels: Pixels,
        mask: Mask | None = None,
        *,
        classify: bool = False,
        out: Floats | None = None,
        quality: QualityFlags | None = None,
    ) -> Answer:
        """Run on the pixels in `mask`. The others get NaN, or with `classify` zeros and label 0."""
        pixels = self._picked(pixels)
        answer = _blank(pixels, self.outputs, classify, out)
        (self._run_fused if self._then is None else self._run_blocks)(pixels, mask, answer, quality)
        return answer

    def _picked(self, pixels: Pixels) -> Pixels:
        return pixels if self._bands is None else pixels.take_bands(self._bands)

    def _run_blocks(
        self, pixels: Pixels, mask: Mask | None, answer: Answer, quality: QualityFlags | None
    ) -> None:
        assert self._then is not None
        block_stage, _ = self._then
        step = self._step()

        def features_of(lines: slice) -> Floats:
            block = pixels.take_lines(lines)
            features = np.empty((block.shape[0] * block.shape[1], block_stage.inputs), pixels.dtype)
            inside, checked = (
                None if mask is None else mask[lines],
                quality and quality.take_lines(lines),
            )
            self._run_fused(block, inside, Answer(features, None), checked)
            return features

        # The next block is read and preprocessed while the block stage works on this one.
        blocks = pixels.line_blocks(step * pixels.shape[2])
        prepared = (prefetch if len(blocks) > 1 else iter)(map(features_of, blocks))
        for lines, features in zip(track(blocks, "Mapping pixels"), prepared, strict=True):
            values = answer.values[lines].reshape(-1, self.outputs)
            labels = None if answer.labels is None else answer.labels[lines].reshape(-1)
            # A table is one long line, which is cut up here.
            for start in range(0, len(features), step):
                part = slice(start, start + step)
                self._finish(features[part], values[part], None if labels is None else labels[part])

    def _finish(self, features: Floats, values: Floats, labels: Array | None) -> None:
        """Run the block stage and all after it, on the finite rows."""
        assert self._then is not None
        block_stage, rest = self._then
        wanted: Any = slice(None)
        if not np.isfinite(features).all():
            values[...] = np.nan if labels is None else 0
            wanted = np.isfinite(features).all(axis=1)
        elif labels is None and not rest.stages:
            block_stage.write(features, values)
            return
        rows = features[wanted]
        if len(rows):
            results = np.asarray(block_stage(rows), features.dtype)
            answer = rest.run(Pixels.of(results[None]), classify=labels is not None)
            values[wanted] = answer.values[0]
            if labels is not None and answer.labels is not None:
                labels[wanted] = answer.labels[0]

    def _run_fused(
        self, pixels: Pixels, mask: Mask | None, answer: Answer, quality: QualityFlags | None
    ) -> None:
        if len(parts := pixels.parts()) == 1:
            self._run_part(pixels, mask, answer, quality)
            return
        values, labels = answer.values.reshape(*pixels.shape[:2], -1), answer.labels
        for place in parts:
            inside = None if mask is None else mask[place]
            if inside is not None and not inside.any():  # It need not be decoded.
                values[place] = np.nan if labels is None else 0
                continue
            part = pixels.take_lines(place[0]).take_samples(place[1])
            some = _blank(part, values.shape[2], labels is not None)
            found = quality and quality.checks.start(part.shape[:2])
            self._run_part(part, inside, some, found)
            values[place] = some.values
            if labels is not None:
                labels[place] = some.labels
            if quality and found:
                quality.flags[place], quality.peaks[place] = found.flags, found.peaks
                quality.tops.append(max(found.tops))

    def _run_part(
        self, pixels: Pixels, mask: Mask | None, answer: Answer, quality: QualityFlags | None
    ) -> None:
        dtype, fill = pixels.dtype, np.nan if answer.labels is None else 0
        checked = None
        if quality is not None:
            checked = *quality.checks.compiled(dtype), quality.flags, quality.peaks
        program, calibration = self.program(dtype), pixels.compiled_calibration()
        with pixels.source() as source:
            top = program.run(source, calibration, *answer, mask, fill, get_threads(), checked)
        if quality is not None:
            quality.tops.append(top)


def _blank(pixels: Pixels, outputs: int, classify: bool, out: Floats | None = None) -> Answer:
    shape = len(pixels.lines), len(pixels.samples), outputs
    return Answer(
        np.empty(shape, pixels.dtype) if out is None else out.reshape(shape),
        np.zeros(shape[:2], np.uint16) if classify else None,
    )


def check_quality(pixels: Pixels, mask: Mask | None, quality: QualityFlags) -> None:
    """For a pass that runs elsewhere, and reads all the bands of `pixels`."""
    bands = pixels.shape[2]
    Plan(bands, [Affine.dense(np.zeros((1, bands)))]).run(pixels, mask, quality=quality)


def read_pixels(pixels: Pixels, mask: Mask | None = None) -> Floats:
    """The pixels' values, with NaN outside the mask."""
    return Plan(pixels.shape[2], []).run(pixels, mask).values


def decided(values: Floats, classify: bool) -> Answer:
    """Labels for an image of probabilities, which has NaN where there are none."""
    return Plan(values.shape[2], []).run(Pixels.of(values), classify=classify)
