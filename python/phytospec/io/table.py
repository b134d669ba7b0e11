"""Tables as people save them: any separator, decimal commas, titles and empty rows."""

import csv
import io
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import pandas as pd

from phytospec.aliases import Array, Floats
from phytospec.io.cells import (
    TidyCells,
    UnreadableNumberError,
    has_clear_decimal_comma,
    tidy,
    tidy_cell,
    to_column,
    to_numbers,
)
from phytospec.io.column_names import find_column
from phytospec.io.delimited import DelimitedText, Rows
from phytospec.io.guards import MOST_TABLE_BYTES
from phytospec.io.sheets import WORKBOOK_SUFFIXES, sheet_texts
from phytospec.io.table_body import TableBody
from phytospec.io.text import parse_number, read_utf8
from phytospec.notices import warn

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)


def is_filled(row: list[str]) -> bool:
    return any(map(str.strip, row))


def _filled(row: list[str]) -> int:
    """A merged cell counts once."""
    return len({cell.strip() for cell in row} - {""})


class Table:
    """A table's header and rows."""

    def __init__(
        self, path: Path, utf8: bytes | None = None, separator: str | None = None, sheet: str = ""
    ) -> None:
        self.path, self.sheet = path, sheet
        self.later_sheets: list[Table] = []  # Of a workbook, whose first sheet this is.
        if utf8 is None and path.suffix.lower() in WORKBOOK_SUFFIXES:
            (self.sheet, text), *later = sheet_texts(path).items() or [("", "")]
            self.later_sheets = [Table(path, own.encode(), sheet=name) for name, own in later]
            utf8 = text.encode()
        utf8 = read_utf8(path, MOST_TABLE_BYTES) if utf8 is None else utf8
        self._text = DelimitedText(utf8, separator)
        self.separator = self._text.separator
        self.sample = Rows(self._text.sample)  # The first rows, as they stand.
        self.width = self.sample.width
        if not any(map(is_filled, self.sample)):
            raise ValueError(f"{path} is empty.")
        self._first_row, self.is_turned = 0, False
        self.header: list[str] = []
        self._header_width, self._comma_is_decimal = 0, False
        self.widest_title = 0  # The most filled cells in a row above the header.

    @property
    def sheets(self) -> list["Table"]:
        return [self, *self.later_sheets]

    @cached_property
    def words(self) -> set[str]:
        """The sample's cells that do not start as numbers do. They are few, and quick to search."""
        return self._text.sample.words()

    @property
    def rows(self) -> Rows:
        """All of them, as they stand."""
        return Rows(self._text.cells)

    def transposed(self, headings: list[str], rows: Rows, columns: list[int]) -> "Table":
        """A table with a column for each of this one's `rows`, and a row for each of `columns`."""
        header, separator = io.StringIO(), self.separator.replace(" ", "\t")
        csv.writer(header, delimiter=separator).writerow(headings)
        body = rows.cells.transposed(rows.numbers, columns, separator)
        table = Table(self.path, header.getvalue().encode() + body, separator, self.sheet)
        table.is_turned = True
        return table

    @property
    def first_rows(self) -> Rows:
        """Some of those below the header."""
        return self.sample[self._first_row :].filled()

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
        if self._comma_is_decimal:
            notes.append("Commas are decimal marks.")
        if self.is_turned:
            return [*notes, "Each spectrum is a column."]
        return [
            *notes,
            f"The header is line {self._first_row}." if self.header else "It has no header.",
        ]

    def find_header(self, is_header: Callable[[list[str]], bool]) -> Self:
        """`is_header` recognises the header among any titles. Until then, there is none."""
        self.header, self._first_row, self.widest_title = [], 0, 0
        for index, row in enumerate(self.sample):
            names = [cell or "" for cell in tidy(row)]
            if is_header(names):
                self._first_row, self._header_width = index + 1, len(names)
                if self.width > len(names) and self._has_row_names():
                    names, self._header_width = ["", *names], len(names) + 1
                self.header = names + [""] * (self.width - len(names))
                self.widest_title = max(map(_filled, self.sample[:index]), default=0)
                break
        return self

    def _has_row_names(self) -> bool:
        """R leaves out their heading."""
        below, width = self.first_rows, self._header_width + 1
        return len(below) > 1 and all(len(row) == width and row[-1].strip() for row in below)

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
        """Return the other columns under their names, and the `numeric` ones as an array.

        Without `numeric` columns, the rows are indexed by their line in the file.
        """
        has_commas = self._text.has_more_commas_than_points(self._first_row)
        self._comma_is_decimal = has_commas and self.separator in "; "
        self._require_even_rows(bool(numeric and self.header))
        others = sorted(set(range(self.width)).difference(numeric))
        mark = "," if has_commas else "."
        body = TableBody(self._text.cells, self._first_row, numeric, others, mark)
        body.drop_empty_rows()
        body.drop_repeats(self.header)
        body.drop_units()
        for first in body.drop_footer():
            warn(f"{self.path}: the closing row {first!r} is left out.")
        values, lines, doubtful = body.values(), body.lines, body.places_with_text()
        if has_commas and not self._comma_is_decimal:
            doubtful = sorted({*doubtful, *self._without_clear_commas(numeric)})
        for place in doubtful:
            column = numeric[place]
            name = self.header[column] if self.header else column + 1
            values[:, place] = self.numbers(body.texts(column), lines, name)
        named = self._named(body, others, bool(numeric))
        index = None if numeric and named else lines
        return pd.DataFrame(named, index=index, copy=False), values

    def _without_clear_commas(self, numeric: list[int]) -> list[int]:
        """Between tabs or in quotes, each column must show that its commas are decimal marks."""
        places = list(range(len(numeric)))
        for row in self.sample[self._first_row :]:
            if row != self.header and any(parse_number(cell) is not None for cell in row):
                cells = [*map(str.strip, row), *[""] * (self.width - len(row))]
                places = [at for at in places if not has_clear_decimal_comma(cells[numeric[at]])]
            if not places:
                break
        return places

    def _require_even_rows(self, has_band_headings: bool) -> None:
        """A stray separator would shift a row's values."""
        cells, uneven = self._text.cells, f"{self.path}: the rows differ in length."
        widths = cells.widths()
        limit = self._header_width if has_band_headings else self.width
        if max(widths, default=0) > limit:
            for row in range(self._first_row, len(cells)):
                beyond = cells.row(row)[limit:] if widths[row] > limit else []
                is_shifted = row < len(self.sample) and any(
                    parse_number(cell) is not None for cell in beyond
                )
                if is_shifted or widths[row] > self.width:
                    under = f", under {self._header_width} headings" if self.header else ""
                    raise ValueError(f"{uneven} Line {row + 1} has {widths[row]} cells{under}.")
        if cells.ends_in_quotes:
            raise ValueError(f"{uneven} Line {len(cells)} opens a quote that is never closed.")

    def numbers(self, cells: TidyCells, lines: Sequence[Any], name: str | int) -> Floats:
        """Of a column that has been read. `name` is its heading, or else its number."""
        try:
            return to_numbers(cells, self._comma_is_decimal)
        except UnreadableNumberError as error:
            across, along = ("row", "column") if self.is_turned else ("column", "line")
            place = f"{across} {name!r}, {along} {lines[cells.index(error.cell)]}"
            raise ValueError(f"{self.path}, {place}: {error}.") from None

    def _named(self, body: TableBody, columns: list[int], may_rename: bool) -> dict[str, Array]:
        named: dict[str, Array] = {}
        for column in columns:
            heading, texts = self.header[column] if self.header else "", body.texts(column)
            if not heading and not any(texts):
                continue
            cells = to_column(texts, self._comma_is_decimal, heading)
            if heading in named and not pd.Series(named[heading]).equals(pd.Series(cells)):
                repeated = f"{self.path} has two columns called {heading!r}"
                if not may_rename:
                    raise ValueError(f"{repeated}, which differ. Rename one.")
                heading = f"{heading}_{column + 1}"
                warn(f"{repeated}. The second is read as {heading!r}.")
            named[heading or f"column_{column + 1}"] = cells
        return named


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
