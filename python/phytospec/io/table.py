"""Tables as people save them: any separator, decimal commas, titles and empty rows."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Mask
from phytospec.io.cells import MISSING, tidy, tidy_cell, to_column, to_numbers
from phytospec.io.column_names import find_column
from phytospec.io.guards import MOST_TABLE_BYTES, reading
from phytospec.io.sheets import WORKBOOK_SUFFIXES, sheet_texts
from phytospec.io.text import parse_number, read_text
from phytospec.notices import warn

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
_SUMMARY = re.compile(r"((grand )?total|sum|mean|average):?", re.IGNORECASE)
_SPACED_NUMBERS = re.compile(
    r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?( +[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?)+"
)
_SPACED_END = re.compile(r"[0-9] +[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?\s*$")
_FEWEST_SPACED_ROWS = 8
_SAMPLE_ROWS = 60
_MOST_SAMPLE_ROWS, _SHORT_SAMPLE = 200, 20_000  # An instrument's preamble has many short lines.


def _filled(row: list[str]) -> int:
    """A merged cell counts once."""
    return len({cell.strip() for cell in row} - {""})


class Table:
    """A table's header and rows. Its rows are indexed by their line in the file."""

    def __init__(
        self, path: Path, text: str | None = None, separator: str | None = None, sheet: str = ""
    ) -> None:
        self.path, self.sheet = path, sheet
        self.later_sheets: list[Table] = []  # Of a workbook, whose first sheet this is.
        if text is None and path.suffix.lower() in WORKBOOK_SUFFIXES:
            (self.sheet, text), *later = sheet_texts(path).items() or [("", "")]
            self.later_sheets = [Table(path, own, sheet=name) for name, own in later]
        text = read_text(path, MOST_TABLE_BYTES) if text is None else text
        self._text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        self._lines = list(io.StringIO(self._text[: self._end_of_sample()]))
        self.separator = separator or self._find_separator()
        self.sample = self._split(self.separator)
        self._width = max(map(len, self.sample), default=0)
        if not any(map(_filled, self.sample)):
            raise ValueError(f"{path} is empty.")
        self._first_row, self.is_turned = 0, False
        self.header: list[str] = []
        self._header_width = 0
        self.widest_title = 0  # The most filled cells in a row above the header.

    def _find_separator(self) -> str:
        """Spaces part the cells of some instruments' exports, where nothing else does."""
        mark = max("\t;|,", key=self._agreement)
        spaced = sum(bool(_SPACED_NUMBERS.fullmatch(line.strip())) for line in self._lines)
        if not self._agreement(mark):  # Such rows may start with words, as R's do.
            spaced = sum(bool(_SPACED_END.search(line[-100:])) for line in self._lines)
        is_mostly = 2 * spaced > len(self._lines)
        is_clear = spaced >= _FEWEST_SPACED_ROWS and spaced > self._agreement(mark)
        if is_clear or (is_mostly and (mark == "," or self._agreement(mark) < spaced)):
            self._text = re.sub(r"(?m)^ +| +$", "", self._text)
            self._lines = [line.strip(" \n") + "\n" for line in self._lines]
            return " "
        return mark

    @property
    def sheets(self) -> list["Table"]:
        return [self, *self.later_sheets]

    def each_row(self) -> Iterator[list[str]]:
        """All of them, as they stand."""
        with reading(self.path, "table"):
            lines = io.StringIO(self._text)
            yield from csv.reader(lines, delimiter=self.separator, skipinitialspace=True)

    @cached_property
    def rows(self) -> list[list[str]]:
        return list(self.each_row())

    def rearranged(self, rows: list[list[str]]) -> "Table":
        """A table of `rows`, which were this one's columns."""
        text, separator = io.StringIO(), self.separator.replace(" ", "\t")
        csv.writer(text, delimiter=separator).writerows(rows)
        table = Table(self.path, text.getvalue(), separator, self.sheet)
        table.is_turned = True
        return table

    @property
    def first_rows(self) -> list[list[str]]:
        """Some of those below the header."""
        return [row for row in self.sample[self._first_row :] if _filled(row)]

    def start_at(self, row: int) -> Self:
        """It has no header, and anything above `row` is a title."""
        self.header, self._first_row = [], row
        return self

    def describe(self) -> list[str]:
        """What was assumed, once it has been read."""
        marks = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
        notes = []
        if not self.sheet:
            notes.append(f"Cells are parted by {marks[self.separator]}.")
        if self._has_decimal_commas():
            notes.append("Commas are decimal marks.")
        if self.is_turned:
            return [*notes, "Each spectrum is a column."]
        return [
            *notes,
            f"The header is line {self._first_row}." if self.header else "It has no header.",
        ]

    def _has_decimal_commas(self) -> bool:
        if self.separator not in "; ":
            return False
        cells = "\n".join(cell.strip() for row in self.sample[self._first_row :] for cell in row)
        marks = Counter(re.findall(r"^-?\d+([.,])\d+(?:e[+-]?\d+)?$", cells, re.I | re.M))
        return marks[","] > marks["."]

    def _end_of_sample(self) -> int:
        for count, match in enumerate(re.finditer("\n", self._text), 1):
            if count == _MOST_SAMPLE_ROWS or (
                count >= _SAMPLE_ROWS and match.end() > _SHORT_SAMPLE
            ):
                return match.end()
        return len(self._text)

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
        for index, row in enumerate(self.sample):
            names = [tidy_cell(cell) or "" for cell in row]
            if is_header(names):
                self._first_row, self._header_width = index + 1, len(names)
                below = self.first_rows
                # R leaves out the heading of its row names.
                if below[1:] and all(
                    len(each) == len(names) + 1 and each[-1].strip() for each in below
                ):
                    names, self._header_width = ["", *names], len(names) + 1
                self.header = names + [""] * (self._width - len(names))
                self.widest_title = max(map(_filled, self.sample[:index]), default=0)
                break
        return self

    def header_above(self, is_data: Callable[[list[str]], bool]) -> Self:
        """The header is the last filled row before the first that `is_data`."""
        rows = [[tidy_cell(cell) or "" for cell in row] for row in self.sample]
        above = list(filter(any, takewhile(lambda row: not is_data(row), rows)))
        return (
            self.find_header(lambda row: row == above[-1])
            if above and any(map(is_data, rows))
            else self
        )

    def read(self, numeric: list[int]) -> tuple[pd.DataFrame, Floats]:
        """Return the other columns under their names, and the `numeric` ones as an array."""
        self._comma_is_decimal = self._has_decimal_commas()
        if numeric and self.header:
            self._require_even_rows()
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
        rows = self._without_footer(self._without_units(rows, numeric), numeric)
        numbers = rows[numeric].copy(deep=False)
        for column in sorted(set(texts) - set(others)):
            name = self.header[column] if self.header else column + 1
            numbers[column] = self.numbers(rows[column], name)
        return self._named(rows, others, bool(numeric)), numbers.to_numpy(np.float64)

    def _require_even_rows(self) -> None:
        """A stray separator would shift a row's values. pandas checks the rows past the sample."""
        for line, row in enumerate(self.sample[self._first_row :], self._first_row + 1):
            if any(parse_number(cell) is not None for cell in row[self._header_width :]):
                raise ValueError(
                    f"{self.path}: the rows differ in length. Line {line} has {len(row)} cells, "
                    f"under {self._header_width} headings."
                )

    def _parse(self, text_columns: list[int]) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(self._text.encode()),
            sep=self.separator,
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

    def _without_units(self, rows: pd.DataFrame, numeric: list[int]) -> pd.DataFrame:
        """A header may go on for two rows, with the columns' units or types."""
        if len(rows) < 3 or not numeric or not isinstance(rows.iloc[0, numeric[0]], str):
            return rows
        cells = rows.iloc[:2, numeric]
        has_digits = cells.fillna("").astype(str).map(lambda cell: any(map(str.isdigit, cell)))
        if cells.iloc[0].isna().any() or has_digits.iloc[0].any():
            return rows
        return rows.iloc[1 if has_digits.iloc[1].any() else 2 :]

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

    def numbers(self, cells: "pd.Series[Any]", name: str | int) -> "pd.Series[float]":
        """Of a column that has been read. `name` is its heading, or else its number."""
        if cells.dtype.kind in "iuf":
            return cells
        try:
            return to_numbers(cells, self._comma_is_decimal)
        except ValueError as error:
            cause = re.sub(r"line (\d+)", r"column \1", str(error)) if self.is_turned else error
            across = "row" if self.is_turned else "column"
            raise ValueError(f"{self.path}, {across} {name!r}, {cause}.") from None

    def _named(self, rows: pd.DataFrame, columns: list[int], may_rename: bool) -> pd.DataFrame:
        named: dict[str, pd.Series[Any]] = {}
        for column in columns:
            heading = self.header[column] if self.header else ""
            if not heading and rows[column].isna().all():
                continue
            cells = to_column(rows[column], self._comma_is_decimal, heading)
            if heading in named and not named[heading].equals(cells):
                repeated = f"{self.path} has two columns called {heading!r}"
                if not may_rename:
                    raise ValueError(f"{repeated}, which differ. Rename one.")
                heading = f"{heading}_{column + 1}"
                warn(f"{repeated}. The second is read as {heading!r}.")
            named[heading or f"column_{column + 1}"] = cells
        return pd.DataFrame(named, index=rows.index)


