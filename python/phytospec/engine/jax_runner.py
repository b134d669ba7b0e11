"""A plan as one jitted program, from raw counts to answers."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from phytospec.aliases import Array, Floats, Indices, Mask
from phytospec.engine.jax_ops import chained, has_jax_op, jax_op
from phytospec.engine.jax_setup import set_up_jax
from phytospec.engine.merge import merge
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Answer, Plan, QualityFlags, check_quality
from phytospec.engine.stages import BlockStage, Stage
from phytospec.threads import prefetch

_BYTES_PER_BLOCK = 1 << 24
_BLOCKS_IN_FLIGHT = 3


@dataclass(eq=False)
class _OnHost(BlockStage):
    """A stage that only the C++ runner has."""

    plan: Plan

    def __post_init__(self) -> None:
        self.inputs = self.plan.inputs

    @property
    def outputs(self) -> int:
        return self.plan.outputs

    def __call__(self, rows: Floats) -> Floats:
        return self.plan.transform(rows)


@partial(jax.jit, static_argnames=("steps", "axes", "dtype", "classify"))
def _program(
    steps: tuple[Any, ...],
    axes: tuple[int, ...],
    dtype: Any,
    classify: bool,
    arrays: list[Any],
    reading: tuple[Any, Any, Any],
    block: jax.Array,
    pixels: jax.Array,
) -> tuple[jax.Array, jax.Array | None]:
    """`axes` turn the block into (lines, samples, bands), and `pixels` count through that."""
    bands, no_data, frames = reading
    cube = block.transpose(axes)
    lines, samples = jnp.divmod(pixels, cube.shape[1])
    stored = cube[lines, samples] if bands is None else cube[lines, samples][:, bands]
    x = stored.astype(dtype)
    if no_data is not None:
        x = jnp.where(stored == no_data, jnp.nan, x)
    if frames is not None:
        dark, gain = (frame[samples] if len(frame) > 1 else frame for frame in frames)
        x = (x - dark) * gain
    x = chained(x, steps, arrays)
    if not classify:
        return x, None
    known = jnp.isfinite(x).all(axis=1)
    return jnp.where(known[:, None], x, 0), ((x.argmax(axis=1) + 1) * known).astype(jnp.uint16)


def _blocks(
    pixels: Pixels, mask: Mask | None
) -> Iterator[tuple[Array, Indices | None, int, Indices]]:
    """Stored lines; their bands; their first pixel; and the wanted pixels.

    A block's shape does not depend on the number of lines, so one program serves a camera.
    """
    stored, (count, samples, _) = pixels.storage, pixels.shape
    step = max(1, _BYTES_PER_BLOCK // (samples * stored.shape[2] * stored.dtype.itemsize))
    for start in range(0, count, step):
        first = max(0, min(start, count - step))  # The last block overlaps the one before.
        wanted = np.arange((start - first) * samples, min(step, count) * samples)
        if mask is not None:
            wanted = wanted[mask[start : start + step].ravel()]
        if len(wanted):
            block, bands = pixels.take_lines(slice(first, first + step)).stored_values()
            if count < step:
                block, lines = np.zeros_like(block, shape=(step, *block.shape[1:])), block
                block[:count] = lines
            yield block, bands, first * samples, wanted


def _as_lines(pixels: Pixels, mask: Mask | None) -> tuple[Pixels, Mask | None]:
    """A table is one long line. As many short ones, it shares a program with other tables."""
    if not isinstance(pixels.storage, np.ndarray) or len(pixels.lines) > 1 or pixels.calibration:
        return pixels, mask
    rows = pixels.stored_values()[0].swapaxes(0, 1)
    lines = Pixels(rows, range(len(rows)), range(1), pixels.bands, pixels.no_data)
    return lines, None if mask is None else mask.T


class JaxPlan(Plan):
    """Runs on JAX's default device. Stages without a JAX op run on the host, in between."""

    def _fuse(self, stages: Sequence[Stage]) -> list[Stage]:
        set_up_jax()
        fused = list(takewhile(has_jax_op, stages))
        self._ops = [jax_op(stage) for stage in merge(fused)]
        widths = [self.inputs, *(s.outputs for s in fused), *(op.width for op in self._ops)]
        room = 1 << (22 if jax.default_backend() == "cpu" else 28)
        self._tile = 1 << max(5, (room // max(widths)).bit_length() - 1)
        self._arrays: dict[np.dtype[Any], list[Any]] = {}
        rest = list(stages[len(fused) :])
        if rest and not isinstance(rest[0], BlockStage):
            rest[0] = _OnHost(Plan(rest[0].inputs, rest[:1]))
        return rest

    def transform(self, spectra: Array, out: Floats | None = None) -> Floats:
        return self._transform_as_pixels(spectra, out)

    def _on_device(self, dtype: np.dtype[Any]) -> list[Any]:
        def placed(array: Any) -> jax.Array:
            return jnp.asarray(np.asarray(array, dtype if array.dtype.kind == "f" else np.int32))

        if dtype not in self._arrays:
            self._arrays[dtype] = [jax.tree.map(placed, op.arrays) for op in self._ops]
        return self._arrays[dtype]

    def _run_part(
        self, pixels: Pixels, mask: Mask | None, answer: Answer, quality: QualityFlags | None
    ) -> None:
        if quality is not None:
            check_quality(pixels, mask, quality)
        values = answer.values.reshape(-1, answer.values.shape[-1])
        labels = None if answer.labels is None else answer.labels.reshape(-1)
        if mask is not None:
            values[:] = np.nan if labels is None else 0
        if not len(values):
            return
        in_flight: deque[list[tuple[Indices, Any]]] = deque()

        def collect() -> None:
            for places, (found, winners) in in_flight.popleft():
                is_run = places[-1] - places[0] == len(places) - 1
                where: Any = slice(places[0], places[-1] + 1) if is_run else places
                values[where] = np.asarray(found)[: len(places)]
                if labels is not None:
                    labels[where] = np.asarray(winners)[: len(places)]

        with jax.enable_x64(pixels.dtype == np.float64):
            for started in self._started(*_as_lines(pixels, mask), labels is not None):
                in_flight.append(started)
                if len(in_flight) >= _BLOCKS_IN_FLIGHT:
                    collect()
            while in_flight:
                collect()

    def _started(
        self, pixels: Pixels, mask: Mask | None, classify: bool
    ) -> Iterator[list[tuple[Indices, Any]]]:
        """For each block, its tiles' pixels and answers. JAX works on those while more are read."""
        steps = tuple((op.function, op.settings) for op in self._ops)
        stored_type = pixels.storage.dtype.newbyteorder("=")
        no_data = None if pixels.no_data is None else np.frombuffer(pixels.no_data, stored_type)
        frames = pixels.calibration and (pixels.calibration.dark, pixels.calibration.gain)
        reading = jax.device_put((no_data, frames))
        arrays = self._on_device(pixels.dtype)
        for block, bands, first, wanted in prefetch(_blocks(pixels, mask)):
            order = np.argsort(-np.abs(block.strides), kind="stable")  # As it lies in memory.
            sent = jax.device_put(block.transpose(order))
            static = steps, tuple(order.argsort().tolist()), pixels.dtype, classify
            count = block.shape[0] * block.shape[1]
            size = -(-count // -(-count // self._tile))
            started = []
            for start in range(0, len(wanted), size):
                some = wanted[start : start + size]
                tile = np.pad(some.astype(np.int32), (0, size - len(some)))
                found = _program(*static, arrays, (bands, *reading), sent, tile)
                for part in jax.tree.leaves(found):
                    part.copy_to_host_async()
                started.append((first + some, found))
            yield started
