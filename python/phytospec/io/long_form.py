"""Tables in long form, with a row for each spectrum and wavelength."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Indices
from phytospec.io.cells import cells_of_series, tidy_cell, to_column, unified
from phytospec.io.column_names import find_column, is_identifier
from phytospec.io.headings import WAVELENGTH_HEADING, BandColumns, usual_band_columns
from phytospec.io.table import Table
from phytospec.notices import warn

_VALUE_NAMES = (
    r"refl(ectance)?|rfr|rho",
    r"refl.*raw|raw.*refl.*",
    r".*refl.*",
    r"values?|(absorb|transmitt|radi|irradi)ance.*|intensity|counts?|dn",
)
_MOST_COLUMNS, _CLEAR_RUN = 200, 8
# What melt and pivot_longer call the column of former headings.
_MELTED = "variable", "name", "key"


def _names_bands(name: str) -> bool:
    return bool(WAVELENGTH_HEADING.match(name)) and not re.search(r"\d{2}|_\d", name)


def _could_head_bands(name: str) -> bool:
    return _names_bands(name) or name in _MELTED


def _repeats(cells: list[str]) -> bool:
    """Whether they are wavelengths that come again for each spectrum."""
    distinct = list(dict.fromkeys(filter(None, cells)))
    bands = usual_band_columns(distinct)
    if len(bands.columns) < max(2, len(distinct) - 2):
        return False
    if not replace(bands, numbers=np.unique(bands.numbers)).are_plausible:
        return False
    steps = np.diff(bands.numbers) * np.sign(np.median(np.diff(bands.numbers)))
    starts_again = len(steps) > _CLEAR_RUN and steps.min() < -0.9 * np.ptp(bands.numbers)
    return bool(sum(map(bool, cells)) >= 1.5 * len(distinct) or starts_again)


def _is_id_wavelength_value(table: Table) -> bool:
    if 3 not in table.sample.cells.widths():
        return False
    rows = table.first_rows[:_CLEAR_RUN]
    if any(len(row) != 3 for row in rows) or len(set(rows.column(0))) != 1:
        return False
    bands = usual_band_columns(rows.column(1))
    is_run = len(bands.columns) == _CLEAR_RUN and bands.are_plausible
    return is_run and bool(bands.numbers.min() > 100)


def _has_one_id(table: Table, column: int) -> bool:
    """Such a number would pass for a flat spectrum."""
    named = [at for at, name in enumerate(table.header) if at != column and is_identifier(name)]
    ids = [set(table.first_rows.column(at)) for at in named]
    return any(len(each) == 1 and any(each) for each in ids) and len(table.first_rows) > 2


def long_column(table: Table) -> int | None:
    """The column of wavelengths, if the table is in long form. That settles its header."""
    if table.width > _MOST_COLUMNS:
        return None
    table.start_at(0)
    if any(map(_could_head_bands, filter(None, map(tidy_cell, table.words)))):
        table.find_header(lambda row: sum(map(bool, row)) > 1 and any(map(_could_head_bands, row)))
    if not table.header:
        return 1 if _is_id_wavelength_value(table) else None
    if usual_band_columns(table.header).are_plausible or len(table.first_rows) < 2:
        return None
    for at, name in enumerate(table.header):
        if _could_head_bands(name) and usual_band_columns(table.first_rows[:3].column(at)).columns:
            cells = [cell for cell in table.rows.column(at) if cell != name]
            if _repeats(cells) or (_names_bands(name) and _has_one_id(table, at)):
                return at
    return None


def _is_value_name(name: str) -> bool:
    return re.fullmatch("|".join(_VALUE_NAMES), name, re.IGNORECASE) is not None


def _value_column(table: Table, names: list[str], wanted: str | None) -> str:
    if wanted is not None:
        if (found := find_column(names, wanted)) is None:
            raise ValueError(f"{table.path} has no column of values called {wanted!r}.")
        return str(found)
    named = [n for each in _VALUE_NAMES for n in names if re.fullmatch(each, n, re.IGNORECASE)]
    if not named and len(names) != 1:
        raise ValueError(
            f"{table.path} is in long form, and its values could be in any of "
            f"{', '.join(names) or 'no column'}. Name one with column."
        )
    if len(set(named)) > 1:
        warn(f"{table.path}: the values are those of {named[0]}. Choose others with column.")
    return (named or names)[0]


def _sorted_out(rows: pd.DataFrame, band: Indices, count: int) -> tuple[list[str], list[str]]:
    """The columns that describe each of `count` spectra, and those that could hold their values."""
    meta, values, are_shared = [], [], np.bincount(band).max() > 1
    for name in map(str, rows.columns):
        cells, distinct = rows[name], rows[name].nunique()
        is_of_band = distinct > 1 and are_shared and cells.groupby(band).nunique().max() == 1
        is_row_number = name == "column_1" and distinct == len(rows)
        is_number = cells.dtype.kind in "iuf"
        if _is_value_name(name) and (is_number or distinct > count):
            values.append(name)
        elif distinct <= (count if is_number else 2 * count) and not is_of_band:
            meta.append(name)
        elif is_number and not is_row_number:
            values.append(name)
    return meta, values


def _owners(meta: pd.DataFrame, band: Indices) -> Indices:
    """Each row's spectrum. Where no column tells scans apart, their order does."""
    codes = {name: pd.factorize(meta[name]) for name in meta.columns}
    keys = {
        name: np.append(pd.factorize(unified(pd.Series(cells, name=name)))[0], -1)[at]
        for name, (at, cells) in codes.items()
    }

    def by(names: list[str]) -> tuple[Indices, Indices]:
        """The rows' groups, and how often each row's band has come in its group before."""
        rows = pd.Series(band).groupby([0 * band, *(keys[name] for name in names)], sort=False)
        group = np.asarray(rows.ngroup(), np.intp)
        return group, np.asarray(pd.Series(band).groupby([group, band]).cumcount(), np.intp)

    names = list(keys)
    group, turn = by(names)
    # A slip in one cell must not part a spectrum that the other columns name well enough.
    for name in names[::-1] if (group.max() + 1) > np.bincount(band).max() > 1 else ():
        fewer = [other for other in names if other != name]
        if not (found := by(fewer))[1].any():
            names, (group, turn) = fewer, found
    return pd.factorize(group * len(band) + turn)[0]


