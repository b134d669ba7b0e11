"""Pixels that a library must unpack before the runner can read them."""

from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.aliases import Array
from phytospec.io.guards import reading

# A map reads a cube several times, so one up to this size is unpacked once and kept.
_MOST_KEPT_BYTES = 512 << 20
READABLE = frozenset(map(np.dtype, ("u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8")))


def readable_type(stored: np.dtype[Any]) -> np.dtype[Any]:
    """The nearest type that the runner reads."""
    native = stored.newbyteorder("=")
    if native in READABLE:
        return native
    return np.dtype(np.float32 if stored.itemsize <= 2 else np.float64)


class Packed:
    """`unpack(lines)` gives (lines, samples, bands). Unless `in_parts`, it is asked for all."""

    def __init__(
        self,
        path: Path,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        unpack: Callable[[slice], Array],
        in_parts: bool = False,
    ) -> None:
        self.path, self.stored_type, self.dtype = path, dtype, readable_type(dtype)
        self.shape = shape[0], shape[1], shape[2]
        self.is_streamed = in_parts and prod(shape) * dtype.itemsize > _MOST_KEPT_BYTES
        self._unpack = unpack
        self._whole: Array | None = None

    def _checked(self, lines: slice) -> Array:
        with reading(self.path, "cube"):
            values = self._unpack(lines)
            if values.shape != (lines.stop - lines.start, *self.shape[1:]):
                raise ValueError(f"its shape is not the {self.shape} that it had when opened")
            return values.astype(self.dtype, copy=False)

    def read(self, lines: slice) -> Array:
        if self.is_streamed:
            return self._checked(lines)
        if self._whole is None:
            self._whole = self._checked(slice(0, self.shape[0]))
        return self._whole[lines]
