"""Choosing among the connected areas of a mask, across the seams between windows."""

import numpy as np

from phytospec.aliases import Array, Floats, Image, Mask
from phytospec.engine.windows import Windows
from phytospec.segment.pieces import Pieces, Totals
from phytospec.segment.runs import Runs

_SMALLEST_LEAF = 0.005  # As a share of the largest.


def grown(mask: Mask, steps: int) -> Mask:
    for _ in range(steps):
        mask, before = mask.copy(), mask
        mask[1:] |= before[:-1]
        mask[:-1] |= before[1:]
        mask[:, 1:] |= before[:, :-1]
        mask[:, :-1] |= before[:, 1:]
    return mask


def depths(mask: Mask) -> Floats:
    """Each pixel's distance from the nearest one outside `mask`, whose border must be empty."""
    lines = np.arange(len(mask), dtype=np.int64)[:, None]
    above = np.maximum.accumulate(np.where(mask, 0, lines))
    below = np.minimum.accumulate(np.where(mask, len(mask), lines)[::-1])[::-1]
    # Squared distances within each column. Columns are rows here, so shifted ones are contiguous.
    upright = np.minimum(np.minimum(lines - above, below - lines), mask.shape[1]).T
    upright = np.ascontiguousarray(upright, np.int32) ** 2
    nearest, shift = upright.copy(), 1
    while shift % 4 or shift**2 < nearest.max():
        reached = upright + shift**2
        np.minimum(nearest[shift:], reached[:-shift], out=nearest[shift:])
        np.minimum(nearest[:-shift], reached[shift:], out=nearest[:-shift])
        shift += 1
    return np.sqrt(nearest.T, order="C")


def _on_border(lines: slice, runs: Runs, windows: Windows) -> Array:
    (height, width), (_, line, left) = windows.shape, runs.places(lines.start)
    is_outer = (line == 0) | (line == height - 1) | (left == 0) | (left + runs.lengths == width)
    return np.asarray(is_outer, np.intp)


def reaching_border(mask: Image, windows: Windows) -> Image:
    def measure(lines: slice, runs: Runs) -> Totals:
        return {"on_border": _on_border(lines, runs, windows)}

    return Pieces(mask, windows, measure, False).select(lambda totals: totals["on_border"] > 0)


def without_holes(mask: Image, windows: Windows) -> Image:
    open_ground = reaching_border(windows.image(lambda lines: ~mask[lines]), windows)
    return windows.image(lambda lines: ~open_ground[lines])


def _largest(pieces: Pieces) -> int:
    return int(max(totals["area"].max(initial=0) for _, _, totals in pieces))


def largest_area(mask: Image, windows: Windows) -> int:
    return _largest(Pieces(mask, windows, lambda _, runs: {"area": runs.lengths}))


def without_specks(mask: Image, windows: Windows, enough: int | None = None) -> Image:
    """A piece of the area `enough` stays, however large the others are."""
    pieces = Pieces(mask, windows, lambda _, runs: {"area": runs.lengths})
    largest = _largest(pieces)
    least = min(_SMALLEST_LEAF * largest, np.inf if enough is None else enough)
    least = max(least, min(9, windows.shape[0] * windows.shape[1] / 16))
    return pieces.select(lambda totals: totals["area"] >= least)


def _neighbours(mask: Mask) -> Array:
    """How many of each pixel's four are in `mask`."""
    values, count = mask.view(np.uint8), np.zeros(mask.shape, np.uint8)
    count[1:] += values[:-1]
    count[:-1] += values[1:]
    count[:, 1:] += values[:, :-1]
    count[:, :-1] += values[:, 1:]
    return count


def attached(
    candidates: Image, leaf: Image, least_share: float, windows: Windows, enough: float
) -> Image:
    """The patches of `candidates` with more than `least_share` of their outline against `leaf`.

    Also those whose area is `enough`, and that lie clear of the image's border.
    """

    def measure(lines: slice, runs: Runs) -> Totals:
        wider, own = windows.widened(lines, 1)
        return {
            "area": runs.lengths,
            "on_border": _on_border(lines, runs, windows),
            "outline": 4 * runs.lengths - runs.sums(_neighbours(candidates[wider])[own]),
            "contact": runs.sums(_neighbours(leaf[wider])[own]),
        }

    patches = Pieces(candidates, windows, measure, False)

    def is_wanted(totals: Totals) -> Mask:
        lies_apart = (totals["area"] >= enough) & (totals["on_border"] == 0)
        return np.asarray(lies_apart | (totals["contact"] > least_share * totals["outline"]))

    return patches.select(is_wanted)
