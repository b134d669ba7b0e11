"""Finding a grid of wells among the leaves of an image."""

from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices, Mask
from phytospec.data.layout import Wells
from phytospec.segment.arrangement import Extents, slant, turned

_ON_NODE = 0.36  # The farthest that a leaf's centre may lie from its node, in steps of the grid.
_FEWEST_ON_NODES = 0.7
_FEWEST_LEAVES = 9
_MOST_LEAVES, _SEEDS = 4000, 5
_CLEAR_LEAD = 0.3  # Of the leaves that a rival placement leaves out.
_UPRIGHT, _LEANING = np.radians([35, 70])


class UnclearGridError(ValueError):
    """Its text says why."""


class Anchor(NamedTuple):
    """The user's word that a place lies at a point."""

    place: int
    point: tuple[float, float]  # Its line and sample.


class Grid(NamedTuple):
    """A linear map from lines and samples to rows and columns, and the place at each of those."""

    matrix: Floats  # (3, 2)
    places: Indices  # From 1, with a border of 0.

    def cells(self, points: Floats) -> Floats:
        return points @ self.matrix[:2] + self.matrix[2]

    def places_at(self, points: Floats) -> Indices:
        return self.places_of(self.cells(points))

    def places_of(self, cells: Floats) -> Indices:
        nodes = np.rint(cells).astype(np.intp) + 1
        return self.places[tuple(nodes.clip(0, np.subtract(self.places.shape, 1)).T)]


