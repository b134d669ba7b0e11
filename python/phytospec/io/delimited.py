"""Cutting text into cells, by whichever separator it uses."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import overload

from phytospec._core import Cells

_SPACED_NUMBERS = re.compile(
    r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?( +[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?)++"
)
_SPACED_END = re.compile(r"[0-9] +[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?\s*$")
_DECIMAL = re.compile(r"^-?\d+([.,])\d+(?:e[+-]?\d+)?$", re.IGNORECASE | re.MULTILINE)
_FEWEST_SPACED_ROWS = 8
_SAMPLE_ROWS = 60
_MOST_SAMPLE_ROWS, _SHORT_SAMPLE = 200, 20_000  # An instrument's preamble has many short lines.


class Rows(Sequence[list[str]]):
    """Some rows of a text. Cells become strings only when they are asked for."""

    def __init__(self, cells: Cells, numbers: Sequence[int] | None = None) -> None:
        self.cells, self.numbers = cells, range(len(cells)) if numbers is None else numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.cells.row, self.numbers)

    @overload
    def __getitem__(self, at: int) -> list[str]: ...
    @overload
    def __getitem__(self, at: slice) -> "Rows": ...
    def __getitem__(self, at: int | slice) -> "list[str] | Rows":
        if isinstance(at, slice):
            return Rows(self.cells, self.numbers[at])
        return self.cells.row(self.numbers[at])

    def take(self, places: Iterable[int]) -> "Rows":
        return Rows(self.cells, [self.numbers[at] for at in places])

    def filled(self) -> "Rows":
        return Rows(self.cells, sorted(set(self.cells.filled_rows()).intersection(self.numbers)))

    @property
    def width(self) -> int:
        return max(map(self.cells.widths().__getitem__, self.numbers), default=0)

    def column(self, at: int) -> list[str]:
        """Its cells, stripped. A row that is too short gives an empty one."""
        return list(map(str.strip, map(self.cells.column(at, 0).__getitem__, self.numbers)))

    def lazy_column(self, at: int) -> Iterator[str]:
        """The same, for a search that mostly ends early."""
        return (self.cells.cell(row, at).strip() for row in self.numbers)


def _first_lines(text: bytes) -> bytes:
    line_end, end = b"\n" if b"\n" in text else b"\r", 0
    for count in range(1, _MOST_SAMPLE_ROWS + 1):
        end = text.find(line_end, end) + 1
        if not end:
            return text
        if count >= _SAMPLE_ROWS and end > _SHORT_SAMPLE:
            break
    return text[:end]


def _agreement(cells: Cells) -> int:
    """How many rows have the same number of cells."""
    widths = Counter(cells.widths())
    return max((rows for width, rows in widths.items() if width > 1), default=0)


def _is_spaced(text: bytes, mark: str, agreement: int) -> bool:
    """Spaces part the cells of some instruments' exports, where nothing else does."""
    if b" " not in text:
        return False
    lines = list(map(bytes.decode, text.splitlines()))
    if agreement:
        spaced = sum(bool(_SPACED_NUMBERS.fullmatch(line.strip())) for line in lines)
    else:  # Such rows may start with words, as R's do.
        spaced = sum(bool(_SPACED_END.search(line[-100:])) for line in lines)
    is_mostly = 2 * spaced > len(lines)
    is_clear = spaced >= _FEWEST_SPACED_ROWS and spaced > agreement
    return is_clear or (is_mostly and (mark == "," or agreement < spaced))


def _split(text: bytes) -> tuple[str, Cells]:
    """The separator, and the cells that it gives."""
    splits = {mark: Cells(text, mark) for mark in "\t;|," if ord(mark) in text}
    agreements = {"\t": 0} | {mark: _agreement(cells) for mark, cells in splits.items()}
    mark = max(agreements, key=agreements.__getitem__)
    if _is_spaced(text, mark, agreements[mark]):
        mark = " "
    return mark, splits.get(mark) or Cells(text, mark)


class DelimitedText:
    """Its layout is judged from `sample`, which is its first rows."""

    def __init__(self, utf8: bytes, separator: str | None = None) -> None:
        self._text = utf8.rstrip(b"\0")  # Some instruments pad their files.
        self._start = _first_lines(self._text)
        self.separator, self.sample = (
            (separator, Cells(self._start, separator)) if separator else _split(self._start)
        )

    @cached_property
    def cells(self) -> Cells:
        is_short = len(self._start) == len(self._text)
        return self.sample if is_short else Cells(self._text, self.separator)

    def has_more_commas_than_points(self, first_row: int) -> bool:
        """As the decimal marks of the sample's numbers."""
        if b"," not in self._start or (self.separator == "," and b'"' not in self._start):
            return False
        # Neither mark can occur more often than this, so a few rows mostly settle it.
        most_commas, most_points = self._start.count(b","), self._start.count(b".")
        if self.separator == ",":
            most_commas -= sum(width - 1 for width in self.sample.widths() if width)
        marks = Counter[str]()
        for row in range(first_row, len(self.sample)):
            if marks[","] > most_points or marks["."] >= most_commas:
                break
            marks.update(_DECIMAL.findall("\n".join(map(str.strip, self.sample.row(row)))))
        return marks[","] > marks["."]
