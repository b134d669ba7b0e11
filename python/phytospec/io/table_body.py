"""The rows below a table's header, and which of them are data."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from phytospec._core import Cells
from phytospec.aliases import Floats
from phytospec.io.cells import MISSING, TidyCells, tidy, tidy_cell
from phytospec.threads import get_threads

_SUMMARY = re.compile(r"((grand )?total|sum|mean|average):?", re.IGNORECASE)


class TableBody:
    """The `numeric` columns are parsed at once, as far as their cells are plain numbers."""

    def __init__(
        self, cells: Cells, first_row: int, numeric: list[int], others: list[int], mark: str
    ) -> None:
        self._cells, self._first_row, self._numeric = cells, first_row, numeric
        self._values, self._is_text = cells.numbers(
            first_row, numeric, mark, list(MISSING), get_threads()
        )
        self._texts = {column: tidy(cells.column(column, first_row)) for column in others}
        self._rows: Sequence[int] = range(len(self._values))  # Those that are kept.

    @property
    def lines(self) -> range | list[int]:
        first = self._first_row + 1
        if self._is_whole:
            return range(first, first + len(self._rows))
        return [first + row for row in self._rows]

    @property
    def _is_whole(self) -> bool:
        return len(self._rows) == len(self._values)

    def values(self) -> Floats:
        """NaN stands for text too."""
        return self._values if self._is_whole else self._values.take(self._rows, axis=0)

    def places_with_text(self) -> list[int]:
        """Among the numeric columns."""
        if not self._is_text.any():
            return []
        return np.flatnonzero(self._is_text.take(self._rows, axis=0).any(axis=0)).tolist()

    def texts(self, column: int) -> TidyCells:
        cells = self._texts.get(column) or tidy(self._cells.column(column, self._first_row))
        return cells if self._is_whole else [cells[row] for row in self._rows]

    def _row(self, row: int) -> list[str]:
        return self._cells.row(self._first_row + row)

    def _drop(self, rows: list[int]) -> None:
        if rows:
            self._rows = sorted(set(self._rows).difference(rows))

    def drop_empty_rows(self) -> None:
        if any(map(all, self._texts.values())):
            return
        rows = np.flatnonzero(np.isnan(self._values).all(axis=1)).tolist()
        for cells in self._texts.values():
            rows = [row for row in rows if cells[row] is None]
        self._drop([row for row in rows if not any(map(tidy_cell, self._row(row)))])

    def drop_repeats(self, header: list[str]) -> None:
        """Files that were joined end to end have their headers among the rows."""
        named = [(header[at], cells) for at, cells in self._texts.items() if header and header[at]]
        if named and all(name in cells for name, cells in named):
            self._drop([at for at in self._rows if all(cells[at] == name for name, cells in named)])

    def drop_units(self) -> None:
        """A header may go on for two rows, with the columns' units or types."""
        if len(self._rows) < 3 or not self._numeric or not self._is_text[self._rows[0], 0]:
            return
        first, second = (self._numeric_cells(row) for row in self._rows[:2])
        if all(first) and not _has_digits(first):
            self._rows = self._rows[1 if _has_digits(second) else 2 :]

    def _numeric_cells(self, row: int) -> TidyCells:
        cells = self._row(row)
        return [tidy_cell(cells[at]) if at < len(cells) else None for at in self._numeric]

    def drop_footer(self) -> list[str]:
        """Totals, and remarks under a table of numbers. Return the first cell of each."""
        dropped = []
        while len(self._rows):
            cells = enumerate(map(tidy_cell, self._row(self._rows[-1])))
            (column, first), *more = islice(((at, cell) for at, cell in cells if cell), 2)
            is_remark = bool(self._numeric) and not more and self._holds_text(column)
            if not (is_remark or _SUMMARY.fullmatch(first)):
                break
            dropped.append(first)
            self._rows = self._rows[:-1]
        return dropped

    def _holds_text(self, column: int) -> bool:
        return column in self._texts or bool(self._is_text[:, self._numeric.index(column)].any())


def _has_digits(cells: TidyCells) -> bool:
    return any(map(str.isdigit, "".join(filter(None, cells))))
