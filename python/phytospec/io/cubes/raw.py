"""Where an uncompressed cube lies in a file."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array, Window
from phytospec.io.cubes.chunked import as_lines_samples_bands, readable_type
from phytospec.io.guards import check_cube

_ORDERS = {"bsq": "bls", "bil": "lbs", "bip": "lsb"}  # Of lines, samples and bands.


def axes_of(interleave: str) -> list[int]:
    """Lines, samples and bands as 0, 1 and 2, in the order in which a file stores them."""
    return ["lsb".index(axis) for axis in _ORDERS[interleave]]


class RawFile(NamedTuple):
    path: Path
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, int, int]  # (lines, samples, bands)
    interleave: str  # "bsq", "bil" or "bip"

    @property
    def size(self) -> int:
        """The bytes that the file must have."""
        lines, samples, bands = self.shape
        return self.offset + lines * samples * bands * self.dtype.itemsize

    def check_length(self) -> int:
        """Refuse a file that is too short, and return how many bytes a longer one has to spare."""
        size = self.path.stat().st_size
        if size < self.size:
            raise ValueError(
                f"{self.path} is truncated: it has {size} bytes, but its header's "
                f"{' x '.join(map(str, self.shape))} {self.dtype.name} values need {self.size}."
            )
        check_cube(self.path, self.shape, self.dtype)
        return size - self.size

    def read(self, window: Window) -> Array:
        """As (lines, samples, bands), lying in memory as they do in the file."""
        lines = window[0]
        (total, samples, bands), count = self.shape, lines.stop - lines.start
        axes = axes_of(self.interleave)
        line_size = samples if self.interleave == "bsq" else samples * bands
        block = np.empty([(count, samples, bands)[axis] for axis in axes], self.dtype)
        pieces = block.reshape(bands if self.interleave == "bsq" else 1, count, line_size)
        with self.path.open("rb") as file:
            for index, piece in enumerate(pieces):
                file.seek(self.offset + (index * total + lines.start) * line_size * piece.itemsize)
                if file.readinto(piece.view(np.uint8).data) < piece.nbytes:
                    raise OSError(f"{self.path}: The file is shorter than its header says.")
        native = block.astype(self.dtype.newbyteorder("="), copy=False)
        return native.transpose(np.argsort(axes))[:: lines.step, window[1], window[2]]


def stored_as(
    path: Path, offset: int | None, dtype: np.dtype[Any], sizes: tuple[int, ...], order: str
) -> RawFile | None:
    """For plain values at `offset`, in an `order` such as "lsb", if the runner reads those."""
    interleave = next((name for name, each in _ORDERS.items() if each == order), None)
    if offset is None or interleave is None or readable_type(dtype) != dtype.newbyteorder("="):
        return None
    lines, samples, bands = as_lines_samples_bands(sizes, order)
    data = RawFile(path.absolute(), offset, dtype, (lines, samples, bands), interleave)
    data.check_length()
    return data
