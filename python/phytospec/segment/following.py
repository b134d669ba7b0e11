"""Which leaf of one image is which of the next, by their places and sizes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats, Indices

MOST_FOLLOWED = 2000  # Leaves in an image.
_REACH = 1.2  # How far a leaf may move among the others, in radii of a disc of its area.
_MOST_GROWTH = 3  # The factor by which its area may change.
_TURNS = np.radians([10, -10, 20, -20, 30, -30, 45, -45])


class Spots(NamedTuple):
    places: Array  # Of the leaves' centres, as sample + 1j * line.
    areas: Floats

    @classmethod
    def of(cls, centres: Floats, areas: Array) -> "Spots":
        return cls(centres[:, 1] + 1j * centres[:, 0], np.asarray(areas, np.float64))


class Match(NamedTuple):
    before: Indices
    after: Indices
    factor: complex  # The scene's motion: after = factor * before + shift.
    shift: complex
    cost: float


def _matched(before: Spots, after: Spots, factor: complex, shift: complex) -> Match:
    from scipy.optimize import linear_sum_assignment

    radii = np.sqrt(np.maximum(before.areas[:, None], after.areas) / np.pi)
    growth = np.abs(np.log(after.areas / before.areas[:, None])) / np.log(_MOST_GROWTH)
    for reach in (2 * _REACH, 1.5 * _REACH, _REACH):
        distances = np.abs(after.places - (factor * before.places + shift)[:, None]) / radii
        costs = np.minimum((distances / reach) ** 2 + growth**2, 1)
        rows, columns = linear_sum_assignment(costs)
        is_near = costs[rows, columns] < 1
        rows, columns = rows[is_near], columns[is_near]
        if len(rows) >= 3 and reach > _REACH:
            weights = before.areas[rows] / (0.3 + distances[rows, columns] ** 2)
            start, end = before.places[rows], after.places[columns]
            middle, new_middle = (np.average(each, weights=weights) for each in (start, end))
            factor = weights @ ((end - new_middle) * (start - middle).conj())
            factor /= abs(factor) or 1
            shift = new_middle - factor * middle
    gains = np.sqrt(after.areas[columns]) @ (1 - costs[rows, columns])
    return Match(rows, columns, factor, shift, 1 - gains / np.sqrt(after.areas).sum())


def _guesses(before: Spots, after: Spots) -> Iterator[tuple[complex, complex]]:
    yield 1, 0
    start, end = (np.average(each.places, weights=each.areas) for each in (before, after))
    for factor in np.exp(1j * np.append(0, _TURNS)):
        yield factor, end - factor * start


def match_leaves(before: Spots, after: Spots) -> Match:
    """The whole scene may have shifted and turned. Where that is in doubt, it has not."""
    if len(before.areas) == len(after.areas) == 1:
        only = np.zeros(1, np.intp)
        return Match(only, only, 1, after.places[0] - before.places[0], 0)
    best = None
    for number, guess in enumerate(_guesses(before, after)):
        found = _matched(before, after, *guess)
        if best is None or found.cost < best.cost - 0.03:
            best = found
        if best.cost < (0.25 if number else 0.03):
            break
    assert best is not None
    return best


def identities(visits: Sequence[Spots]) -> list[Indices]:
    """A number from 1 for each leaf of each visit. One that is missed for a time keeps its own."""
    known, numbers = Spots(np.empty(0, complex), np.empty(0)), []
    for spots in visits:
        own = np.full(len(spots.areas), -1)
        places, areas = known.places, known.areas.copy()
        if len(own) and len(areas):
            match = match_leaves(known, spots)
            own[match.after] = match.before
            places = match.factor * places + match.shift
            places[match.before] = spots.places[match.after]
            areas[match.before] = spots.areas[match.after]
        is_new = own < 0
        own[is_new] = len(areas) + np.arange(is_new.sum())
        known = Spots(
            np.append(places, spots.places[is_new]), np.append(areas, spots.areas[is_new])
        )
        numbers.append(own + 1)
    return numbers
