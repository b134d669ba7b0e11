"""Tables with a wavelength in each row, and a spectrum in each column."""

import re
from itertools import zip_longest
from pathlib import Path

import numpy as np

from phytospec.io.headings import band_columns, is_spectra_header

_HEADING = re.compile(
    r"wave|wellenl|longu?e?ur|longitud de|波长|λ|lambda|(wv?l|nm|bands?)\b", re.IGNORECASE
)
_CLEAR_RUN = 8  # Fewer numbers may rise by chance, unless a heading calls them wavelengths.
_LONG_RUN = 30
_HEADING_ROWS = 10


def _cells(rows: list[list[str]], column: int) -> list[str]:
    return [row[column].strip() if column < len(row) else "" for row in rows]


def wavelength_column(path: Path, sample: list[list[str]]) -> int | None:
    """From a table's first rows. None unless it is the other way round."""
    filled = (at for at in range(max(map(len, sample))) if any(_cells(sample, at)))
    first, top = next(filled), [row for row in sample if any(row)][:_HEADING_ROWS]
    headed = {at for row in top for at, cell in enumerate(row) if _HEADING.match(cell.strip())}
    for column in [*sorted(headed - {first})[:3], first]:
        cells = _cells(sample, column)
        rows = band_columns(cells).columns
        if len(rows) < 2 or not is_spectra_header(cells):
            continue
        above = [row for row in sample[: rows[0]] if any(map(str.strip, row))]
        header = next((row for row in above if is_spectra_header([c.strip() for c in row])), None)
        has_unit = cells[rows[0]].lower().rstrip(")]").endswith("m")
        is_named = has_unit or any(_HEADING.match(cell) for cell in _cells(above, column))
        if is_named and (
            column == first or header is None or band_columns(header).wavelengths is None
        ):
            return column
        if column != first or len(rows) < _CLEAR_RUN or band_columns(cells).wavelengths is None:
            continue
        if header is None:
            # Under a heading of its own, it is a column of sample numbers or of measurements.
            is_headed = above and sum(map(bool, above[-1])) > 1 and _cells(above, column)[-1]
            is_small = band_columns(cells).numbers.max() < 100 and len(rows) < _LONG_RUN
            return None if is_headed or is_small else column
        headings = band_columns([cell.strip() for cell in header])
        others = sum(map(bool, header)) - len(headings.columns)
        is_long = len(rows) >= _LONG_RUN and others == 1
        if headings.wavelengths is None and not headings.prefix and (not others or is_long):
            raise ValueError(
                f"{path} could have its bands in the rows or in the columns. Head the first column "
                "'wavelength' if it lists them, or else head the bands band_1, band_2 and so on."
            )
    return None


def _is_spectrum(cells: list[str]) -> bool:
    """Unlike a column of remarks, or one that counts the bands."""
    counts = (all(cell == str(at) for at, cell in enumerate(cells, start)) for start in (0, 1))
    return any(re.match(r"[-+.,]*[0-9]", cell) for cell in cells) and not any(counts)


def turned(path: Path, rows: list[list[str]], column: int) -> list[list[str]]:
    """A row for each spectrum. Rows that are not bands, such as labels, become its columns."""
    rows = [row for row in rows if any(map(str.strip, row))]
    cells = _cells(rows, column)
    bands = band_columns(cells)
    if 2 * len(np.unique(bands.numbers)) <= len(bands.numbers):
        raise ValueError(
            f"{path} lists its wavelengths several times. Give each spectrum a column or a row."
        )
    body = [rows[at] for at in bands.columns]
    others = (at for at in range(max(map(len, rows))) if at != column)
    kept = [column, *(at for at in others if _is_spectrum(_cells(body, at)))]
    is_band, columns = set(bands.columns), []
    for at, row in enumerate(rows):
        row = [row[place] if place < len(row) else "" for place in kept]
        if at in is_band:
            columns.append(row)
        elif 2 * sum(map(bool, map(str.strip, row[1:]))) > len(row) - 1:
            if any(_HEADING.match(cell.strip()) for cell in row[1:]):
                raise ValueError(f"{path} has several columns of wavelengths. Keep only the first.")
            is_names = not cells[at] or _HEADING.match(cells[at])
            if not (is_names and any(each[0] == "sample" for each in columns)):
                columns.append(["sample", *row[1:]] if is_names else row)
        elif bands.columns[0] < at < bands.columns[-1] and sum(map(bool, row)) > 1:
            raise ValueError(f"{path}: the row {cells[at]!r} lies among the bands, and is none.")
    return list(map(list, zip_longest(*columns)))
