"""The outcomes of a study's cubes, gathered into tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from phytospec.aliases import Indices
from phytospec.batch.records import Outcome
from phytospec.trial.design import Design
from phytospec.trial.results import Trial
from phytospec.workflows.answers import beside

_ALWAYS = ["leaf", "area_px", "severity_percent", "lesions"]


@dataclass(eq=False, repr=False)
class StudyMap:
    """What `map_study` wrote. `tables` holds `leaves`, and the trial's tables by their names."""

    report: Path
    tables: dict[str, pd.DataFrame]
    trial: Trial | None  # None without a severity. The trial figures take it.
    mapped: int  # The cubes that have a map.
    skipped: int  # Those that an earlier run had finished.
    failed: dict[str, str] = field(default_factory=dict)  # Each cube's name, and the cause.

    def __repr__(self) -> str:
        return f"<StudyMap of {self.mapped} cubes, with the tables {list(self.tables)}>"


def stacked(outcomes: Sequence[Outcome], name: str) -> tuple[pd.DataFrame, Indices]:
    """Every cube's table `name`, and each row's cube. A column that a cube lacks is empty."""
    tables = {row: each.tables[name] for row, each in enumerate(outcomes) if each.tables}
    sizes = [len(table["leaf"]) for table in tables.values()]
    kinds = sorted({tuple(table) for table in tables.values()}, key=lambda k: (-len(k), k))
    columns = {
        column: np.concatenate(
            [
                table[column] if column in table else np.full(size, np.nan)
                for table, size in zip(tables.values(), sizes, strict=True)
            ]
        )
        for column in dict.fromkeys(column for kind in kinds for column in kind)
    }
    found = pd.DataFrame(columns) if tables else pd.DataFrame(columns=_ALWAYS)
    return found, np.repeat(np.array(list(tables), np.intp), sizes)


def with_study(
    design: Design, meta: pd.DataFrame, ours: pd.DataFrame, rows: Indices
) -> pd.DataFrame:
    """`cube`, our columns, and then the study's own."""
    own = meta.iloc[rows].reset_index(drop=True)
    table = beside(own, ours)
    first = ["cube", *ours.columns]
    return table[[*first, *table.columns.drop(first)]]


def leaf_spectra(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """A column for each band. Cubes with other bands get other columns."""
    parts, runs = [each.tables["spectra"] for each in outcomes if each.tables], [[]]  # type: ignore[var-annotated]
    return pd.DataFrame(parts, runs)
