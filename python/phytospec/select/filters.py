"""Choosing the few filters that a cheap camera would need."""

import numpy as np

from phytospec.aliases import Floats, Indices, Mask

_RIDGE = 1e-4  # Of a band's variance: the noise of a real camera, which near twins would hide.
_MOST_SWAPS = 4
_BEAM = 8


class _Separation:
    """How much of the targets' spread some bands leave unexplained, as Wilks's lambda."""

    def __init__(self, x: Floats, targets: Floats, weights: Floats) -> None:
        covariance = np.cov(np.column_stack([x, targets]).T, aweights=weights)
        spreads = np.sqrt(np.diag(covariance)) + 1e-300
        self._bands = x.shape[1]
        self._matrix = covariance / np.outer(spreads, spreads) + _RIDGE * np.eye(len(spreads))

    def with_each(self, chosen: list[int]) -> Floats:
        """Its logarithm, for `chosen` and one more band."""
        matrix, bands = self._matrix, self._bands
        crossed = matrix[chosen]
        solved = np.linalg.solve(crossed[:, chosen], crossed)
        own = np.maximum(np.diag(matrix) - (crossed * solved).sum(axis=0), _RIDGE)[:bands]
        left = matrix[bands:] - crossed[:, bands:].T @ solved
        explained = (left[:, :bands] * np.linalg.solve(left[:, bands:], left[:, :bands])).sum(
            axis=0
        )
        found = np.linalg.slogdet(left[:, bands:])[1] + np.log(
            np.maximum(1 - explained / own, 1e-12)
        )
        return np.where(np.isin(np.arange(bands), chosen), np.inf, found)


def best_filters(
    x: Floats, targets: Floats, weights: Floats, are_apart: Mask, most: int
) -> list[Indices]:
    """The best set of each size from 1 to `most`, by a beam search with swaps.

    `x` has a column for each filter, and `are_apart` tells the pairs that a camera could hold.
    """
    separation = _Separation(x, targets, weights)

    def options(chosen: list[int]) -> Floats:
        return np.where(are_apart[chosen].all(axis=0), separation.with_each(chosen), np.inf)

    def swapped(chosen: list[int]) -> tuple[float, tuple[int, ...]]:
        for _ in range(_MOST_SWAPS):
            before = sorted(chosen)
            for _ in before:
                found = options(chosen[1:])
                chosen = [*chosen[1:], int(found.argmin())]
            if sorted(chosen) == before:
                break
        return float(found.min()), tuple(sorted(chosen))

    beam, best = [list[int]()], list[Indices]()
    for _ in range(most):
        scores = np.array(list(map(options, beam)))
        firsts = np.argsort(scores, axis=None, kind="stable")[: 4 * _BEAM]
        grown = [
            [*beam[at // x.shape[1]], int(at % x.shape[1])]
            for at in firsts
            if np.isfinite(scores.flat[at])
        ]
        if not grown:
            raise ValueError(f"Only {len(best)} filters of that width fit in the data's range.")
        beam = [list(each) for _, each in sorted(set(map(swapped, grown[:_BEAM])))]
        beam += [each for each in grown[_BEAM:] if sorted(each) not in beam][: _BEAM - len(beam)]
        best.append(np.array(beam[0]))
    return best
