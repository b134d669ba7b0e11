"""Tables with a wavelength in each row, and a spectrum in each column."""

import re
from collections.abc import Iterable
from itertools import pairwise, zip_longest
from pathlib import Path

import numpy as np

from phytospec.io.headings import WAVELENGTH_HEADING, BandColumns, usual_band_columns
from phytospec.notices import warn

_CLEAR_RUN = 8  # Fewer numbers may rise by chance, unless a heading calls them wavelengths.
_LONG_RUN = 30
_HEADING_ROWS = 40
# An export of one measurement, as Avantes' and Ocean's are, has these beside its result.
_REFERENCES = re.compile(r"(dark|reference|white|[dr]$)", re.IGNORECASE)
_RESULTS = "reflec", "transm", "absorb", ".*irradiance", "processed|p$"
_COUNTS = re.compile(r"(sample|scope|target|raw|s)( signal.*| *[\[(].*)?", re.IGNORECASE)
_MOST_PARTS = 8
_BLANK_HEADINGS = "", "0", "V1", "X1", "W"
_VALUE = re.compile(r"[-+.,]*[0-9]")


def cells_of(rows: Iterable[list[str]], column: int) -> list[str]:
    return [row[column].strip() if column < len(row) else "" for row in rows]


def _bands(rows: list[list[str]], column: int) -> BandColumns:
    """A remark above or below them may start with a number too, such as the count of bands."""
    bands = usual_band_columns(cells_of(rows, column))
    if len(bands.columns) < _CLEAR_RUN:
        return bands
    found = bands.columns

    def is_remark(place: int, neighbour: int) -> bool:
        """It has no value, and stands alone in its row or apart from the rest."""
        others = [cell for at, cell in enumerate(rows[found[place]]) if at != column]
        is_apart = not others or abs(found[place] - found[neighbour]) > 1
        return is_apart and not any(_VALUE.match(cell.strip()) for cell in others)

    start, stop = int(is_remark(0, 1)), len(found) - is_remark(-1, -2)
    return bands._replace(columns=bands.columns[start:stop], numbers=bands.numbers[start:stop])


def _header(rows: list[list[str]]) -> BandColumns | None:
    found = (usual_band_columns([cell.strip() for cell in row]) for row in rows)
    return next((bands for bands in found if bands.are_plausible), None)


def _is_unnamed_axis(path: Path, bands: BandColumns, above: list[list[str]], column: int) -> bool:
    """Whether a first column without a telling heading lists the wavelengths."""
    if len(bands.columns) < _CLEAR_RUN or bands.wavelengths is None:
        return False
    steps, header = np.diff(bands.numbers), _header(above)
    is_long = len(bands.columns) >= _LONG_RUN
    never_turns = is_long and bool((steps > 0).all() or (steps < 0).all())  # As a spectrum would.
    if header is None:
        # Under a heading of its own, it is a column of sample numbers or of measurements.
        heading = cells_of(above[-1:], column) if above and sum(map(bool, above[-1])) > 1 else []
        is_headed = any(heading) and heading != ["W"] and not heading[0].endswith(":")
        return not is_headed and bool(bands.numbers.max() >= 100 or never_turns)
    if header.wavelengths is not None:
        return False
    if column in header.columns:  # As R's V1 and pandas' 0 are.
        return never_turns and bool(bands.numbers.min() >= 100)
    others = sum(map(bool, above[-1])) - len(header.columns)
    if not header.prefix and (not others or (is_long and others == 1)):
        raise ValueError(
            f"{path} could have its bands in the rows or in the columns. Head the first column "
            "'wavelength' if it lists them, or else head the bands band_1, band_2 and so on."
        )
    return False


def wavelength_column(path: Path, sample: list[list[str]]) -> int | None:
    """From a table's first rows. None unless it is the other way round."""
    filled = (at for at in range(max(map(len, sample))) if any(cells_of(sample, at)))
    first, top = next(filled), [row for row in sample if any(row)][:_HEADING_ROWS]
    headed = {
        at for row in top for at, cell in enumerate(row[:50]) if WAVELENGTH_HEADING.match(cell)
    }
    for column in [*sorted(headed - {first})[:3], first]:
        bands = _bands(sample, column)
        if not bands.are_plausible:
            continue
        above = [row for row in sample[: bands.columns[0]] if any(map(str.strip, row))]
        header = _header(above)
        is_named = bool(bands.unit) or any(map(WAVELENGTH_HEADING.match, cells_of(above, column)))
        if is_named and (column == first or header is None or header.wavelengths is None):
            return column
        if column == first and _is_unnamed_axis(path, bands, above, column):
            return column
    return None


