"""Patches as places in cubes, which are read only when they are needed."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from phytospec.aliases import Floats, Indices, Mask
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Plan
from phytospec.nn.feed import ArrayFeed, Feed

_VALUES_IN_MEMORY = 1 << 26
_VALUES_PER_STRIP = 1 << 20


def packed(mask: Mask) -> bytes:
    return zlib.compress(np.packbits(mask).tobytes(), 1)


@dataclass(frozen=True, eq=False)
class PatchSet:
    """Squares of `size` pixels. They are NaN outside their cube and its mask."""

    open_cube: Callable[[int], Pixels]
    masks: list[bytes]  # Each cube's, packed.
    places: Indices  # (patches, 4): the cube, the strip of its lines, the top and the left.
    size: int

    @staticmethod
    def places_in(cube: Pixels, number: int, tops: Indices, lefts: Indices) -> Indices:
        strips = tops.clip(0) // max(1, _VALUES_PER_STRIP // (cube.shape[1] * cube.shape[2]))
        return np.column_stack([np.full(len(tops), number), strips, tops, lefts])

    def __getitem__(self, rows: Indices) -> "PatchSet":
        return replace(self, places=self.places[rows])

    def __len__(self) -> int:
        return len(self.places)

    def strips(self, rows: Indices) -> list[Indices]:
        """Positions in `rows`, grouped by the lines that are read together."""
        keys = self.places[rows, 0] << 32 | self.places[rows, 1]
        order = keys.argsort(kind="stable")
        return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)

    def read(self, rows: Indices, steps: Plan) -> Floats:
        """(rows, size, size, channels), after `steps`."""
        size, opened = self.size, -1
        patches = np.full((len(rows), size, size, steps.outputs), np.nan, np.float32)
        for members in self.strips(rows):
            numbers, _, tops, lefts = self.places[rows[members]].T
            if numbers[0] != opened:
                opened = int(numbers[0])
                cube = self.open_cube(opened)
                bits = np.unpackbits(np.frombuffer(zlib.decompress(self.masks[opened]), np.uint8))
                mask = bits[: cube.shape[0] * cube.shape[1]].view(bool).reshape(cube.shape[:2])
            lines = slice(max(0, tops.min()), tops.max() + size)
            strip = steps.run(cube.take_lines(lines), mask[lines]).values
            for member, top, left in zip(members, tops - lines.start, lefts, strict=True):
                down, across = max(0, -top), max(0, -left)
                part = strip[top + down : top + size, left + across : left + size]
                patches[member, down : down + len(part), across : across + part.shape[1]] = part
        return patches


class PatchFeed(Feed):
    """Holds 256 MiB of patches at a time. They are from strips at random, so plants mix."""

    bands = 0

    def __init__(self, patches: PatchSet, steps: Plan, means: Floats) -> None:
        self._patches, self._steps, self._means = patches, steps, means
        self.image = patches.size, patches.size, steps.outputs
        self._all: ArrayFeed | None = None

    def __len__(self) -> int:
        return len(self._patches)

    def digest(self) -> str:
        return ArrayFeed(self._means).digest()

    def chunks(
        self, rows: Indices, size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Indices, Floats]]:
        room = self.rows_within(_VALUES_IN_MEMORY)
        if rng is not None and self._all is None and len(self) <= room:
            self._all = ArrayFeed(None, self._patches.read(np.arange(len(self)), self._steps))
        if self._all is not None:
            yield from self._all.chunks(rows, size, rng)
            return
        strips = self._patches.strips(rows)
        order = range(len(strips)) if rng is None else rng.permutation(len(strips))
        rows = rows[np.concatenate([strips[index] for index in order])]
        held = max(1, room // (8 * size if rng is None else size)) * size
        for start in range(0, len(rows), held):
            some = rows[start : start + held]
            values = ArrayFeed(None, self._patches.read(some, self._steps))
            for within, chunk in values.chunks(np.arange(len(some)), size, rng):
                yield some[within], chunk
            del values  # Before the next are read.


def covers_of(inside: Mask, tops: Indices, lefts: Indices, size: int) -> Floats:
    """(tops, lefts): the share of each square that is inside."""
    sums = np.pad(inside.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    strips = np.diff(sums[np.clip([tops, tops + size], 0, len(inside))], axis=0)[0]
    ends = np.clip([lefts, lefts + size], 0, inside.shape[1])
    return (strips[:, ends[1]] - strips[:, ends[0]]) / size**2


def patch_means(patches: PatchSet, bands: int) -> Floats:
    """The mean of each patch's finite values, band by band."""
    feed = PatchFeed(patches, Plan(bands, []), np.empty(0))
    means = np.empty((len(patches), bands), np.float32)
    for rows, values in feed.chunks(np.arange(len(patches)), feed.rows_within(1 << 20)):
        pixels = values.reshape(len(rows), -1, bands)
        finite = np.isfinite(pixels)
        with np.errstate(invalid="ignore"):
            means[rows] = np.where(finite, pixels, 0).sum(axis=1) / finite.sum(axis=1)
    return means
