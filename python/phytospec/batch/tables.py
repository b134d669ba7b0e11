"""The results of a study's cubes, gathered into tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from phytospec.aliases import Indices
from phytospec.batch.records import CubeResult
from phytospec.data.columns import beside
from phytospec.data.spectra import Spectra

_ALWAYS = ["leaf", "area_px", "severity_percent", "lesions"]


def stacked(results: Sequence[CubeResult], name: str) -> tuple[pd.DataFrame, Indices]:
    """Every cube's table `name`, and each row's cube. A column that a cube lacks is empty."""
    tables = {row: each.tables[name] for row, each in enumerate(results) if each.tables}
    sizes = [len(next(iter(table.values()))) for table in tables.values()]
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


def with_study(meta: pd.DataFrame, ours: pd.DataFrame, rows: Indices) -> pd.DataFrame:
    """`cube`, our columns, and then the study's own."""
    table, first = beside(meta.iloc[rows].reset_index(drop=True), ours), ["cube", *ours.columns]
    return table[[*first, *table.columns.drop(first)]]


def leaf_spectra(results: Sequence[CubeResult], meta: pd.DataFrame) -> Iterator[Spectra]:
    """A table for each set of bands that the cubes have."""
    alike: dict[tuple[int, bytes], list[CubeResult]] = {}
    for row, result in enumerate(results):
        if spectra := result.tables.get("spectra"):
            bands = spectra["values"].shape[1], spectra.get("wavelengths", np.empty(0)).tobytes()
            alike.setdefault(bands, [CubeResult()] * len(results))[row] = result
    for members in alike.values():
        parts = [each.tables["spectra"] for each in members if each.tables]
        leaves, rows = stacked(members, "leaves")
        yield Spectra(
            np.concatenate([part["values"] for part in parts]),
            parts[0].get("wavelengths"),
            with_study(meta, leaves[["leaf", "severity_percent"]], rows),
        )
