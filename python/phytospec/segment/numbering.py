"""Numbering the leaves of a mask, by their first pixels. Those of one piece follow each other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Array, Image
from phytospec.engine.windows import MOST_PIXELS_AT_ONCE, Windows
from phytospec.progress import check_stop
from phytospec.segment.pieces import Pieces, Totals, chosen, concatenated
from phytospec.segment.runs import Runs
from phytospec.segment.separation import may_be_parted, part_leaves
from phytospec.segment.trays import rosettes

_TWO_PLANTS = 1.8  # Times the usual area.


class _Parted(NamedTuple):
    """A piece of several leaves. `runs` are of its box, and number the leaves from 1."""

    piece: int
    lines: slice
    samples: slice
    runs: Runs

    def add_to(self, numbers: Array, lines: slice) -> None:
        """`numbers` are those of `lines`, and give the whole piece its first leaf's."""
        top, bottom = max(lines.start, self.lines.start), min(lines.stop, self.lines.stop)
        if top < bottom:
            width = self.runs.shape[1]
            start, stop = (top - self.lines.start) * width, (bottom - self.lines.start) * width
            runs = self.runs.take(slice(*np.searchsorted(self.runs.starts, [start, stop])))
            runs = runs._replace(shape=(bottom - top, width), starts=runs.starts - start)
            box = slice(top - lines.start, bottom - lines.start), self.samples
            numbers[box] += runs.paint(runs.values.astype(np.int32) - 1)


def _parted_pieces(mask: Image, pieces: Totals) -> Iterator[_Parted]:
    tops, firsts = np.divmod(pieces["first"], mask.shape[1])
    lefts, rights, bottoms = pieces["left"], pieces["right"], pieces["bottom"]
    for number in np.flatnonzero(may_be_parted(bottoms - tops, rights - lefts)).tolist():
        check_stop()
        box = slice(tops[number], bottoms[number]), slice(lefts[number], rights[number])
        piece = mask[box]
        if np.count_nonzero(piece) > pieces["area"][number]:  # Others reach into its box.
            runs = Runs.of(piece)
            own = runs.pieces[np.searchsorted(runs.starts, firsts[number] - lefts[number])]
            piece = runs.paint(runs.pieces == own)
        if (parts := part_leaves(piece)) is not None:
            runs = Runs.of(parts * piece)
            leaves = np.unique(runs.values, return_inverse=True)[1] + 1
            yield _Parted(number, *box, runs._replace(values=leaves))


def number_leaves(mask: Image, windows: Windows, split: bool) -> tuple[Image, int]:
    """Each pixel's leaf, from 1, or 0; and their count.

    Without `split`, a leaf is a connected piece of the mask.
    """
    is_small = windows.shape[0] * windows.shape[1] <= MOST_PIXELS_AT_ONCE
    if not (split and is_small) or (joined := rosettes(mask[:])) is None:
        return _number_pieces(mask, windows, split)
    (pieces, _), (parts, _) = (
        _number_pieces(joined, Windows.of(joined.shape), each) for each in (False, True)
    )
    # Only a piece that is too large for one plant is parted.
    owners = np.zeros(parts[:].max() + 1, np.intp)
    owners[parts[:]] = pieces[:]
    areas = np.bincount(pieces[:].ravel())[1:]
    is_large = np.append(False, areas > _TWO_PLANTS * np.median(areas))
    is_new = (np.diff(owners, prepend=0) > 0) | is_large[owners]
    plants = np.cumsum(is_new, dtype=np.int32)[parts[:]] * mask[:]
    return windows.image(lambda lines: plants[lines]), int(plants.max())


def _number_pieces(mask: Image, windows: Windows, split: bool) -> tuple[Image, int]:
    def measure(lines: slice, runs: Runs) -> Totals:
        first, line, left = runs.places(lines.start)
        box = {"left": left, "right": left + runs.lengths, "bottom": line + 1}
        return {"first": first, "area": runs.lengths, **box}

    by_window = Pieces(mask, windows, measure)
    pieces = concatenated([totals for _, _, totals in by_window])
    # A piece is listed again for each of its parts, in each window.
    pieces = chosen(pieces, np.unique(pieces["first"], return_index=True)[1])
    parted = list(_parted_pieces(mask, pieces)) if split else []
    leaf_counts = np.ones(len(pieces["area"]), np.int32)
    for each in parted:
        leaf_counts[each.piece] = each.runs.values.max()
    first_leaves = 1 + np.cumsum(leaf_counts, dtype=np.int32) - leaf_counts

    def numbers(lines: slice, runs: Runs, totals: Totals) -> Array:
        image = runs.paint(
            first_leaves[np.searchsorted(pieces["first"], totals["first"])][runs.pieces]
        )
        for each in parted:
            each.add_to(image, lines)
        return image

    return windows.assemble([numbers(*window)] for window in by_window)[0], int(leaf_counts.sum())