def stack_sheets(parts: Sequence[tuple[Table, pd.DataFrame]]) -> pd.DataFrame:
    """What was read of a workbook's sheets, with their names in the column `sheet`."""
    if len(parts) == 1:
        return parts[0][1]
    frames, names = [], list[str]()
    for table, frame in parts:
        frame = frame.rename(
            columns={name: find_column(names, name) or name for name in frame.columns}
        )
        names += [name for name in frame.columns if name not in names]
        frame.index = pd.Index([f"{line} of {table.sheet}" for line in frame.index])
        frames.append(frame if "sheet" in frame else frame.assign(sheet=table.sheet))
    return pd.concat(frames)


def read_sheet(
    path: Path, required: list[str], aliases: dict[str, str] | None = None
) -> pd.DataFrame:
    """Read a table that has the `required` columns, in any letter case, or else their `aliases`.

    Of a workbook, every sheet that has them is read, unless it repeats an earlier one's rows.
    """

    def sources(names: list[str]) -> dict[str, str]:
        known = [*(aliases or {}).items(), *zip(required, required, strict=True)]
        return {name: found for key, name in known if (found := find_column(names, key))}

    parts, seen = [], set[Any]()
    for table in Table(path).sheets:
        if table.find_header(lambda names: len(sources(names)) == len(required)).header:
            rows = table.read([])[0]
            rows = rows.rename(
                columns={old: new for new, old in sources(list(rows.columns)).items()}
            )
            if seen.isdisjoint(keys := set(rows[required[0]].dropna())):
                parts.append((table, rows))
                seen |= keys
            else:
                warn(f"{path}: the sheet {table.sheet} repeats another's rows, and is left out.")
    if not parts:
        raise ValueError(
            f"{path} has no header row with the column {' and '.join(map(repr, required))}."
        )
    return stack_sheets(parts)
