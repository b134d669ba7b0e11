"""A workbook's sheets as CSV text, with each cell as Excel shows it but unrounded."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from phytospec.io.guards import MOST_TABLE_BYTES, check_file, check_packed, reading

WORKBOOK_SUFFIXES = ".xlsx", ".xlsm"


@lru_cache(maxsize=256)
def _is_percent(number_format: str) -> bool:
    """A quoted or escaped sign is only shown, and multiplies nothing."""
    return "%" in re.sub(r'"[^"]*"|\\.|\[[^\]]*\]', "", number_format)


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if type(value) not in (int, float):
        return str(value)
    number_format = cell.number_format
    if number_format != "General":
        if _is_percent(number_format):
            return f"{100 * value:.15g}%"
        if zeros := re.fullmatch(r"(0+)(?:\.(0+))?", number_format):  # As in 007 and 1.10.
            padded = f"{value:0{len(number_format)}.{len(zeros[2] or '')}f}"
            if float(padded) == value:
                return padded
    return repr(int(value) if value % 1 == 0 and abs(value) < 2**53 else value)


def _spread(rows: list[list[str]], merged: Any) -> None:
    """A merged cell holds for all that it covers. A title stays one cell."""
    for area in merged:
        covered = rows[area.min_row - 1 : area.max_row]
        first, stop = area.min_col - 1, area.max_col
        if covered and not (len(covered) == 1 and sum(map(bool, covered[0])) == 1):
            for row in covered:
                row[first:stop] = covered[0][first : first + 1] * len(row[first:stop])


def _as_text(sheet: Any, has_merged_cells: bool) -> str:
    if not has_merged_cells:
        sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = [list(map(_shown, row)) for row in sheet.iter_rows()]
    if has_merged_cells:
        _spread(rows, sheet.merged_cells.ranges)
    width = max((at + 1 for row in rows for at, cell in enumerate(row) if cell), default=0)
    text = io.StringIO()
    csv.writer(text).writerows(row[:width] + [""] * (width - len(row)) for row in rows)
    return text.getvalue() if width else ""


def sheet_texts(path: Path) -> dict[str, str]:
    """Those that are neither hidden nor empty, by their names."""
    from openpyxl import load_workbook

    check_file(path, MOST_TABLE_BYTES)
    with reading(path, "XLSX workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            check_packed(path, sum(each.file_size for each in archive.infolist()), MOST_TABLE_BYTES)
            names = (name for name in archive.namelist() if "worksheets/" in name)
            has_merged_cells = any(b"mergeCell " in archive.read(name) for name in names)
        # The leaner way of reading does not tell of merged cells.
        book = load_workbook(path, read_only=not has_merged_cells, data_only=True)
        try:
            shown = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            texts = {sheet.title: _as_text(sheet, has_merged_cells) for sheet in shown}
        finally:
            book.close()
    return {name: text for name, text in texts.items() if text}
