"""Other readings of held-out answers: as healthy or infected, and on a day that was left out."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Mask
from phytospec.evaluation.folds import Fold, HeldOut
from phytospec.io.cells import unified
from phytospec.io.column_names import find_column
from phytospec.io.times import as_times
from phytospec.measure.severity import ClassNames, Severity, named_healthy
from phytospec.training.samples import Samples

_MOST_LEFT_OUT = 20


class UnsuitableError(ValueError):
    """A table or figure that these data cannot give."""


def require_classes(samples: Samples) -> Array:
    classes = samples.classes
    if classes is None:
        raise UnsuitableError("It needs classes, and the target is a number.")
    return classes


def healthy_classes(samples: Samples, healthy: ClassNames) -> Mask:
    classes = require_classes(samples)
    chosen = Severity(named_healthy(classes), ()).choose(classes, healthy, None).healthy
    if not 0 < len(chosen) < len(classes):
        raise UnsuitableError("No class is called healthy, control or 0. Name one with healthy.")
    return np.isin(np.arange(len(classes)), chosen)


def as_infection(held: HeldOut, healthy: Mask) -> HeldOut:
    """A sample is called infected if its classes of infection together are the likelier."""
    assert held.classes is not None
    names = np.array(["healthy", "infected"])
    y = names[1 - healthy[np.searchsorted(held.classes, held.samples.y)]]
    answer = held.answer @ np.column_stack([healthy, ~healthy])
    return held._replace(samples=replace(held.samples, y=y), answer=answer, classes=names)


class Unseen(NamedTuple):
    folds: list[Fold]
    healthy: Mask | None  # Given if the day is a class, which no model can then name.
    description: str


def values_to_leave_out(samples: Samples, hold_out: str) -> list[str]:
    """From "COLUMN" or "COLUMN=VALUE", each test's "COLUMN=VALUE"."""
    name, _, value = hold_out.partition("=")
    column = unified(samples.spectra.column(name.strip()))
    values = column.dropna().drop_duplicates().tolist()
    if value:
        _rows_with(column, value, hold_out)
    elif not 2 <= len(values) <= _MOST_LEFT_OUT:
        raise ValueError(
            f"To be held out in turn, {name} must have 2 to {_MOST_LEFT_OUT} values, not "
            f"{len(values)}. Name one, as {name}=VALUE."
        )
    return [hold_out] if value else [f"{column.name}={each}" for each in sorted(values)]


def _rows_with(column: "pd.Series[Any]", value: str, given: str) -> Mask:
    """Without a value, the last one."""
    if not value:
        rows = (times := as_times(column)) == np.nanmax(times)
    elif column.dtype.kind in "iuf":
        rows = column.to_numpy() == pd.to_numeric(value, errors="coerce")
    else:
        rows = column.astype(str).to_numpy() == value.strip()
        if not rows.any():
            rows = column.astype(str).str.casefold().to_numpy() == value.strip().casefold()
    if rows.all() or not rows.any():
        raise UnsuitableError(f"{given} must pick some rows, and leave some.")
    return np.asarray(rows)


def leave_out(
    samples: Samples, folds: list[Fold], unseen: str | None, healthy: ClassNames
) -> Unseen:
    """The same folds, trained without one value of a column and tested on it alone.

    `unseen` is "COLUMN=VALUE", or "COLUMN" for its last value. By default the column is `day`.
    """
    name, _, value = (unseen or "day").partition("=")
    if unseen is None and find_column(samples.spectra.meta.columns, name) is None:
        raise UnsuitableError("There is no column day. Name one with unseen.")
    column = unified(samples.spectra.column(name.strip()))
    left_out = _rows_with(column, value, unseen or name)
    day = f"{column.name} {column[left_out].iloc[0]}"
    description = f"Training leaves out {day}, and the scores are for the held-out groups then."
    tested, classes = left_out, None
    if samples.classes is not None and not np.isin(samples.y[left_out], samples.y[~left_out]).all():
        classes = healthy_classes(samples, healthy)
        tested = left_out | np.isin(samples.y, samples.classes[classes])
        description = (
            f"Training leaves out {day}, and with it a class. So the held-out groups of that day, "
            "and the healthy ones, are read as healthy or infected."
        )
    groups = samples.groups
    if not any(
        np.isin(ids[tested], ids[~left_out]).any() for ids in (groups.scoring, groups.twins)
    ):
        # As with a site, no group is on both sides, so one model can learn from all the rest.
        return Unseen(
            [Fold(np.flatnonzero(~left_out), np.flatnonzero(tested))], classes, description
        )
    kept = [Fold(seen[~left_out[seen]], held[tested[held]]) for seen, held in folds]
    return Unseen([fold for fold in kept if len(fold.held_out)], classes, description)


def recall_by_fold(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each class and for all together, and a column for each fold and for all."""
    right = pd.Series((rows["truth"] == rows["prediction"]).to_numpy(float))
    name, fold = rows["truth"].astype(str).to_numpy(), rows["fold"].to_numpy()
    table = right.groupby([name, fold]).mean().unstack()
    overall = right.groupby(fold).mean().to_frame("all classes").T
    table = pd.concat([table, overall]).add_prefix("fold_")
    table["all_folds"] = [*right.groupby(name).mean(), right.mean()]
    return table.rename_axis("class").reset_index()