def _below_units(rows: pd.DataFrame) -> pd.DataFrame:
    """A row of units has kept every column as text."""
    rows = rows.iloc[1:]
    texts = (name for name in rows if rows[name].dtype.kind not in "iuf")
    return rows.assign(
        **{str(name): to_column(cells_of_series(rows[name]), False, str(name)) for name in texts}
    )


def _values(table: Table, column: "pd.Series[Any]") -> Floats:
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64)
    return table.numbers(cells_of_series(column), column.index.tolist(), str(column.name))


def read_long(
    table: Table, column: int, wanted: str | None
) -> tuple[Floats, BandColumns, pd.DataFrame]:
    """Spectra come in the order of their first rows."""
    rows = table.read([])[0]
    axis = table.header[column] if table.header else f"column_{column + 1}"
    rows = rows[rows[axis].notna()]
    rows = rows if re.search("[0-9]", str(rows[axis].iloc[0])) else _below_units(rows)
    band, headings = pd.factorize(rows.pop(axis))
    bands = usual_band_columns(list(map(str, headings)))
    if len(bands.columns) < len(headings):
        odd = headings.delete(bands.columns)[0]
        raise ValueError(f"{table.path}: {odd!r} in the column {axis} is no wavelength.")
    restarts = np.count_nonzero(np.diff(bands.numbers[band]) < -0.9 * np.ptp(bands.numbers))
    meta, candidates = _sorted_out(rows, band, int(max(np.bincount(band).max(), 1 + restarts)))
    chosen, owner = _value_column(table, candidates, wanted), _owners(rows[meta], band)
    if (owner.max() + 1) * len(headings) > 1.9 * len(rows):
        raise ValueError(
            f"{table.path} is in long form, but its spectra do not share their wavelengths."
        )
    order = np.argsort(bands.numbers)
    values = np.full((owner.max() + 1, len(headings)), np.nan)
    values[owner, order.argsort()[band]] = _values(table, rows[chosen])
    unit = "cm-1" if re.search(r"wave.?number|cm", axis, re.IGNORECASE) else bands.unit
    firsts = rows[meta].groupby(owner).first().reset_index(drop=True)
    return values, replace(bands, numbers=bands.numbers[order], unit=unit), firsts
