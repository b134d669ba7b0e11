"""An image of regions as runs: stretches of one value along a line."""

from typing import NamedTuple

import numpy as np

from phytospec import _core
from phytospec.aliases import Array, Indices


class Runs(NamedTuple):
    """Those of every value but 0, in reading order."""

    shape: tuple[int, ...]
    starts: Indices  # Counted along the lines, from the image's first pixel.
    lengths: Indices
    values: Indices
    pieces: Indices  # Each one's connected area of one value, from 0, in reading order.

    @classmethod
    def of(cls, image: Array, diagonally: bool = True) -> "Runs":
        """`image` is a mask, or has numbers of up to 31 bits."""
        values = image.view(np.uint8) if image.dtype == bool else image.astype(np.int32, copy=False)
        return cls(image.shape, *_core.label_runs(np.ascontiguousarray(values), diagonally))

    def places(self, top: int) -> tuple[Indices, Indices, Indices]:
        """Each one's first pixel, line and sample, in an image whose line `top` is our first."""
        first = self.starts + top * self.shape[1]
        line, left = np.divmod(first, self.shape[1])
        return first, line, left

    def take(self, chosen: Array | slice) -> "Runs":
        return Runs(self.shape, *(each[chosen] for each in self[1:]))

    @property
    def _ends(self) -> Indices:
        return np.column_stack([self.starts, self.starts + self.lengths]).ravel()

    def paint(self, values: Array) -> Array:
        """The image in which each run has its one of `values`, and the rest is 0."""
        with_gaps = np.zeros(2 * len(values) + 1, values.dtype)
        with_gaps[1::2] = values
        lengths = np.diff(np.concatenate([[0], self._ends, [self.shape[0] * self.shape[1]]]))
        return with_gaps.repeat(lengths).reshape(self.shape)

    def sums(self, counts: Array) -> Indices:
        """Of an image of whole numbers, along each run."""
        if not len(self.starts):
            return self.starts
        ends = self._ends
        # reduceat takes the last stretch to the image's end.
        inner = ends[:-1] if ends[-1] == counts.size else ends
        return np.add.reduceat(counts.ravel(), inner, dtype=np.int32)[::2].astype(np.intp)
