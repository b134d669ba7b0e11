"""Pixels that a library must decode before the runner can read them."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import nullcontext
from itertools import accumulate
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.aliases import Array, Window
from phytospec.io.guards import reading
from phytospec.io.scratch import ScratchImage

_MOST_KEPT_BYTES, _MOST_KEPT_WINDOWS = 512 << 20, 128
_BYTES_PER_PART = 32 << 20
READABLE = frozenset(map(np.dtype, ("u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8")))


def readable_type(stored: np.dtype[Any]) -> np.dtype[Any]:
    """The nearest type that the runner reads."""
    native = stored.newbyteorder("=")
    if native in READABLE:
        return native
    return np.dtype(np.float32 if stored.itemsize <= 2 else np.float64)


class ChunkedSource:
    """Pixels that a library decodes or computes, in `chunks` of (lines, samples, bands).

    `decode(window)` gives (lines, samples, bands). It is asked for whole chunks, which without
    `chunks` is the whole cube. What it gave last is kept, since neighbouring windows share chunks.
    """

    def __init__(
        self,
        path: Path | None,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        decode: Callable[[Window], Array],
        chunks: tuple[int, ...] | None = None,
    ) -> None:
        self.path, self.stored_type, self.dtype = path, dtype, readable_type(dtype)
        self.shape = shape[0], shape[1], shape[2]
        self.chunks = tuple(map(min, chunks or shape, shape))
        self._decode = decode
        self._kept: list[tuple[Window, Array | ScratchImage]] = []  # The newest first.
        row_of_chunks = self.chunks[0] * prod(shape[1:]) * self.dtype.itemsize
        self._room = max(2 * row_of_chunks, 2 * _BYTES_PER_PART)
        is_tiled = self.chunks[1] < shape[1]
        self._keeps_on_disk = is_tiled and self._room > _MOST_KEPT_BYTES // 2
        if not is_tiled:
            self._room = min(self._room, _MOST_KEPT_BYTES // 2)

    def _from_kept(self, window: Window) -> Array | None:
        for kept, values in self._kept:
            pairs = list(zip(window, kept, strict=True))
            if all(have.start <= want.start and want.stop <= have.stop for want, have in pairs):
                return values[_within(window, kept)]
        return None

    def _decoded(self, window: Window) -> Array:
        with nullcontext() if self.path is None else reading(self.path, "cube"):
            values = self._decode(window)
            if values.shape != _sizes(window):
                raise ValueError(f"its shape is not the {self.shape} that it had when opened")
            return values.astype(self.dtype, copy=False)

    def read(self, window: Window) -> Array:
        if 0 in _sizes(window):
            return np.empty(_sizes(window), self.dtype)[_within(window, window)]
        if (found := self._from_kept(window)) is not None:
            return found
        lines, samples, bands = (
            slice(part.start // chunk * chunk, min(-(-part.stop // chunk) * chunk, size))
            for part, chunk, size in zip(window, self.chunks, self.shape, strict=True)
        )
        whole_chunks = lines, samples, bands
        room = self._room - prod(_sizes(whole_chunks)) * self.dtype.itemsize
        held = list(accumulate(values.nbytes for _, values in self._kept))
        self._kept = self._kept[: min(bisect_right(held, room), _MOST_KEPT_WINDOWS)]
        values = self._decoded(whole_chunks)
        self._kept = [(whole_chunks, self._to_keep(values)), *self._kept]
        return values[_within(window, whole_chunks)]

    def _to_keep(self, values: Array) -> Array | ScratchImage:
        """Without room for a row of tiles, each window would decode it anew."""
        if not self._keeps_on_disk or values.shape[1] == self.shape[1]:
            return values
        on_disk = ScratchImage(values.shape, values.dtype)
        on_disk[0:] = values
        return on_disk

    def keep(self, window: Window) -> None:
        """Decode a window that will be read several times, unless it is too large to hold."""
        if prod(_sizes(window)) * self.dtype.itemsize <= _MOST_KEPT_BYTES:
            self.read(window)

    def forget(self) -> None:
        self._kept = []

    def part_size(self, window: Window) -> tuple[int, int]:
        """The lines and samples that may be decoded at once."""
        if self._from_kept(window) is not None:
            return self.shape[:2]
        lines, samples, bands = self.chunks
        _, width, depth = _sizes(window)
        chunk_bytes = lines * samples * -(-depth // bands) * bands * self.dtype.itemsize
        count, across = max(1, _BYTES_PER_PART // chunk_bytes), -(-width // samples)
        if count < across:
            return lines, count * samples
        return count // across * lines, self.shape[1]


def _sizes(window: Window) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in window)


def _within(window: Window, outer: Window) -> tuple[slice, ...]:
    return tuple(
        slice(part.start - whole.start, part.stop - whole.start, part.step)
        for part, whole in zip(window, outer, strict=True)
    )


def in_axis_order(read: Callable[[Any], Any], axes: str, window: Window) -> Array:
    """A window of an array whose `axes` are such as "bls", for bands, lines and samples."""
    values = np.asarray(read(tuple(window["lsb".index(axis)] for axis in axes)))
    if values.dtype.kind not in "biuf":
        raise ValueError(f"it holds {values.dtype} values, which are not real numbers")
    return values.transpose([axes.index(axis) for axis in "lsb"])


def as_lines_samples_bands(sizes: tuple[int, ...], axes: str) -> tuple[int, ...]:
    return tuple(sizes[axes.index(axis)] for axis in "lsb")
