"""A bounded sample of a study's pixels, across its cubes and classes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array, Image, Indices
from phytospec.engine.windows import Windows

WEIGHT_COLUMN = "sampling_weight"  # How many pixels a drawn one stands for.
_EVEN_PART = 4  # One part in so many is shared out evenly, and the rest by size.
_FEWEST_SHARES = 5  # So that a class gets at most a twentieth just for being rare.


class Marked(NamedTuple):
    """How many pixels of a cube have each label value, and the class that each value stands for."""

    values: Array
    counts: Indices
    classes: Array


def count_values(image: Image, windows: Windows) -> tuple[Array, Indices]:
    """The values but 0, and how many pixels have each."""
    counts: Counter[int] = Counter()
    for lines in windows:
        part = image[lines]
        values, sizes = np.unique(part[part != 0], return_counts=True)
        counts.update(dict(zip(values.tolist(), sizes.tolist(), strict=True)))
    values = np.array(sorted(counts), np.int64)
    return values, np.array([counts[value] for value in values.tolist()], np.intp)


def _allot(sizes: Indices, total: int, fewest_shares: int = 1) -> Indices:
    """Shares of `total` that follow `sizes`, but leave none of them nearly empty."""
    if sizes.sum() <= total:
        return sizes
    least = max(total // (_EVEN_PART * max(len(sizes), fewest_shares)), int(total >= len(sizes)))
    shares = np.minimum(sizes, least)
    spare = np.cumsum(sizes - shares)
    return shares + np.diff(spare * (total - shares.sum()) // spare[-1], prepend=0)


def plan_sample(cubes: Sequence[Marked], most: int) -> list[Indices]:
    """For each cube, how many pixels of each of its values to draw.

    Classes keep about their shares, which a model may learn from, but a rare one gets enough.
    """
    places: defaultdict[Any, list[tuple[int, int]]] = defaultdict(list)
    for cube, marked in enumerate(cubes):
        for at, name in enumerate(marked.classes.tolist()):
            places[name].append((cube, at))
    sizes = [np.array([cubes[cube].counts[at] for cube, at in own]) for own in places.values()]
    totals = _allot(np.array([each.sum() for each in sizes], np.intp), most, _FEWEST_SHARES)
    quotas = [np.zeros_like(marked.counts) for marked in cubes]
    for own, counts, total in zip(places.values(), sizes, totals.tolist(), strict=True):
        for (cube, at), share in zip(own, _allot(counts, total), strict=True):
            quotas[cube][at] = share
    return quotas


def draw_pixels(
    image: Image, windows: Windows, marked: Marked, quotas: Indices, rng: np.random.Generator
) -> Image:
    """`image` with only `quotas` random pixels of each value left."""
    ranks = [
        np.sort(rng.choice(count, quota, replace=False))
        for count, quota in zip(marked.counts.tolist(), quotas.tolist(), strict=True)
    ]
    seen = np.zeros_like(marked.counts)

    def drawn(lines: slice) -> Array:
        part = image[lines]
        places = np.flatnonzero(part)
        which = np.searchsorted(marked.values, part.flat[places])
        sizes = np.bincount(which, minlength=len(ranks))
        by_value = np.split(places[which.argsort(kind="stable")], np.cumsum(sizes)[:-1])
        kept = np.zeros(part.shape, part.dtype)
        for own, wanted, before, value in zip(by_value, ranks, seen, marked.values, strict=True):
            here = wanted[slice(*np.searchsorted(wanted, [before, before + len(own)]))]
            kept.flat[own[here - before]] = value
        seen[:] += sizes
        return kept

    return windows.image(drawn)
