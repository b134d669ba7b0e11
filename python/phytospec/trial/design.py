"""Which of a study's columns name the plant, the time, the treatments and the visual scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Indices
from phytospec.data.columns import BLOCK_COLUMNS, SITE_COLUMNS, TREATMENT_COLUMNS
from phytospec.datasets.schedule import Times, named, naming, numbered, numbered_if_named, present
from phytospec.io.cells import spelling_notes, unified
from phytospec.io.column_names import PLANT_WORDS, PLATE_WORDS
from phytospec.notices import warn
from phytospec.options.maps import TrialOptions
from phytospec.trial.grades import TOP_COTTON_GRADE, Scale


@dataclass(eq=False)
class Design:
    """`meta` has a row for each cube or place, and so have `times` and the `visual` scores."""

    meta: pd.DataFrame
    scale: Scale
    plant: list[str]  # Together they name a plant. Without any, each cube is one.
    by: list[str]
    time: str | None = None
    times: Floats | None = None
    are_dates: bool = False  # Then `times` are the days since the first.
    visual: dict[str, "pd.Series[float]"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    sites: list[str] = field(default_factory=list)
    plates: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)  # Those that may serve as blocks.
    control: str | None = None
    shows_cotton: bool = False

    @classmethod
    def of(cls, meta: pd.DataFrame, options: TrialOptions, place: Sequence[str] = ()) -> "Design":
        """`place` are the columns that name a place, if the rows are places."""
        meta = meta.copy()
        treatments, sites = present(meta, TREATMENT_COLUMNS), present(meta, SITE_COLUMNS)
        by = named(meta, "by", options.by) or treatments
        plant = named(meta, "plant", options.plant) or naming(meta, PLANT_WORDS)[:1]
        if plant:
            plant = list(
                dict.fromkeys([*([] if options.plant else sites + treatments), *by, *plant])
            )
        elif place:
            plant = list(dict.fromkeys([*(name for name in by if name not in place), *place]))
        design = cls(meta, Scale.of(options.grades, options.first_grade), plant, by, sites=sites)
        design.plates = naming(meta, PLATE_WORDS)[:1] or [
            c for c in place if c in ("cube", "layout")
        ]
        usual = [*design.plates, *present(meta, BLOCK_COLUMNS)]
        design.blocks = named(meta, "block", options.block) or usual
        design.shows_cotton = options.cotton or bool(options.visual_cotton)
        for column in dict.fromkeys([*plant, *by, *design.blocks]).keys() - {"cube", "position"}:
            design.notes += spelling_notes(meta[column])
            meta[column] = unified(meta[column])
        design.notes.sort()
        for note in design.notes:
            warn(note)
        design._find_times(options.time)
        design._find_control(options.control)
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
        self.time, self.times, self.are_dates, written, problem = Times.of(
            self.meta, given, self.plants
        )
        if written is not None:
            self.meta[self.time] = written
        if problem:
            self.notes.append(f"There are no progress curves. {problem}")

    def _find_control(self, given: str | None) -> None:
        self.control = None if given is None else str(given)
        names = {str(name).casefold() for column in self.by for name in self.meta[column].unique()}
        if self.control is not None and self.control.casefold() not in names:
            raise ValueError(f"control: {given!r} is not in {' or '.join(self.by) or 'the study'}.")

    def numbered(self, columns: list[str]) -> Indices:
        return numbered(self.meta, columns)

    @property
    def is_named(self) -> Any:
        """Whether the study says which plant each row shows."""
        if not self.plant:
            return np.zeros(len(self.meta), bool)
        return self.meta[self.plant[-1]].notna().to_numpy()

    @property
    def plants(self) -> Indices:
        return numbered_if_named(self.meta, self.plant)


def _scores(meta: pd.DataFrame, kind: str, name: str, low: int, high: int) -> "pd.Series[float]":
    cells = meta[named(meta, f"visual_{kind}", name)[0]]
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
