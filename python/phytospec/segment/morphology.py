"""Choosing among the connected areas of a mask, across the seams between windows."""

import numpy as np

from phytospec.aliases import Array, Image, Mask
from phytospec.engine.windows import Windows
from phytospec.segment.pieces import Pieces, Totals
from phytospec.segment.runs import Runs

_SMALLEST_LEAF = 0.005  # As a share of the largest.


def reaching_border(mask: Image, windows: Windows) -> Image:
    height, width = windows.shape

    def measure(lines: slice, runs: Runs) -> Totals:
        _, line, left = runs.places(lines.start)
        is_outer = (line == 0) | (line == height - 1) | (left == 0) | (left + runs.lengths == width)
        return {"on_border": is_outer.astype(np.intp)}

    return Pieces(mask, windows, measure, False).select(lambda totals: totals["on_border"] > 0)


def without_holes(mask: Image, windows: Windows) -> Image:
    open_ground = reaching_border(windows.image(lambda lines: ~mask[lines]), windows)
    return windows.image(lambda lines: ~open_ground[lines])


def without_specks(mask: Image, windows: Windows, enough: int | None = None) -> Image:
    """A piece of the area `enough` stays, however large the others are."""
    pieces = Pieces(mask, windows, lambda _, runs: {"area": runs.lengths})
    largest = max(totals["area"].max(initial=0) for _, _, totals in pieces)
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


def attached(candidates: Image, leaf: Image, least_share: float, windows: Windows) -> Image:
    """The patches of `candidates` with more than `least_share` of their outline against `leaf`."""

    def measure(lines: slice, runs: Runs) -> Totals:
        wider, own = windows.widened(lines, 1)
        return {
            "outline": 4 * runs.lengths - runs.sums(_neighbours(candidates[wider])[own]),
            "contact": runs.sums(_neighbours(leaf[wider])[own]),
        }

    patches = Pieces(candidates, windows, measure, False)
    return patches.select(lambda totals: totals["contact"] > least_share * totals["outline"])
