"""Room on disk for what would crowd the memory."""

import weakref
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from phytospec.aliases import Array


class ScratchImage:
    """Values in a temporary file without a name. As an array, it is a memory map."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        import tempfile

        self.shape, self._dtype = shape, np.dtype(dtype)
        self.nbytes = prod(shape) * self._dtype.itemsize
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __setitem__(self, lines: slice, values: Array) -> None:
        # A full disk is an error here, and would kill the process in a memory map.
        self._file.seek(lines.start * prod(self.shape[1:]) * self._dtype.itemsize)
        self._file.write(np.ascontiguousarray(values, self._dtype).data)
        self._file.flush()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(
            np.memmap(self._file, self._dtype, "r+", shape=self.shape), dtype, copy=copy
        )

    def __getitem__(self, place: slice | tuple[slice, ...]) -> Array:
        return np.asarray(self)[place].copy()
