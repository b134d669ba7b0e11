"""Images that are too large to hold as arrays. They are read by their lines, as arrays are."""

import zlib
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from phytospec.aliases import Array, Mask
from phytospec.io.scratch import ScratchImage

_MOST_MASK_BYTES_IN_MEMORY = 1 << 23  # Finding leaves holds about eight masks at once.


class BitImage:
    """A mask in one bit for each pixel. It also takes (lines, samples)."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        packed = shape[0], -(-shape[1] // 8)
        is_small = prod(packed) <= _MOST_MASK_BYTES_IN_MEMORY
        self._bits = np.zeros(packed, np.uint8) if is_small else ScratchImage(packed, np.uint8)

    def __setitem__(self, lines: slice, mask: Mask) -> None:
        self._bits[lines] = np.packbits(mask, axis=1)

    def __getitem__(self, place: slice | tuple[slice, slice]) -> Mask:
        lines, samples = place if isinstance(place, tuple) else (place, slice(None))
        start, stop, _ = samples.indices(self.shape[1])
        bits = self._bits[lines, start // 8 : -(-stop // 8)]
        mask = np.unpackbits(bits, axis=1, count=start % 8 + stop - start)
        return mask[:, start % 8 :].view(bool)


class CompressedImage:
    """Whole numbers, such as those of leaves. It is written from the top down."""

    def __init__(self, shape: tuple[int, int], dtype: DTypeLike) -> None:
        self.shape, self._dtype = shape, dtype
        self._strips: list[tuple[slice, bytes]] = []

    def __setitem__(self, lines: slice, values: Array) -> None:
        content = np.ascontiguousarray(values, self._dtype).data
        self._strips.append((lines, zlib.compress(content, 1)))

    def __getitem__(self, lines: slice) -> Array:
        start, stop, _ = lines.indices(self.shape[0])
        image = np.empty((stop - start, self.shape[1]), self._dtype)
        for strip, content in self._strips:
            first, last = max(start, strip.start), min(stop, strip.stop)
            if first < last:
                values = np.frombuffer(zlib.decompress(content), self._dtype)
                wanted = slice(first - strip.start, last - strip.start)
                image[first - start : last - start] = values.reshape(-1, self.shape[1])[wanted]
        return image
