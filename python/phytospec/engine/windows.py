"""Cutting an image into windows of whole lines, so that memory does not grow with its height."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phytospec.aliases import Array, Image, Indices
from phytospec.engine.images import BitImage, CompressedImage
from phytospec.engine.pixels import Pixels
from phytospec.progress import check_stop

MOST_PIXELS_AT_ONCE = 1 << 22
_PIXELS_PER_WINDOW = 1 << 20  # Of a larger image, whose masks need room too.


@dataclass(frozen=True)
class Windows:
    """Yields the lines of each window, from the top down."""

    shape: tuple[int, int]
    height: int

    @classmethod
    def of(cls, shape: tuple[int, ...], height: int | None = None) -> "Windows":
        lines, samples = shape[:2]
        if height is None and lines * samples > MOST_PIXELS_AT_ONCE:
            # A power of two fits the tiles of most files.
            height = 1 << round(np.log2(max(1, _PIXELS_PER_WINDOW / samples)))
        return cls((lines, samples), height or max(1, lines))

    @classmethod
    def for_passes(cls, pixels: Pixels, height: int | None = None) -> "Windows":
        """For work that reads `pixels` several times."""
        pixels.keep_decoded()
        return cls.of(pixels.shape, height)

    def __len__(self) -> int:
        return -(-self.shape[0] // self.height)

    def __iter__(self) -> Iterator[slice]:
        for start in range(0, self.shape[0], self.height):
            check_stop()
            yield slice(start, min(start + self.height, self.shape[0]))

    def widened(self, lines: slice, halo: int) -> tuple[slice, slice]:
        """`lines` with up to `halo` more on each side, and their own place among those."""
        start, stop = max(0, lines.start - halo), min(self.shape[0], lines.stop + halo)
        return slice(start, stop), slice(lines.start - start, lines.stop - start)

    def assemble(self, parts: Iterable[Sequence[Array]]) -> Sequence[Image]:
        """Several images, from each window's part of them."""
        if len(self) == 1:
            return next(iter(parts))
        images: list[Any] = []
        for lines, own in zip(self, parts, strict=True):
            images = images or [self._blank(part) for part in own]
            for image, part in zip(images, own, strict=True):
                image[lines] = part
        return images

    def _blank(self, like: Array) -> BitImage | CompressedImage:
        return (
            BitImage(self.shape) if like.dtype == bool else CompressedImage(self.shape, like.dtype)
        )

    def image(self, part_of: Callable[[slice], Array]) -> Image:
        return self.assemble([part_of(lines)] for lines in self)[0]

    def count(self, mask: Image) -> int:
        return sum(int(np.count_nonzero(mask[lines])) for lines in self)

    def lines_with(self, mask: Image | None) -> Indices:
        """Those in which `mask` has a pixel. None stands for every pixel."""
        if mask is None:
            return np.arange(self.shape[0])
        return np.flatnonzero(np.concatenate([mask[lines].any(axis=1) for lines in self]))
