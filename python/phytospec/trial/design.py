"""Which of a study's columns name the plant, the time, the treatments and the visual scores."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Indices
from phytospec.data.columns import DAY_COLUMNS, SITE_COLUMNS, TREATMENT_COLUMNS
from phytospec.io.cells import spelling_notes, unified
from phytospec.io.column_names import PLANT_WORDS, column_key, columns_naming, find_column
from phytospec.io.times import SERIAL_DATES, as_times, as_visits
from phytospec.notices import warn
from phytospec.options.maps import TrialOptions
from phytospec.trial.grades import TOP_COTTON_GRADE, Scale


@dataclass(eq=False)
class Design:
    """`meta` has a row for each cube, and so have `times` and the `visual` scores."""

    meta: pd.DataFrame
    scale: Scale
    plant: list[str]  # Together they name a plant. Without any, each cube is one.
    by: list[str]
    time: str | None = None
    times: Floats | None = None
    are_dates: bool = False  # Then `times` are the days since the first.
    visual: dict[str, "pd.Series[float]"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, meta: pd.DataFrame, options: TrialOptions) -> "Design":
        meta = meta.copy()
        treatments = _present(meta, TREATMENT_COLUMNS)
        by = _named(meta, "by", options.by) or treatments
        filled = meta.columns[meta.notna().any()]
        plant = _named(meta, "plant", options.plant) or columns_naming(filled, PLANT_WORDS)[:1]
        if plant:
            others = [] if options.plant else [*_present(meta, SITE_COLUMNS), *treatments]
            plant = list(dict.fromkeys([*others, *by, *plant]))
        design = cls(meta, Scale.of(options.grades, options.first_grade), plant, by)
        for column in dict.fromkeys([*plant, *by]):
            design.notes += spelling_notes(meta[column])
            meta[column] = unified(meta[column])
        for note in design.notes:
            warn(note)
        design._find_times(options.time)
        first, steps = design.scale.first, design.scale.steps
        for kind, scores, ends in (
            ("percent", options.visual_percent, (0, 100)),
            ("grade", options.visual_grade, (first, first + steps)),
            ("cotton", options.visual_cotton, (0, TOP_COTTON_GRADE)),
        ):
            if scores:
                design.visual[kind] = _scores(meta, kind, scores, *ends)
        return design

    def _find_times(self, given: str | None) -> None:
        named = _named(self.meta, "time", given) or _present(self.meta, DAY_COLUMNS)
        if not named:
            return
        column = self.meta[named[0]]
        if column.dtype.kind in "iuf" and column.dropna().between(19000101, 21001231).all():
            column = column.map("{:.0f}".format, na_action="ignore").str.replace(
                r"(\d{4})(\d\d)", r"\1-\2-", regex=True
            )
        try:
            times = as_times(column.replace([np.inf, -np.inf], np.nan))
        except ValueError as error:
            if given:
                raise
            self.notes.append(f"There are no progress curves. {error}")
            return
        visits = as_visits(times, self.plants)
        if not np.array_equal(visits, times, equal_nan=True):
            dates = pd.to_datetime(visits, unit="D", origin="1899-12-30")
            self.meta[named[0]], times = dates.strftime("%Y-%m-%d"), visits
        self.are_dates = bool((first := pd.Series(times).min()) > SERIAL_DATES)
        self.time, self.times = named[0], times - self.are_dates * first

    def numbered(self, columns: list[str]) -> Indices:
        """The same number for cubes that agree in all `columns`, in order of first appearance."""
        if not columns:
            return np.zeros(len(self.meta), np.intp)
        return np.asarray(self.meta.groupby(columns, sort=False, dropna=False).ngroup(), np.intp)

    @property
    def is_named(self) -> Any:
        """Whether the study says which plant each cube shows."""
        if not self.plant:
            return np.zeros(len(self.meta), bool)
        return self.meta[self.plant[-1]].notna().to_numpy()

    @property
    def plants(self) -> Indices:
        alone = len(self.meta) + np.arange(len(self.meta))
        return pd.factorize(np.where(self.is_named, self.numbered(self.plant), alone))[0]


def _present(meta: pd.DataFrame, names: Iterable[str]) -> list[str]:
    keys = {column_key(column): column for column in meta.columns[::-1]}
    return [keys[name] for name in names if name in keys and meta[keys[name]].notna().any()]


def _named(meta: pd.DataFrame, option: str, given: str | Iterable[str] | None) -> list[str]:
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


def _scores(meta: pd.DataFrame, kind: str, name: str, low: int, high: int) -> "pd.Series[float]":
    cells = meta[_named(meta, f"visual_{kind}", name)[0]]
    text = cells.astype(str).str.strip(" %").str.replace(",", ".")
    scores = pd.to_numeric(text, errors="coerce").astype(float)
    fits = scores.between(low, high) & ((scores % 1 == 0) | (kind == "percent"))
    if len(wrong := cells[cells.notna() & ~fits]):
        wanted = "a percentage" if kind == "percent" else "a whole grade"
        advice = " Give its scale with grades and first_grade." if kind == "grade" else ""
        raise ValueError(
            f"visual_{kind}: {wrong.iloc[0]} in the column {cells.name!r} is not {wanted} from "
            f"{low} to {high}.{advice}"
        )
    return scores
