"""Tables with a spectrum in each row, and curves with a wavelength in each row."""

from pathlib import Path

import numpy as np
import pandas as pd

from phytospec.aliases import Floats
from phytospec.io.csv_writing import write_csv
from phytospec.io.headings import band_columns, is_spectra_header, wavelength_headings
from phytospec.io.table import Table
from phytospec.io.wavelengths import to_nanometres


def has_bands(table: Table) -> bool:
    """Under a full row of other headings, what looks like wavelengths is a row of measurements."""
    table.find_header(is_spectra_header)
    return bool(table.header) and table.widest_title < sum(map(bool, table.header))


def read_spectra_table(table: Table) -> tuple[Floats, Floats | None, pd.DataFrame]:
    """Return the values, the wavelengths in nm if known, and the other columns."""
    path = table.path
    if not has_bands(table):
        raise ValueError(
            f"{path} has no header row that names bands. Each spectrum is a row, under headings "
            "such as 550, 550.5 nm or band_1, or a column beside one column of wavelengths."
        )
    bands = band_columns(table.header)
    meta, values = table.read(bands.columns)
    kept = ~(values == bands.numbers).all(axis=1)  # The header again, in files joined end to end.
    if not kept.any():
        raise ValueError(f"{path} has a header but no spectra.")
    values = np.ascontiguousarray(values if kept.all() else values[kept])
    return values, bands.wavelengths, meta[kept].reset_index(drop=True)


def write_spectra_table(
    path: Path, values: Floats, wavelengths: Floats | None, meta: pd.DataFrame
) -> None:
    if wavelengths is None:
        headings = [f"band_{band + 1}" for band in range(values.shape[1])]
    else:
        headings = wavelength_headings(wavelengths)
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
