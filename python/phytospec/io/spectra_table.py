"""Tables of spectra in any layout, and curves with a wavelength in each row."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Indices
from phytospec.io.bare_matrix import is_matrix, read_matrix, refuse_undescribed
from phytospec.io.csv_writing import csv_header, write_csv
from phytospec.io.headings import BandColumns, band_columns, wavelength_headings
from phytospec.io.long_form import long_column, read_long
from phytospec.io.table import Table
from phytospec.io.transposed import turned, wavelength_column
from phytospec.io.wavelengths import to_nanometres
from phytospec.notices import warn
from phytospec.options.tables import SpectraOptions


class StoredSpectra(NamedTuple):
    values: Floats
    wavelengths: Floats | None  # nm
    meta: pd.DataFrame
    notes: list[str]  # What was assumed in reading them.
    is_export: bool = False  # Of an instrument's single spectrum, which its file names.


def _band_headings(table: Table) -> BandColumns | None:
    """Under a full row of other headings, what looks like wavelengths is a row of measurements."""
    bands_of = cache(lambda names: band_columns(list(names)))
    table.find_header(lambda names: bands_of(tuple(names)).are_plausible)
    if table.widest_title >= len(set(filter(None, table.header))):
        return None
    return bands_of(tuple(table.header))


def has_bands(table: Table) -> bool:
    return (
        long_column(table) is not None
        or wavelength_column(table) is not None
        or _band_headings(table) is not None
    )


def _require_true_header(table: Table, bands: BandColumns, values: Floats) -> None:
    """A first row of values can pass for wavelengths, and spectra in columns for many in rows."""
    with np.errstate(all="ignore"):
        if not bands.prefix and not bands.unit and not bands.are_counted and len(values) > 1:
            near = np.abs(values[:2] / bands.numbers - 1) < 0.15
            if np.count_nonzero(near) / near.size > 0.7:
                refuse_undescribed(table, "has no header: its first row is like the others")
        is_tall = len(values) >= max(30, 3 * values.shape[1]) and bands.prefix in ("", "v", "x")
        if bands.are_counted and is_tall and len(bands.columns) == len(table.header):
            is_smooth = np.abs(np.diff(values, axis=0)).mean(axis=0) < 0.15 * values.std(axis=0)
            if is_smooth.all():
                refuse_undescribed(table, "has no wavelengths, and its columns look like spectra")


def _order(table: Table, bands: BandColumns) -> Indices | slice:
    """Sorting as text puts 1000 before 400."""
    headings = [table.header[at] for at in bands.columns]
    is_as_text = not bands.are_counted and sorted(headings) == headings
    return bands.numbers.argsort(kind="stable") if is_as_text else slice(None)


def _read_wide(
    table: Table, bands: BandColumns, options: SpectraOptions
) -> tuple[Floats, BandColumns, pd.DataFrame]:
    meta, values = table.read(bands.columns)
    if (values[:, 0] == bands.numbers[0]).any():  # The header again, in files joined end to end.
        kept = ~(values == bands.numbers).all(axis=1)
        values, meta = values[kept], meta[kept]
    if not len(values):
        raise ValueError(f"{table.path} has a header but no spectra.")
    if not (table.is_turned or options.header or options.spectra_in):
        _require_true_header(table, bands, values)
    if (bands.numbers[1:] < bands.numbers[:-1]).any():
        order = _order(table, bands)
        values, bands = values[:, order], replace(bands, numbers=bands.numbers[order])
    return np.ascontiguousarray(values), bands, meta


def _wavelengths(path: Path, bands: BandColumns, unit: str | None) -> tuple[Floats | None, str]:
    bands = replace(bands, unit=unit) if unit else bands
    if bands.are_counted:
        return None, "The headings only count the bands."
    if not bands.are_wavenumbers:
        return bands.wavelengths, "Wavelengths below 100 are in µm, and others in nm."
    if "cm" not in bands.unit:
        warn(
            f"{path} has bands from {bands.numbers.min():g} to {bands.numbers.max():g} in even "
            "steps, which are taken for wavenumbers in cm-1, and turned into nm. If they are nm, "
            "head them as 550 nm, or give read_spectra or convert the unit nm."
        )
    return bands.wavelengths, "Wavenumbers are turned into nm."


def read_spectra_table(
    table: Table, options: SpectraOptions, given: Floats | None
) -> StoredSpectra | None:
    """None if it names no bands, as a sheet of labels does not. `given` are the wavelengths."""
    is_bare = options.header is False or options.label_column
    if not is_bare and (column := long_column(table)) is not None:
        values, bands, meta = read_long(table, column, options.column)
        wavelengths, note = _wavelengths(table.path, bands, options.unit)
        notes = [*table.describe(), "It is in long form.", note]
        return StoredSpectra(values, wavelengths, meta, notes, len(values) == 1)
    column = None if is_bare or options.spectra_in == "rows" else wavelength_column(table)
    if column is not None:
        table = turned(table, column, options.column)
    headed = None if is_bare else _band_headings(table)
    if (
        headed
        and (given is None or len(given) == len(headed.columns))
        and (table.is_turned or options.spectra_in != "columns")
    ):
        values, bands, meta = _read_wide(table, headed, options)
        wavelengths, note = _wavelengths(table.path, bands, options.unit)
        is_export = table.is_turned and len(values) == 1
        return StoredSpectra(values, wavelengths, meta, [*table.describe(), note], is_export)
    if is_bare or options.spectra_in or (given is not None and (headed or is_matrix(table))):
        is_counted = headed is not None and headed.are_counted
        values, meta = read_matrix(table, options, given, bool(options.header) or is_counted)
        return StoredSpectra(values, None, meta, table.describe(), len(values) == 1)
    return None


def refuse_bandless(table: Table) -> NoReturn:
    if is_matrix(table):
        refuse_undescribed(table, "has no header row that names bands")
    raise ValueError(
        f"{table.path} has no header row that names bands. Each spectrum is a row, under headings "
        "such as 550, 550.5 nm or band_1, or a column beside one headed wavelength."
    )


def _headings(bands: int, wavelengths: Floats | None) -> list[str]:
    if wavelengths is None:
        return [f"band_{band + 1}" for band in range(bands)]
    return wavelength_headings(wavelengths)


def header_line(bands: int, wavelengths: Floats | None, meta: pd.DataFrame) -> str:
    """As `write_spectra_table` writes it."""
    return csv_header([*meta.columns, *_headings(bands, wavelengths)])


def write_spectra_table(
    path: Path, values: Floats, wavelengths: Floats | None, meta: pd.DataFrame
) -> None:
    headings = _headings(values.shape[1], wavelengths)
    write_csv(path, meta, pd.DataFrame(values, columns=headings, copy=False))


def read_curve(path: Path) -> tuple[Floats, Floats]:
    """Return the wavelengths (nm, ascending) and values of a file with those two columns."""
    meta, _ = Table(path).read([])
    text = meta.astype(str).apply(lambda column: column.str.replace(",", "."))
    rows = text.apply(pd.to_numeric, errors="coerce").dropna().to_numpy(np.float64)
    if rows.shape[0] < 2 or rows.shape[1] != 2:
        raise ValueError(f"{path} must have two columns of numbers: wavelength and reflectance.")
    rows = rows[rows[:, 0].argsort()]
    return to_nanometres(rows[:, 0]), rows[:, 1]