def _is_spectrum(cells: list[str]) -> bool:
    """Unlike a column of remarks, or one that counts the bands."""
    counts = (all(cell == str(at) for at, cell in enumerate(cells, start)) for start in (0, 1))
    return any(map(_VALUE.match, cells)) and not any(counts)


def _first_block(path: Path, rows: list[list[str]], column: int) -> list[list[str]]:
    """Some exports repeat their spectra in other units, each time under new headings."""
    bands = _bands(rows, column)
    for before, at in pairwise(bands.columns):
        if at > before + 1 and rows[at][column] == rows[bands.columns[0]][column]:
            title = " ".join(" ".join(rows[before + 1]).split())[:60]
            warn(f"{path} has further blocks, from {title!r} on. Only the first is read.")
            return rows[: before + 1]
    return rows


def _measured(path: Path, above: list[list[str]], kept: list[int], wanted: str | None) -> list[int]:
    """Of the columns `kept`, the `wanted` one or an instrument's result, or else them all."""
    for row in reversed(above):
        names = {at: row[at].strip() for at in kept if at < len(row)}
        if wanted is not None:
            if found := [at for at, name in names.items() if name.casefold() == wanted.casefold()]:
                return found
        elif len(kept) <= _MOST_PARTS and any(map(_REFERENCES.match, names.values())):
            counts = [at for at, name in names.items() if _COUNTS.fullmatch(name)]
            results = [
                at for each in _RESULTS for at, name in names.items() if re.match(each, name, re.I)
            ]
            rest = [at for at, name in names.items() if not _REFERENCES.match(name)]
            if len(counts) == 1 and (results or rest == counts):
                return (results or counts)[:1]
    if wanted is not None:
        raise ValueError(f"{path} has no column of values called {wanted!r}.")
    return kept


def _unit(headings: list[str]) -> str:
    text = " ".join(headings[-2:])
    if re.search(r"wave ?numbers?|cm\^?-1|1/cm|cm⁻¹", text, re.IGNORECASE):
        return " cm-1"
    return " nm" if WAVELENGTH_HEADING.match(text) or re.search(r"\bnm\b", text) else ""


def turned(path: Path, rows: list[list[str]], column: int, wanted: str | None) -> list[list[str]]:
    """A row for each spectrum. Rows that are not bands, such as labels, become its columns."""
    rows = _first_block(path, [row for row in rows if any(map(str.strip, row))], column)
    cells, bands = cells_of(rows, column), _bands(rows, column)
    if 2 * len(np.unique(bands.numbers)) <= len(bands.numbers):
        raise ValueError(
            f"{path} lists its wavelengths several times, and no heading names their column. Head "
            "it 'wavelength', or give each spectrum a column or a row."
        )
    body, above = [rows[at] for at in bands.columns], rows[: bands.columns[0]]
    others = (at for at in range(max(map(len, rows))) if at != column)
    kept = _measured(path, above, [at for at in others if _is_spectrum(cells_of(body, at))], wanted)
    is_band, columns = set(bands.columns), []
    unit = "" if bands.unit or bands.are_counted else _unit(cells[: len(above)])
    for at, row in enumerate(rows):
        values = [row[place] if place < len(row) else "" for place in kept]
        if at in is_band:
            columns.append([cells[at] + unit, *values])
        elif at > bands.columns[-1] and len(values) == 1:  # Closing remarks.
            break
        elif 2 * sum(map(bool, map(str.strip, values))) > len(values):
            is_names = cells[at] in _BLANK_HEADINGS or WAVELENGTH_HEADING.match(cells[at])
            if is_names and any(map(WAVELENGTH_HEADING.match, values)):
                raise ValueError(f"{path} has several columns of wavelengths. Keep only the first.")
            if not (is_names and any(each[0] == "sample" for each in columns)):
                columns.append(["sample" if is_names else cells[at], *values])
        elif bands.columns[0] < at < bands.columns[-1] and any(values) and cells[at]:
            raise ValueError(f"{path}: the row {cells[at]!r} lies among the bands, and is none.")
    return list(map(list, zip_longest(*columns)))
