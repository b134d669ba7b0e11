"""Which rows must stay on one side of every fold."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from phytospec.aliases import Array, Indices, Mask
from phytospec.data.capture import PLACE_COLUMNS
from phytospec.data.spectra import Spectra
from phytospec.datasets.dataset import Dataset
from phytospec.datasets.group_columns import (
    column_grouping_cubes,
    numbers_of,
    other_grouping_column,
    plant_columns,
)
from phytospec.io.cells import unified

_FEWEST_GROUPS = 3
_TILES_ACROSS = 8


class Grouping(NamedTuple):
    scoring: Indices  # Rows that share a number never part across an evaluation's folds,
    tuning: Indices  # or across the folds inside a step.
    description: str
    twins: Indices  # Identical spectra share a number.
    unknown: Mask  # Rows that name no group. They could belong to any, so they cannot be scored.

    def take(self, rows: Indices) -> "Grouping":
        scoring, tuning, description, twins, unknown = self
        return Grouping(scoring[rows], tuning[rows], description, twins[rows], unknown[rows])

    @property
    def are_rows(self) -> bool:
        return self.description.startswith("distinct spectrum")

    @classmethod
    def none(cls, count: int) -> "Grouping":
        rows = np.arange(count)
        return cls(rows, rows, "single row, as a random split was asked for", rows, rows < 0)


def numbered(spectra: Spectra, column: str) -> Indices:
    codes, distinct = pd.factorize(spectra.column(column), use_na_sentinel=False)
    return pd.factorize(unified(pd.Series(distinct, name=column)), use_na_sentinel=False)[0][codes]


def _joined(groups: Indices, links: Indices) -> Indices:
    """Groups that share a value of `links` become one."""
    count = groups.max() + 1
    graph = coo_array(
        (np.ones(len(groups)), (groups, count + links)), (count + links.max() + 1,) * 2
    )
    return pd.factorize(connected_components(graph, directed=False)[1][groups])[0]


def _with_twins(groups: Indices, twins: Indices) -> Indices:
    """Unless that would leave too few groups. Folds then keep twins out of training instead."""
    if twins.max() + 1 == len(twins):
        return groups
    joined = _joined(groups, twins)
    before, after = np.bincount(groups), np.bincount(joined)
    is_harmless = len(after) >= min(len(before), 10) and after.max() <= max(
        int(before.max()), len(groups) / 5
    )
    return joined if is_harmless else groups


def _can_be_held_out(groups: Indices, y: Array, task: str) -> bool:
    """Holding out a group must leave two classes to learn from."""
    spans = pd.Series(groups).groupby(y if task == "classify" else groups * 0).nunique()
    return bool(groups.max() + 1 >= _FEWEST_GROUPS and (spans > 1).sum() >= min(2, len(spans)))


def _by_column(column: "pd.Series[Any]", cubes: Indices | None) -> tuple[Indices, Mask]:
    """The groups, and the rows that have none. A cube's rows share the group that any names."""
    named = numbers_of(column)
    if cubes is None:
        return pd.factorize(named)[0], named < 0
    groups = _joined(np.where(named < 0, named.max() + 1 + cubes, named), cubes)
    unknown = ~np.isin(groups, groups[named >= 0])
    return groups, unknown


def _tiles(spectra: Spectra, cubes: Indices) -> tuple[Indices, str] | None:
    if not spectra.has(*PLACE_COLUMNS):
        return None
    places = np.column_stack([spectra.column(name) for name in PLACE_COLUMNS])
    if places.dtype.kind not in "iu":
        return None
    side = -(-int(np.ptp(places, axis=0).max() + 1) // _TILES_ACROSS)
    keys = np.column_stack([cubes, (places - places.min(axis=0)) // side])
    description = f"tiles of {side} x {side} pixels, since there are too few cubes"
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel(), description


def find_groups(data: Dataset, y: Array, target: str, task: str, group: str | None) -> Grouping:
    spectra, none = data.spectra, np.zeros(len(y), bool)
    twins = pd.factorize(np.array([row.tobytes() for row in spectra.values], object))[0]

    def by(groups: Indices, description: str, unknown: Mask = none) -> Grouping:
        groups = _with_twins(groups, twins)
        return Grouping(groups, groups, description, twins, unknown)

    if group is not None:
        return by(numbered(spectra, group), f"the column {group}")
    cubes = numbered(spectra, "cube") if spectra.has("cube") else None
    plants = plant_columns(spectra, target)
    if cubes is not None and not plants:
        plants = list(filter(None, [column_grouping_cubes(spectra, cubes, y, target, task)]))
    for name in plants:
        groups, unknown = _by_column(spectra.meta[name], cubes)
        if _can_be_held_out(pd.factorize(groups[~unknown])[0], y[~unknown], task):
            # Where whole classes name no plant, as controls may not, their cubes stand for theirs.
            is_usual = unknown.mean() > 0.2 or (task == "classify" and set(y) != set(y[~unknown]))
            whole = "" if cubes is None else ", which keeps each cube whole"
            return by(groups, f"the column {name}{whole}", none if whole and is_usual else unknown)
    if cubes is not None and _can_be_held_out(cubes, y, task):
        return by(cubes, "cube")
    if tiles := _tiles(spectra, none.astype(np.intp) if cubes is None else cubes):
        # A model of so few cubes is used to map those cubes, so it is tuned for all of them.
        return by(*tiles)._replace(tuning=twins)
    name = plants[0] if plants else other_grouping_column(spectra, y, target, task)
    if name is None:
        return Grouping(
            twins, twins, f"{data.kind.unit}, since no column groups the rows", twins, none
        )
    groups, unknown = _by_column(spectra.meta[name], None)
    found = by(groups, f"the column {name}", unknown)
    return found if _can_be_held_out(groups, y, task) else found._replace(tuning=twins)
