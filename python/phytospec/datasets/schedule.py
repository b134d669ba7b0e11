"""Which of a study's cubes show the same scene, and when."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Indices
from phytospec.data.columns import SITE_COLUMNS, TIME_COLUMNS, TREATMENT_COLUMNS
from phytospec.data.study import Study
from phytospec.io.cells import unified
from phytospec.io.column_names import (
    PLANT_WORDS,
    PLATE_WORDS,
    column_key,
    columns_naming,
    find_column,
)
from phytospec.io.times import SERIAL_DATES, as_times, as_visits

Names = str | Iterable[str] | None


def present(meta: pd.DataFrame, names: Iterable[str]) -> list[str]:
    keys = {column_key(column): column for column in meta.columns[::-1]}
    return [keys[name] for name in names if name in keys and meta[keys[name]].notna().any()]


def naming(meta: pd.DataFrame, words: Iterable[str]) -> list[str]:
    return columns_naming(meta.columns[meta.notna().any()], words)


def named(meta: pd.DataFrame, option: str, given: Names) -> list[str]:
    found = []
    for item in [given] if isinstance(given, str) else given or []:
        for name in [item] if find_column(meta.columns, item) else item.split(","):
            column = find_column(meta.columns, name)
            if column is None or meta[column].isna().all():
                raise ValueError(
                    f"{option}: the column {name!r} is missing or empty. The study's columns are: "
                    f"{', '.join(meta.columns)}."
                )
            found.append(column)
    return list(dict.fromkeys(found))


def numbered(meta: pd.DataFrame, columns: list[str]) -> Indices:
    """The same number for rows that agree in all `columns`, in order of first appearance."""
    if not columns:
        return np.zeros(len(meta), np.intp)
    return np.asarray(meta.groupby(columns, sort=False, dropna=False).ngroup(), np.intp)


def numbered_if_named(meta: pd.DataFrame, columns: list[str]) -> Indices:
    """A row that has nothing in the last column is by itself."""
    is_named = meta[columns[-1]].notna() if columns else False
    return pd.factorize(np.where(is_named, numbered(meta, columns), -1 - np.arange(len(meta))))[0]


class Times(NamedTuple):
    column: str | None = None
    values: Floats | None = None
    are_dates: bool = False  # Then `values` are the days since the first.
    written: "pd.Index[str] | None" = None  # The column without its times of day, if they go.
    problem: str = ""

    @classmethod
    def of(cls, meta: pd.DataFrame, given: str | None, subjects: Indices) -> "Times":
        """`subjects` tell whether two images of one day are two visits."""
        if not (names := named(meta, "time", given) or present(meta, TIME_COLUMNS)):
            return cls()
        column = meta[names[0]]
        if column.dtype.kind in "iuf" and column.dropna().between(19000101, 21001231).all():
            column = column.map("{:.0f}".format, na_action="ignore").str.replace(
                r"(\d{4})(\d\d)", r"\1-\2-", regex=True
            )
        try:
            times = as_times(column.replace([np.inf, -np.inf], np.nan))
        except ValueError as error:
            if given:
                raise
            return cls(problem=str(error))
        visits, written = as_visits(times, subjects), None
        if not np.array_equal(visits, times, equal_nan=True):
            written = pd.to_datetime(visits, unit="D", origin="1899-12-30").strftime("%Y-%m-%d")
        are_dates = bool((first := pd.Series(visits).min()) > SERIAL_DATES)
        return cls(names[0], visits - are_dates * first, are_dates, written)


def _with_layout_columns(study: Study) -> pd.DataFrame:
    """A layout may name its plate. Otherwise plates that have different layouts are told apart."""
    meta, layouts = study.meta, [capture.layout for capture in study]
    if not any(layouts) or naming(meta, PLATE_WORDS):
        return meta
    tables = [layout.table if layout else pd.DataFrame() for layout in layouts]
    plates = [
        {
            name: table[name].iloc[0]
            for name in naming(table, PLATE_WORDS)
            if table[name].nunique() == 1
        }
        for table in tables
    ]
    if any(plates):
        return meta.join(pd.DataFrame(plates).drop(columns=meta.columns, errors="ignore"))
    contents = pd.Series([each and f"{each.files}{each.table.to_csv()}" for each in layouts])
    return meta.assign(layout=1 + pd.factorize(contents)[0]) if contents.nunique() > 1 else meta


class Schedule(NamedTuple):
    meta: pd.DataFrame  # The study's.
    columns: list[str]  # Together they name a scene.
    are_plates: bool  # Whether a scene's leaves are plants of their own, for all that it says.
    scenes: Indices
    times: Times

    @classmethod
    def of(cls, study: Study, plant: Names = None, time: str | None = None) -> "Schedule":
        meta = _with_layout_columns(study)
        plants = naming(meta, PLANT_WORDS)[:1]
        if plant:  # It may name columns of the layouts.
            words = ",".join([plant] if isinstance(plant, str) else plant).split(",")
            plants = list(filter(None, (find_column(meta.columns, word) for word in words)))
        plates = naming(meta, PLATE_WORDS)[:1]
        own = [*plates, *plants, *naming(meta, ["leaf"])[:1]]
        others = [] if plant and plants else present(meta, [*SITE_COLUMNS, *TREATMENT_COLUMNS])
        columns = list(dict.fromkeys([*others, *own]))
        is_by_layout = not own and all(capture.layout for capture in study)
        columns += present(meta, ["layout"]) * is_by_layout
        alike = meta.assign(**{column: unified(meta[column]) for column in columns})
        scenes = (
            numbered(alike, columns)
            if is_by_layout
            else numbered_if_named(alike, columns if own else [])
        )
        times = Times.of(meta, time, scenes)
        visits = pd.DataFrame({"scene": scenes, "time": times.values})
        if not own and (not is_by_layout or visits.duplicated().any()):
            columns, scenes = ["cube"], np.arange(len(meta))
        return cls(meta, columns, bool(plates) and not plants, scenes, times)

    def series(self) -> Iterator[Indices]:
        """The cubes of each scene that was imaged once at each of several times, in order."""
        if self.times.values is not None:
            visits = pd.DataFrame({"scene": self.scenes, "time": self.times.values}).dropna()
            for _, own in visits.sort_values("time", kind="stable").groupby("scene"):
                if len(own) > 1 and own["time"].is_unique:
                    yield own.index.to_numpy()
