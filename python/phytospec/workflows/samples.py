"""Training data: usable spectra, their targets, and the groups that must stay together."""

import logging
import warnings
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Indices
from phytospec.data.capture import PLACE_COLUMNS
from phytospec.data.spectra import Spectra
from phytospec.estimators.targets import infer_task
from phytospec.io.cells import are_whole, unify_spellings
from phytospec.io.table import find_column
from phytospec.layouts.base import Gathered
from phytospec.layouts.series import Series
from phytospec.plan.plan import MOST_CLASSES
from phytospec.recipes import Recipe
from phytospec.workflows.gathering import gather
from phytospec.workflows.options import DataOptions

_log = logging.getLogger("phytospec")
_FEWEST_CUBES = 3
_TILES_ACROSS = 8


class Grouping(NamedTuple):
    scoring: Indices  # Rows that share a number never part across an evaluation's folds,
    tuning: Indices  # or across the folds inside a step.
    description: str

    def take(self, rows: Indices) -> "Grouping":
        return Grouping(self.scoring[rows], self.tuning[rows], self.description)


@dataclass(frozen=True, eq=False)
class Samples:
    data: Gathered
    rows: Indices  # Where each was in the data as given.
    bands: Indices  # The bands that hold data.
    target: str
    task: str
    y: Array
    groups: Grouping

    def take(self, rows: Indices) -> "Samples":
        return replace(
            self,
            data=self.data.take(rows),
            rows=self.rows[rows],
            y=self.y[rows],
            groups=self.groups.take(rows),
        )

    @property
    def spectra(self) -> Spectra:
        return self.data.spectra

    @property
    def classes(self) -> Array | None:
        return np.unique(self.y) if self.task == "classify" else None


def load_samples(
    data: Any,
    target: str,
    group: str | None,
    recipe: Recipe,
    seed: int,
    task: str | None,
    **options: Unpack[DataOptions],
) -> Samples:
    """Read `data` as `recipe` needs them, unless that has been done."""
    if isinstance(data, Samples):
        return data
    columns = [target] if group is None else [target, group]
    gathered = gather(
        data, recipe.layout, columns=columns, extraction=recipe.extraction, seed=seed, **options
    )
    return _prepare(gathered, target, group, task or recipe.only_task)


def _prepare(data: Gathered, target: str, group: str | None, task: str | None) -> Samples:
    """Leave out what cannot be used, with a warning, and settle the task and the groups."""
    spectra = data.spectra
    finite = np.isfinite(spectra.values)
    filled = finite.sum(axis=0)
    bands = np.flatnonzero(filled > filled.max() / 2)
    if 0 < len(bands) < spectra.bands:
        warnings.warn(
            f"{spectra.bands - len(bands)} bands hold little or no data, and are left out.",
            stacklevel=3,
        )
        finite = finite[:, bands]
    usable = finite.all(axis=1) & (len(bands) > 0)
    causes = {"a NaN or infinite value": ~usable}
    for name in [target] if group is None else [target, group]:
        causes[f"no {name}"] = spectra.column(name).isna().to_numpy()
    for cause, unusable in causes.items():
        if unusable.all():
            raise ValueError(f"There is nothing to train on: every spectrum has {cause}.")
        if unusable.any():
            warnings.warn(
                f"{unusable.sum()} of {len(spectra)} {data.noun} have {cause}, and are left out.",
                stacklevel=3,
            )
        usable &= ~unusable
    if usable.sum() < 2:
        raise ValueError("Training needs at least 2 usable spectra.")
    if not usable.all():
        data = data.take(np.flatnonzero(usable))
        spectra = data.spectra

    y = _values(spectra.column(target))
    if task is None and target.lower() == "label" and _has_columns(spectra, *PLACE_COLUMNS):
        task = "classify" if y.dtype.kind != "f" else None
    task = infer_task(y, task)
    y = _as_classes(y, target) if task == "classify" else _as_numbers(y, target)
    if group is None:
        groups = _default_groups(data, y, task)
    else:
        numbers = pd.factorize(_values(spectra.column(group)))[0]
        groups = Grouping(numbers, numbers, f"the column {group}")
    kind = f"{len(np.unique(y))} classes" if task == "classify" else "a number"
    _log.info("Task: %s (%s is %s), on %d %s.", task, target, kind, len(y), data.noun)
    return Samples(data, np.flatnonzero(usable), bands, target, task, y, groups)


