"""Tables with a wavelength in each row, and a spectrum in each column."""

import re
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from phytospec.io.delimited import Rows
from phytospec.io.headings import WAVELENGTH_HEADING, BandColumns, usual_band_columns
from phytospec.io.table import Table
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


def _bands(rows: Rows, column: int) -> BandColumns:
    """A remark above or below them may start with a number too, such as the count of bands."""
    bands = usual_band_columns(rows.column(column))
    if len(bands.columns) < _CLEAR_RUN:
        return bands
    found = bands.columns

    def is_remark(place: int, neighbour: int) -> bool:
        """It has no value, and stands alone in its row or apart from the rest."""
        row = rows[found[place]]
        is_apart = len(row) == 1 or abs(found[place] - found[neighbour]) > 1
        others = (cell for at, cell in enumerate(row) if at != column)
        return is_apart and not any(_VALUE.match(cell.strip()) for cell in others)

    start, stop = int(is_remark(0, 1)), len(found) - is_remark(-1, -2)
    return BandColumns(found[start:stop], bands.numbers[start:stop], bands.prefix, bands.unit)


def _header(rows: Rows) -> BandColumns | None:
    found = (usual_band_columns([cell.strip() for cell in row]) for row in rows)
    return next((bands for bands in found if bands.are_plausible), None)


def _has_wavelength_header(rows: Rows) -> bool:
    header = _header(rows)
    return header is not None and header.wavelengths is not None


def _is_unnamed_axis(path: Path, bands: BandColumns, above: Rows, column: int) -> bool:
    """Whether a first column without a telling heading lists the wavelengths."""
    if len(bands.columns) < _CLEAR_RUN or bands.wavelengths is None:
        return False
    steps, header = np.diff(bands.numbers), _header(above)
    is_long = len(bands.columns) >= _LONG_RUN
    never_turns = is_long and bool((steps > 0).all() or (steps < 0).all())  # As a spectrum would.
    if header is None:
        # Under a heading of its own, it is a column of sample numbers or of measurements.
        heading = above[-1:].column(column) if above and sum(map(bool, above[-1])) > 1 else []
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


def wavelength_column(table: Table) -> int | None:
    """From a table's first rows. None unless it is the other way round."""
    path, sample = table.path, table.sample
    first = next(at for at in range(table.width) if any(sample.lazy_column(at)))
    headed = set[int]()
    if headings := set(filter(WAVELENGTH_HEADING.match, table.words)):
        top = islice(filter(any, sample), _HEADING_ROWS)
        headed = {at for row in top for at, cell in enumerate(row[:50]) if cell in headings}
    for column in [*sorted(headed - {first})[:3], first]:
        bands = _bands(sample, column)
        if not bands.are_plausible:
            continue
        above = sample[: bands.columns[0]].filled()
        is_named = bool(bands.unit) or any(map(WAVELENGTH_HEADING.match, above.column(column)))
        if is_named and (column == first or not _has_wavelength_header(above)):
            return column
        if column == first and _is_unnamed_axis(path, bands, above, column):
            return column
    return None


def _is_spectrum(body: Rows, column: int) -> bool:
    """Unlike a column of remarks, or one that counts the bands."""
    cells = body.lazy_column(column)
    if (first := next(cells)) in ("0", "1"):
        return any(cell != str(count) for count, cell in enumerate(cells, int(first) + 1))
    return bool(_VALUE.match(first)) or any(map(_VALUE.match, cells))


def _first_block(path: Path, rows: Rows, column: int) -> tuple[Rows, BandColumns]:
    """Some exports repeat their spectra in other units, each time under new headings."""
    bands = _bands(rows, column)
    for before, at in pairwise(bands.columns):
        if at > before + 1 and rows[at][column] == rows[bands.columns[0]][column]:
            title = " ".join(" ".join(rows[before + 1]).split())[:60]
            warn(f"{path} has further blocks, from {title!r} on. Only the first is read.")
            return rows[: before + 1], _bands(rows[: before + 1], column)
    return rows, bands


def _measured(path: Path, above: Rows, kept: list[int], wanted: str | None) -> list[int]:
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


def turned(table: Table, column: int, wanted: str | None) -> Table:
    """A row for each spectrum. Rows that are not bands, such as labels, become its columns."""
    path = table.path
    rows, bands = _first_block(path, table.rows.filled(), column)
    if 2 * len(np.unique(bands.numbers)) <= len(bands.numbers):
        raise ValueError(
            f"{path} lists its wavelengths several times, and no heading names their column. Head "
            "it 'wavelength', or give each spectrum a column or a row."
        )
    body, above = rows.take(bands.columns), rows[: bands.columns[0]]
    spectra = [at for at in range(rows.width) if at != column and _is_spectrum(body, at)]
    kept, cells = _measured(path, above, spectra, wanted), rows.column(column)
    unit = "" if bands.unit or bands.are_counted else _unit(cells[: len(above)])
    headings = {at: cells[at] + unit for at in bands.columns}
    for at in sorted(set(range(len(rows))).difference(headings)):
        row = rows[at]
        values = [row[place] if place < len(row) else "" for place in kept]
        if at > bands.columns[-1] and len(values) == 1:  # Closing remarks.
            break
        if 2 * sum(map(bool, map(str.strip, values))) > len(values):
            is_names = cells[at] in _BLANK_HEADINGS or WAVELENGTH_HEADING.match(cells[at])
            if is_names and any(map(WAVELENGTH_HEADING.match, values)):
                raise ValueError(f"{path} has several columns of wavelengths. Keep only the first.")
            if not (is_names and "sample" in headings.values()):
                headings[at] = "sample" if is_names else cells[at]
        elif bands.columns[0] < at < bands.columns[-1] and any(values) and cells[at]:
            raise ValueError(f"{path}: the row {cells[at]!r} lies among the bands, and is none.")
    places = sorted(headings)
    return table.transposed([headings[at] for at in places], rows.take(places), kept)
