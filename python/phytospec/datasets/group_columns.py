"""The column that groups a table's rows, where the user has named none."""

from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.columns import DAY_COLUMNS, TREATMENT_COLUMNS
from phytospec.data.spectra import Spectra
from phytospec.io.cells import unified
from phytospec.io.column_names import (
    PART_WORDS,
    PLANT_WORDS,
    PLOT_WORDS,
    column_key,
    columns_naming,
    is_identifier,
)

_FEWEST_VALUES = 6  # A column with fewer is a factor of the design, unless its name says otherwise.
_RESEMBLANCE = 0.5
_BANDS_COMPARED = 32


def numbers_of(column: "pd.Series[Any]") -> Indices:
    """-1 where it is empty. A name that stands only above its rows holds for them all."""
    codes, distinct = pd.factorize(column)
    codes = np.append(pd.factorize(unified(pd.Series(distinct, name=column.name)))[0], -1)[codes]
    filled = np.flatnonzero(codes >= 0)
    runs = np.diff(filled, append=len(codes))
    is_ditto = codes[0] >= 0 and len(filled) == len(distinct) and (runs > 1).mean() > 0.5
    return np.repeat(codes[filled], runs) if is_ditto else codes


def _explained(groups: Indices, values: Floats) -> float:
    """The share of the variance that lies between groups, less what chance would give."""
    frame = pd.DataFrame(values)
    within = np.square((frame - frame.groupby(groups).transform("mean")).to_numpy()).sum()
    total = np.square(values - values.mean(axis=0)).sum()
    free = len(groups) - len(np.unique(groups))
    return float(1 - within / free / (total / (len(groups) - 1))) if total else 0.0


def _groups_plainly(column: "pd.Series[Any]", spectra: Spectra, y: Array, task: str) -> bool:
    """Its rows share their target, or resemble each other more than their target explains."""
    if column.dtype.kind in "fb" and (column.dropna() % 1 != 0).any():
        return False
    groups = numbers_of(column)
    known = groups >= 0
    sizes = np.bincount(groups[known])
    if known.mean() < 0.5 or len(sizes) < _FEWEST_VALUES or np.median(sizes) < 2:
        return False
    if is_identifier(column.name) and column_key(str(column.name)) not in TREATMENT_COLUMNS:
        return True
    groups, targets = groups[known], pd.factorize(y[known])[0]
    is_nested = pd.Series(targets).groupby(groups).nunique().max() == 1
    is_finer = task != "classify" or len(sizes) >= 2 * (targets.max() + 1)
    # A score that the target was cut from is nested too, but is a number of uneven counts.
    is_name = column.dtype.kind not in "iuf" or sizes.max() <= 2 * np.median(sizes)
    if is_nested:
        return bool(is_finer and is_name)
    values = spectra.values[known, :: 1 + spectra.bands // _BANDS_COMPARED]
    frame = pd.DataFrame(np.nan_to_num(values, posinf=0, neginf=0), dtype=np.float64)
    if task == "classify":
        frame -= frame.groupby(targets).transform("mean")
    return bool(is_name and _explained(groups, frame.to_numpy()) > _RESEMBLANCE)


def _varied(spectra: Spectra, target: str) -> list[Any]:
    meta = spectra.meta
    return [c for c in meta if column_key(str(c)) != column_key(target) and meta[c].nunique() > 1]


def plant_columns(spectra: Spectra, target: str) -> list[Any]:
    """Those that name a plant or a plot, the likeliest first."""
    return columns_naming(_varied(spectra, target), PLANT_WORDS + PLOT_WORDS)


def other_grouping_column(spectra: Spectra, y: Array, target: str, task: str) -> Any:
    """None if there is none. Of several, the one with the largest groups is the safest."""
    meta, circumstances = spectra.meta, (*DAY_COLUMNS, "time", "white", "bad_bands", "sheet")
    names = [c for c in _varied(spectra, target) if column_key(str(c)) not in circumstances]
    found = [name for name in names if _groups_plainly(meta[name], spectra, y, task)]
    if found:
        return min(
            found, key=lambda c: (column_key(str(c)) in TREATMENT_COLUMNS, meta[c].nunique())
        )
    parts = columns_naming(names, PART_WORDS)
    return next((name for name in parts if 2 * meta[name].nunique() <= len(meta)), None)


def column_grouping_cubes(
    spectra: Spectra, cubes: Indices, y: Array, target: str, task: str
) -> Any:
    """As `other_grouping_column`, with each cube as one row."""
    firsts = np.unique(cubes, return_index=True)[1]
    if len(firsts) < 4:
        return None
    own = spectra.meta.groupby(cubes).nunique().max() <= 1
    values = pd.DataFrame(spectra.values[:, :: 1 + spectra.bands // _BANDS_COMPARED])
    rows = Spectra(values.groupby(cubes).mean(), meta=spectra.meta.loc[firsts, own])
    if (y == y[firsts][cubes]).all():
        return other_grouping_column(rows, y[firsts], target, task)
    return other_grouping_column(rows, np.arange(len(firsts)), target, "regress")
