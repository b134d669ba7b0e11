"""Tables as people save them: any separator, decimal commas, titles and empty rows."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Collection
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Mask
from phytospec.io.cells import MISSING, tidy, tidy_cell, to_column, to_numbers
from phytospec.io.guards import MOST_TABLE_BYTES, check_packed, reading
from phytospec.io.text import read_text
from phytospec.io.transposed import turned, wavelength_column
from phytospec.notices import warn

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_SUMMARY = re.compile(r"((grand )?total|sum|mean|average):?", re.IGNORECASE)
_SPACED_NUMBERS = re.compile(
    r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?( +[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?)+"
)
_SAMPLE_ROWS = 60


def find_column(columns: Collection[Any], name: str) -> Any:
    """Return the column called `name`, in any letter case or spacing, or None."""
    if name in columns:
        return name
    found = [column for column in columns if column_key(str(column)) == column_key(name)]
    if len(found) > 1:
        raise ValueError(f"The column {name!r} could be {' or '.join(map(repr, found))}.")
    return found[0] if found else None


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _read_text(path: Path) -> str:
    if path.suffix.lower() != ".xlsx":
        return read_text(path, MOST_TABLE_BYTES)
    with reading(path, "XLSX workbook"):
        with zipfile.ZipFile(path) as archive:
            check_packed(path, sum(each.file_size for each in archive.infolist()), MOST_TABLE_BYTES)
        sheet = pd.read_excel(path, header=None, dtype=object, keep_default_na=False)
    return sheet.to_csv(header=False, index=False)


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


class Table:
    """A table's header and rows. Its rows are indexed by their line in the file."""

    def __init__(self, path: Path, text: str | None = None, separator: str | None = None) -> None:
        self.path, text = path, _read_text(path) if text is None else text
        self._text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        self._lines = list(io.StringIO(self._text[: self._end_of_sample()]))
        self._separator = separator or self._find_separator()
        self._sample = self._split(self._separator)
        self._width = max(map(len, self._sample), default=0)
        if not any(map(_filled, self._sample)):
            raise ValueError(f"{path} is empty.")
        self._first_row, self.is_turned = 0, False
        self.header: list[str] = []
        self.widest_title = 0  # The most filled cells in a row above the header.

    def _find_separator(self) -> str:
        """Spaces part the cells of some instruments' exports, where nothing else does."""
        mark = max("\t;|,", key=self._agreement)
        spaced = sum(bool(_SPACED_NUMBERS.fullmatch(line.strip())) for line in self._lines)
        if 2 * spaced > len(self._lines) and (mark == "," or self._agreement(mark) < spaced):
            self._text = re.sub(r"(?m)^ +| +$", "", self._text)
            self._lines = [line.strip(" \n") + "\n" for line in self._lines]
            return " "
        return mark

    def with_spectra_in_rows(self) -> "Table":
        """Itself, unless each spectrum is a column."""
        column = None if self.is_turned else wavelength_column(self.path, self._sample)
        if column is None:
            return self
        text = io.StringIO()
        with reading(self.path, "table"):
            rows = csv.reader(
                io.StringIO(self._text), delimiter=self._separator, skipinitialspace=True
            )
            separator = self._separator.replace(" ", "\t")
            csv.writer(text, delimiter=separator).writerows(turned(self.path, list(rows), column))
        table = Table(self.path, text.getvalue(), separator)
        table.is_turned = True
        return table

    def describe(self) -> list[str]:
        """What was assumed, once it has been read."""
        marks = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
        notes = []
        if self.path.suffix.lower() != ".xlsx":
            notes.append(f"Cells are parted by {marks[self._separator]}.")
        if self._has_decimal_commas():
            notes.append("Commas are decimal marks.")
        if self.is_turned:
            return [*notes, "Each spectrum is a column."]
        return [*notes, f"The header is line {self._first_row}."]

    def _has_decimal_commas(self) -> bool:
        if self._separator not in "; ":
            return False
        cells = "\n".join(cell.strip() for row in self._sample[self._first_row :] for cell in row)
        marks = Counter(re.findall(r"^-?\d+([.,])\d+(?:e[+-]?\d+)?$", cells, re.I | re.M))
        return marks[","] > marks["."]

    def _end_of_sample(self) -> int:
        ends = [match.end() for match in islice(re.finditer("\n", self._text), _SAMPLE_ROWS)]
        return ends[-1] if len(ends) == _SAMPLE_ROWS else len(self._text)

    def _split(self, separator: str) -> list[list[str]]:
        try:
            return list(csv.reader(self._lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:  # A field past the module's size limit: this is not the separator.
            return []

    def _agreement(self, separator: str) -> int:
        """How many rows `separator` cuts into the same number of cells."""
        widths = Counter(len(row) for row in self._split(separator) if len(row) > 1)
        return max(widths.values(), default=0)

    def find_header(self, is_header: Callable[[list[str]], bool]) -> Self:
        """`is_header` recognises the header among any titles. Until then, there is none."""
        self.header, self._first_row, self.widest_title = [], 0, 0
        for index, row in enumerate(self._sample):
            names = [tidy_cell(cell) or "" for cell in row]
            if is_header(names):
                self.header = names + [""] * (self._width - len(names))
                self._first_row = index + 1
                self.widest_title = max(map(_filled, self._sample[:index]), default=0)
                break
        return self

    def header_above(self, is_data: Callable[[list[str]], bool]) -> Self:
        """The header is the last filled row before the first that `is_data`."""
        rows = [[tidy_cell(cell) or "" for cell in row] for row in self._sample]
        above = list(filter(any, takewhile(lambda row: not is_data(row), rows)))
        return (
            self.find_header(lambda row: row == above[-1])
            if above and any(map(is_data, rows))
            else self
        )

    def read(self, numeric: list[int]) -> tuple[pd.DataFrame, Floats]:
        """Return the other columns under their names, and the `numeric` ones as an array."""
        self._comma_is_decimal = self._has_decimal_commas()
        others = sorted(set(range(self._width)) - set(numeric))
        try:
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                rows = self._parse(others)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise ValueError(f"{self.path}: the rows differ in length. {error}") from error
        rows.index = rows.index + self._first_row + 1
        texts = [column for column, dtype in enumerate(rows.dtypes) if dtype.kind not in "iuf"]
        for column in texts:
            rows[column] = tidy(rows[column].astype(str).where(rows[column].notna()))
        rows = rows[rows.notna().any(axis=1) & ~self._repeats_header(rows, others)]
        rows = self._without_footer(rows, numeric)
        numbers = rows[numeric].copy(deep=False)
        for column in sorted(set(texts) - set(others)):
            numbers[column] = self._numbers(rows[column], column)
        return self._named(rows, others), numbers.to_numpy(np.float64)

    def _parse(self, text_columns: list[int]) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(self._text.encode()),
            sep=self._separator,
            decimal="," if self._comma_is_decimal else ".",
            skiprows=self._first_row,
            names=range(self._width),
            index_col=False,
            dtype=dict.fromkeys(text_columns, str),
            na_values=MISSING,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,  # In pieces is faster, but pandas 2 then lets some long rows through.
        )

    def _repeats_header(self, rows: pd.DataFrame, others: list[int]) -> Mask:
        """Files that were joined end to end have their headers among the rows."""
        named = [column for column in others if self.header and self.header[column]]
        repeats = np.full(len(rows), bool(named))
        for column in named:
            repeats &= (rows[column] == self.header[column]).to_numpy()
        return repeats

    def _without_footer(self, rows: pd.DataFrame, numeric: list[int]) -> pd.DataFrame:
        """Drop the last rows while they are totals, or remarks under a table of numbers."""
        while len(rows):
            cells = rows.iloc[-1].dropna()
            first = cells.iloc[0]
            is_remark = bool(numeric) and len(cells) == 1 and isinstance(first, str)
            if not (is_remark or _SUMMARY.fullmatch(str(first))):
                break
            warn(f"{self.path}: the closing row {first!r} is left out.")
            rows = rows.iloc[:-1]
        return rows

    def _numbers(self, cells: "pd.Series[str]", column: int) -> "pd.Series[float]":
        try:
            return to_numbers(cells, self._comma_is_decimal)
        except ValueError as error:
            name = repr(self.header[column]) if self.header else column + 1
            cause = re.sub(r"line (\d+)", r"column \1", str(error)) if self.is_turned else error
            across = "row" if self.is_turned else "column"
            raise ValueError(f"{self.path}, {across} {name}, {cause}.") from None

    def _named(self, rows: pd.DataFrame, columns: list[int]) -> pd.DataFrame:
        named = pd.DataFrame(index=rows.index)
        for column in columns:
            heading = self.header[column] if self.header else ""
            if heading in named:
                raise ValueError(f"{self.path} has two columns called {heading!r}. Rename one.")
            if heading or rows[column].notna().any():
                named[heading or f"column_{column + 1}"] = to_column(
                    rows[column], self._comma_is_decimal
                )
        return named


def read_sheet(
    path: Path, required: list[str], aliases: dict[str, str] | None = None
) -> pd.DataFrame:
    """Read a table that has the `required` columns, in any letter case, or else their `aliases`."""

    def sources(names: list[str]) -> dict[str, str]:
        known = [*(aliases or {}).items(), *zip(required, required, strict=True)]
        return {name: found for key, name in known if (found := find_column(names, key))}

    table = Table(path).find_header(lambda names: len(sources(names)) == len(required))
    if not table.header:
        raise ValueError(
            f"{path} has no header row with the column {' and '.join(map(repr, required))}."
        )
    sheet, _ = table.read([])
    return sheet.rename(
        columns={found: name for name, found in sources(list(sheet.columns)).items()}
    )
