"""Where an uncompressed cube lies in a file."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array

_ORDERS = {"bsq": "bls", "bil": "lbs", "bip": "lsb"}  # Of lines, samples and bands.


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

    def read(self, lines: slice) -> Array:
        """Some lines as (lines, samples, bands), lying in memory as they do in the file."""
        (total, samples, bands), count = self.shape, lines.stop - lines.start
        axes = ["lsb".index(axis) for axis in _ORDERS[self.interleave]]
        block = np.empty([(count, samples, bands)[axis] for axis in axes], self.dtype)
        pieces = block.reshape(bands if self.interleave == "bsq" else 1, count, -1)
        with self.path.open("rb") as file:
            for index, piece in enumerate(pieces):
                file.seek(self.offset + (index * total + lines.start) * piece[0].nbytes)
                if file.readinto(piece.view(np.uint8).data) < piece.nbytes:
                    raise OSError(f"{self.path}: The file is shorter than its header says.")
        native = block.astype(self.dtype.newbyteorder("="), copy=False)
        return native.transpose(np.argsort(axes))
