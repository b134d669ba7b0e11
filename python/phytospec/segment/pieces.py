"""Connected areas of an image that is seen one window at a time.

Only the pieces on a window's first or last line can go on in another, so only those are remembered.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from phytospec.aliases import Array, Image, Indices, Mask
from phytospec.engine.windows import Windows
from phytospec.segment.runs import Runs

# Whole numbers for each piece, by name. They add up, unless `_EXTREMES` names them.
type Totals = dict[str, Indices]
type Measure = Callable[[slice, Runs], Totals]  # For each run of a window's lines.
_EXTREMES: dict[str, np.ufunc] = {
    "first": np.minimum,
    "left": np.minimum,
    "right": np.maximum,
    "bottom": np.maximum,
    "value": np.maximum,
}


def combined(totals: Totals, owners: Indices) -> Totals:
    """From the totals of parts to those of their `owners`, which count from 0."""
    count, whole = int(owners.max(initial=-1)) + 1, {}
    for name, values in totals.items():
        whole[name] = np.zeros(count, np.intp)
        if name in _EXTREMES:
            whole[name][owners] = values
        _EXTREMES.get(name, np.add).at(whole[name], owners, values)
    return whole


def chosen(totals: Totals, which: Array) -> Totals:
    return {name: values[which] for name, values in totals.items()}


def concatenated(parts: Sequence[Totals]) -> Totals:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Seams:
    """Takes windows from the top down, and joins the pieces that cross from one to the next."""

    def __init__(self, diagonally: bool = True) -> None:
        self._diagonally = diagonally
        self._totals: list[Totals] = []
        self._links: list[Indices] = []
        self._count = 0
        self._above: tuple[Array, Indices] | None = None  # The last line, and its runs' pieces.

    def add(self, image: Array, runs: Runs, totals: Totals) -> Indices:
        """Return the pieces that are kept for `join`, since they may be parts of larger ones."""
        samples = image.shape[1]
        top, bottom = (
            runs.pieces[runs.starts < samples],
            runs.pieces[runs.starts >= image.size - samples],
        )
        kept = np.union1d(top, bottom)
        top, bottom = (self._count + np.searchsorted(kept, each) for each in (top, bottom))
        if self._above is not None:
            line, above = self._above
            seam = Runs.of(np.stack([line, image[0]]), self._diagonally).pieces
            pieces = np.concatenate([above, top])
            leaders = np.zeros(len(pieces), np.intp)
            leaders[seam] = pieces
            self._links.append(np.stack([pieces, leaders[seam]]))
        self._above = image[-1].copy(), bottom
        self._totals.append(chosen(totals, kept))
        self._count += len(kept)
        return kept

    def join(self) -> tuple[Indices, Totals]:
        """The whole piece that each kept one is part of, and the totals of those."""
        owners = np.arange(self._count)
        if self._links and self._count:
            from scipy.sparse import coo_array
            from scipy.sparse.csgraph import connected_components

            links = np.hstack(self._links)
            graph = coo_array((np.ones(links.shape[1], bool), links), (self._count, self._count))
            owners = connected_components(graph, directed=False)[1]
        return owners, combined(concatenated(self._totals), owners)


class Pieces:
    """Yields each window's lines and runs, with the totals of the whole pieces in it."""

    def __init__(
        self, mask: Image, windows: Windows, measure: Measure, diagonally: bool = True
    ) -> None:
        self._mask, self._windows = mask, windows
        self._measure, self._diagonally = measure, diagonally
        if len(windows) == 1:
            self._only = self._in_window(slice(0, windows.shape[0]))
            return
        seams = Seams(diagonally)
        self._kept = [seams.add(*self._in_window(lines)) for lines in windows]
        self._owners, self._whole = seams.join()

    def _in_window(self, lines: slice) -> tuple[Array, Runs, Totals]:
        image = self._mask[lines]
        runs = Runs.of(image, self._diagonally)
        return image, runs, combined(self._measure(lines, runs), runs.pieces)

    def __iter__(self) -> Iterator[tuple[slice, Runs, Totals]]:
        if len(self._windows) == 1:
            yield slice(0, self._windows.shape[0]), *self._only[1:]
            return
        done = 0
        for lines, kept in zip(self._windows, self._kept, strict=True):
            _, runs, totals = self._in_window(lines)
            for name, values in totals.items():
                values[kept] = self._whole[name][self._owners[done : done + len(kept)]]
            done += len(kept)
            yield lines, runs, totals

    def select(self, is_wanted: Callable[[Totals], Mask]) -> Image:
        """The mask of some of the pieces."""
        parts = ([runs.paint(is_wanted(totals)[runs.pieces])] for _, runs, totals in self)
        return self._windows.assemble(parts)[0]