def _step(points: Floats, axis: int) -> float | None:
    """The usual distance to the next point along an axis."""
    steps = points - points[:: 1 + len(points) // 400, None]
    along, across = steps[..., axis], np.abs(steps[..., 1 - axis])
    nearest = np.where(along > 2.5 * across, along, np.inf).min(axis=1)
    if not len(nearest := nearest[np.isfinite(nearest)]):
        return None
    return float(np.median(nearest[nearest <= 1.45 * np.quantile(nearest, 0.25)]))


def _grown(points: Floats, seed: int, first: Floats) -> tuple[Floats, Mask]:
    """Outwards from one point, so that a small error in the first steps never adds up to one."""
    design = np.column_stack([points - points[seed], np.ones(len(points))])
    # Two faint, imagined neighbours keep the steps where the points say nothing about them.
    imagined = 0.3 * np.column_stack([np.linalg.inv(first), np.zeros(2)])
    matrix, reach = np.vstack([first, np.zeros(2)]), 1.5
    farthest = np.abs(design @ matrix).max()
    while True:
        cells = design @ matrix
        is_on = np.abs(cells - np.rint(cells)).max(axis=1) < _ON_NODE
        if reach > 3 * farthest + 3:
            return np.vstack([matrix[:2], matrix[2] - points[seed] @ matrix[:2]]), is_on
        near = is_on & (np.abs(cells).max(axis=1) < reach)
        wanted = np.vstack([np.rint(cells[near]), 0.3 * np.eye(2)])
        matrix, reach = np.linalg.lstsq(np.vstack([design[near], imagined]), wanted)[0], 1.5 * reach


def _lattice(points: Floats, size: float) -> Floats:
    """As `Grid.matrix`, but from any node, and turned by at most 45 degrees."""
    angle, _ = slant(points)
    down, across = (_step(turned(points, -angle), axis) for axis in (0, 1))
    steps = down or across or 1.5 * size, across or down or 1.5 * size
    first = turned(np.eye(2), -angle) / steps
    central = np.linalg.norm(points - np.median(points, axis=0), axis=1).argsort()[:_SEEDS]
    matrix, is_on = max((_grown(points, seed, first) for seed in central), key=lambda f: f[1].sum())
    if is_on.mean() < _FEWEST_ON_NODES or abs(np.linalg.det(matrix[:2])) < 1e-12:
        raise UnclearGridError("its leaves do not lie on a regular grid")
    return matrix


class _Placement(NamedTuple):
    score: float
    turn: float  # From upright, in radians.
    matrix: Floats
    is_named: Mask  # For each leaf.


def _placements(
    lattice: Floats, points: Floats, weights: Floats, filled: Mask, anchor: Floats | None
) -> list[_Placement]:
    """The better ways to lay the wells on the lattice. `anchor` is a point, and its well."""
    found = []
    for quarters in range(4):
        matrix = lattice @ np.rint(turned(np.eye(2), quarters * np.pi / 2))
        along_row = np.linalg.inv(matrix[:2])[1]
        turn = abs(np.arctan2(along_row[0], along_row[1]))
        nodes = np.rint(points @ matrix[:2] + matrix[2]).astype(np.intp)
        if anchor is not None:
            shifts = anchor[1:] - np.rint(anchor[:1] @ matrix[:2] + matrix[2])
        else:
            pairs = (np.argwhere(filled)[:, None] - nodes).reshape(-1, 2)
            low, span = pairs.min(axis=0), np.ptp(pairs, axis=0) + 1
            keys = np.ravel_multi_index(tuple((pairs - low).T), span)
            votes = np.bincount(keys, np.tile(weights, np.count_nonzero(filled)))
            shifts = np.column_stack(np.unravel_index(np.argsort(-votes)[:12], span)) + low
        for shift in shifts.astype(np.intp):
            cells = (nodes + shift + 1).clip(0, np.add(filled.shape, 1))
            is_named = np.pad(filled, 1)[tuple(cells.T)]
            moved = np.vstack([matrix[:2], matrix[2] + shift])
            found.append(_Placement(float(weights @ is_named), turn, moved, is_named))
    return found


def _is_in_frame(placement: _Placement, filled: Mask, shape: tuple[int, int]) -> bool:
    matrix = placement.matrix
    points = (np.argwhere(filled) - matrix[2]) @ np.linalg.inv(matrix[:2])
    return bool(((points > -1) & (points < shape)).all())


def _chosen(placements: list[_Placement], weights: Floats, in_frame: list[bool]) -> _Placement:
    best = max(placements, key=lambda each: each.score)

    def is_rival(each: _Placement) -> bool:
        # One stray leaf may decide between two shifts, but must not turn the plate round.
        slack = 1.5 if each.turn < best.turn - 1 else 0.3
        lost = float(weights @ (best.is_named & ~each.is_named))
        return bool(best.score - each.score <= max(slack, _CLEAR_LEAD * lost))

    rivals = [
        (each, fits) for each, fits in zip(placements, in_frame, strict=True) if is_rival(each)
    ]
    likely = [each for each, fits in rivals if fits] or [each for each, _ in rivals]
    first = min(likely, key=lambda each: each.turn)
    alike = [each for each in likely if abs(each.turn - first.turn) < 1e-6]
    others = [each.turn for each in likely if each.turn > first.turn + 1e-6]
    limit = _UPRIGHT if min(others, default=0) < np.pi - _LEANING else _LEANING
    if first.turn > limit and len({round(each.turn, 6) for each in likely}) > 1:
        raise UnclearGridError(
            "the plate is turned so far that its first well could be in two corners"
        )
    if len(alike) > 1:
        raise UnclearGridError(
            "the wells fit its leaves in more than one way, as when an outer row or column is "
            "empty, or is not in the layout"
        )
    return first


def find_grid(
    wells: Wells, leaves: Extents, shape: tuple[int, int], anchor: Anchor | None = None
) -> Grid:
    """The first well is at the top left, unless the pattern of filled wells shows otherwise."""
    cells = wells.cells - wells.cells.min(axis=0)
    cells //= np.maximum(np.gcd.reduce(cells, axis=0), 1)  # Only every second row may be in use.
    places = np.zeros(cells.max(axis=0) + 1, np.intp)
    places[tuple(cells.T)] = 1 + np.arange(len(cells))
    filled = np.append(False, wells.is_filled)[places]

    usual = float(np.median(np.sort(leaves.areas[leaves.areas > 0])[-len(cells) :]))
    usual = max(usual, leaves.usual_area / 4)
    leaves = leaves.take(np.flatnonzero(leaves.areas >= 0.15 * usual))
    if len(leaves.areas) > _MOST_LEAVES:
        raise UnclearGridError(f"it has over {_MOST_LEAVES:,} leaves")
    is_cut = (leaves.boxes[:, :2] == 0).any(axis=1) | (leaves.boxes[:, 2:] == shape).any(axis=1)
    is_whole = ~is_cut & (leaves.areas >= 0.35 * usual)
    is_whole = (
        is_whole if 2 * is_whole.sum() > (leaves.areas >= 0.7 * usual).sum() else leaves.areas > 0
    )
    lattice = _lattice(leaves.centres[is_whole], np.sqrt(usual))

    nodes = leaves.centres @ lattice[:2] + lattice[2]
    is_on = np.abs(nodes - np.rint(nodes)).max(axis=1) < _ON_NODE
    # A leaf that the frame cuts may belong to the next plate.
    weights = np.minimum(leaves.areas / usual * np.where(is_cut, 0.6, 1.5), 1) * is_on
    pinned = None if anchor is None else np.array([anchor.point, cells[anchor.place]])
    placements = _placements(lattice, leaves.centres, weights, filled, pinned)
    chosen = _chosen(placements, weights, [_is_in_frame(p, filled, shape) for p in placements])
    # A few points fit some grid or other by chance.
    fits_all = chosen.is_named[is_whole].all() and is_on[is_whole].all()
    is_plain = chosen.turn < _UPRIGHT / 2 and is_whole.sum() >= _FEWEST_LEAVES
    needed = (
        0.6 if not fits_all else 0.5 if not is_plain else 0
    )  # Of the wells that should be filled.
    if anchor is None and chosen.score < needed * filled.sum():
        raise UnclearGridError("too few of its wells have a leaf")
    return Grid(chosen.matrix, np.pad(places, 1))
