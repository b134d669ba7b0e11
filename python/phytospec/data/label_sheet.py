"""Joining a sheet of labels to spectra that each came from a file."""

from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from phytospec.diagnostics import first_few
from phytospec.io.column_names import column_key
from phytospec.io.listing import name_key
from phytospec.io.table import Table, stack_sheets
from phytospec.notices import warn

FILE_COLUMNS = "file", "filename", "file_name", "path", "spectrum", "spectrum_file", "scan"


class _Index:
    """Finds a name by any end of its path, with or without its extension, in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._rows: dict[tuple[str, ...], list[int]] = {}
        for row, name in enumerate(names):
            path = PureWindowsPath(name_key(name))
            for last in {path.name, path.stem}:
                for start in range(len(path.parts)):
                    self._rows.setdefault((*path.parts[start:-1], last), []).append(row)

    def __call__(self, cell: Any) -> list[int]:
        parts = PureWindowsPath(name_key(str(cell).strip())).parts
        ends = (self._rows.get(parts[start:]) for start in range(len(parts)))
        return next(filter(None, ends), [])


def read_file_sheet(table: Table, is_name: Callable[[str], Any]) -> pd.DataFrame:
    """Its header is the row with a column such as `file`, or else the row above the first name."""
    for sheet in table.sheets:
        sheet.find_header(lambda row: any(column_key(cell) in FILE_COLUMNS for cell in row))
        if not sheet.header:
            sheet.header_above(lambda row: any(map(is_name, filter(None, row))))
    parts = [(sheet, sheet.read([])[0]) for sheet in table.sheets if sheet.header]
    return stack_sheets(parts) if parts else pd.DataFrame()


def join_sheet(meta: pd.DataFrame, names: list[str], table: Table) -> pd.DataFrame:
    """`names` are the spectra's. The column that names most of them is the link."""
    find, path = _Index(names), table.path
    sheet = read_file_sheet(table, find)
    links = {name: [find(cell) for cell in sheet[name].astype(str)] for name in sheet}
    link = max(
        links, key=lambda name: len({row for rows in links[name] for row in rows}), default=None
    )
    if link is None or not any(links[link]):
        raise ValueError(f"No column of {path} names the spectra, such as {Path(names[0]).name}.")
    line_of: dict[int, Any] = {}
    facts = sheet.drop(columns="sheet", errors="ignore")
    for line, rows in zip(sheet.index, links[link], strict=True):
        if len(rows) > 1:
            raise ValueError(
                f"{path}, line {line}: {sheet[link][line]!r} could be "
                f"{first_few(names[row] for row in rows)}. Give its folder too."
            )
        if rows and not facts.loc[line_of.setdefault(rows[0], line)].equals(facts.loc[line]):
            raise ValueError(
                f"{path}: lines {line_of[rows[0]]} and {line} differ about {sheet[link][line]!r}."
            )
    if len(absent := sheet[link][np.array([not rows for rows in links[link]])].dropna()):
        warn(f"{path} names {len(absent)} spectra that are not there: {first_few(absent)}")
    if unlisted := [Path(name).name for row, name in enumerate(names) if row not in line_of]:
        warn(f"{len(unlisted)} spectra have no row in {path}: {first_few(unlisted)}")
    joined = sheet.reindex([line_of.get(row, -1) for row in range(len(names))]).reset_index(
        drop=True
    )
    taken = set(map(column_key, joined.columns))
    return pd.concat(
        [meta[[name for name in meta if column_key(str(name)) not in taken]], joined], axis=1
    )
