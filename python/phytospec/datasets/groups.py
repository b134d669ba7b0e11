"""Which rows must stay on one side of every fold."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from phytospec.aliases import Array, Indices
from phytospec.data.capture import PLACE_COLUMNS
from phytospec.data.columns import PLANT_COLUMNS
from phytospec.data.spectra import Spectra
from phytospec.datasets.dataset import Dataset
from phytospec.io.cells import unified

_FEWEST_GROUPS = 3
_TILES_ACROSS = 8


class Grouping(NamedTuple):
    scoring: Indices  # Rows that share a number never part across an evaluation's folds,
    tuning: Indices  # or across the folds inside a step.
    description: str
    twins: Indices  # Identical spectra share a number.

    def take(self, rows: Indices) -> "Grouping":
        return Grouping(self.scoring[rows], self.tuning[rows], self.description, self.twins[rows])

    @classmethod
    def none(cls, count: int) -> "Grouping":
        rows = np.arange(count)
        return cls(rows, rows, "single row, as a random split was asked for", rows)


def numbered(spectra: Spectra, column: str) -> Indices:
    codes, distinct = pd.factorize(spectra.column(column), use_na_sentinel=False)
    return pd.factorize(unified(pd.Series(distinct)), use_na_sentinel=False)[0][codes]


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
        before.max(), len(groups) / 5
    )
    return joined if is_harmless else groups


def _can_be_held_out(groups: Indices, y: Array, task: str) -> bool:
    """Holding out a group must leave two classes to learn from."""
    spans = pd.Series(groups).groupby(y if task == "classify" else groups * 0).nunique()
    return bool(groups.max() + 1 >= _FEWEST_GROUPS and (spans > 1).sum() >= min(2, len(spans)))


def find_groups(data: Dataset, y: Array, task: str, group: str | None) -> Grouping:
    spectra = data.spectra
    twins = pd.factorize(np.array([row.tobytes() for row in spectra.values], object))[0]

    def by(groups: Indices, description: str) -> Grouping:
        groups = _with_twins(groups, twins)
        return Grouping(groups, groups, description, twins)

    if group is not None:
        return by(numbered(spectra, group), f"the column {group}")
    has_cubes = spectra.has("cube")
    cubes = numbered(spectra, "cube") if has_cubes else np.zeros(len(y), np.intp)
    for name in PLANT_COLUMNS:
        if spectra.has(name) and spectra.column(name).notna().all():
            plants = numbered(spectra, name)
            plants = _joined(plants, cubes) if has_cubes else plants
            if _can_be_held_out(plants, y, task):
                whole = ", which keeps each cube whole" if has_cubes else ""
                return by(plants, f"the column {name}{whole}")
    if _can_be_held_out(cubes, y, task):
        return by(cubes, "cube")
    if spectra.has(*PLACE_COLUMNS):
        places = np.column_stack([spectra.column(name) for name in PLACE_COLUMNS])
        if places.dtype.kind in "iu":
            side = -(-int(np.ptp(places, axis=0).max() + 1) // _TILES_ACROSS)
            keys = np.column_stack([cubes, (places - places.min(axis=0)) // side])
            tiles = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
            description = f"tiles of {side} x {side} pixels, since there are too few cubes"
            # A model of so few cubes is used to map those cubes, so it is tuned for all of them.
            return by(tiles, description)._replace(tuning=twins)
    return Grouping(twins, twins, f"{data.kind.unit}, since no group was named", twins)