def _has_columns(spectra: Spectra, *names: str) -> bool:
    return all(find_column(spectra.meta.columns, name) is not None for name in names)


def _values(column: "pd.Series[Any]") -> Array:
    """A column as an array of booleans, whole numbers, floats or text."""
    values = np.array(column.tolist()) if column.dtype.kind not in "biuf" else column.to_numpy()
    if values.dtype.kind == "f":
        return values.astype(np.int64) if are_whole(values) else values
    if values.dtype.kind in "biu":
        return values
    names = column.astype(str)
    unified = unify_spellings(names)
    for before, after in dict(
        zip(names[names != unified], unified[names != unified], strict=True)
    ).items():
        _log.info("In %s, %r is read as %r.", column.name, before, after)
    return unified.to_numpy(str)


def _as_classes(y: Array, target: str) -> Array:
    if y.dtype.kind == "f":
        y = y.astype(str)  # scikit-learn takes fractions for a regression target.
    classes = np.unique(y)
    if len(classes) < 2:
        raise ValueError(
            f"The column {target!r} has only one class, {classes[0]}. At least two are needed."
        )
    if len(classes) > min(MOST_CLASSES, max(20, len(y) / 2)):
        text = _first_text(y)
        raise ValueError(
            f"The column {target!r} has {len(classes)} classes in {len(y)} spectra: too many."
            + (f" It is read as classes because {text!r} is not a number." if text else "")
        )
    return y


def _first_text(y: Array) -> str | None:
    text = y[pd.to_numeric(pd.Series(y), errors="coerce").isna().to_numpy()]
    return str(text[0]) if len(text) else None


def _as_numbers(y: Array, target: str) -> Array:
    if text := _first_text(y):
        raise ValueError(f"The column {target!r} cannot be regressed: {text!r} is not a number.")
    y = y.astype(np.float64)
    if not np.isfinite(y).all() or y.min() == y.max():
        raise ValueError(f"The column {target!r} must be finite, and have more than one value.")
    return y


def _default_groups(data: Gathered, y: Array, task: str) -> Grouping:
    spectra = data.spectra
    cubes = np.zeros(len(y), np.intp)
    if _has_columns(spectra, "cube"):
        cubes = pd.factorize(spectra.column("cube"), use_na_sentinel=False)[0]
        spans = pd.Series(cubes).groupby(y if task == "classify" else cubes * 0).nunique()
        # Holding out a cube must leave two classes to learn from.
        if cubes.max() + 1 >= _FEWEST_CUBES and (spans > 1).sum() >= min(2, len(spans)):
            return Grouping(cubes, cubes, "cube")
    distinct = pd.factorize(np.array([row.tobytes() for row in spectra.values], object))[0]
    if _has_columns(spectra, *PLACE_COLUMNS):
        places = np.column_stack([spectra.column(name) for name in PLACE_COLUMNS])
        if places.dtype.kind in "iu":
            side = -(-int(np.ptp(places, axis=0).max() + 1) // _TILES_ACROSS)
            keys = np.column_stack([cubes, (places - places.min(axis=0)) // side])
            tiles = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
            # A model of so few cubes is used to map those cubes, so it is tuned for all of them.
            return Grouping(
                tiles, distinct, f"tiles of {side} x {side} pixels, since there are too few cubes"
            )
    unit = data.layout.series if isinstance(data.layout, Series) else "distinct spectrum"
    return Grouping(distinct, distinct, f"{unit}, since no group was named")
