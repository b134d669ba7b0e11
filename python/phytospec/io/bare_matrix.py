"""Tables of numbers that name no wavelengths, read as the user describes them."""

from typing import NoReturn

import numpy as np
import pandas as pd

from phytospec.aliases import Floats
from phytospec.io.table import Table
from phytospec.io.text import parse_number
from phytospec.options.tables import SpectraOptions


def _numeric(row: list[str]) -> list[int]:
    return [at for at, cell in enumerate(row) if parse_number(cell.lower().lstrip("+")) is not None]


def _is_data(row: list[str]) -> bool:
    return 2 * len(_numeric(row)) > sum(bool(cell.strip()) for cell in row)


def is_matrix(table: Table) -> bool:
    """Whether it is numbers from its first row on."""
    rows = [row for row in table.sample if any(map(str.strip, row))]
    return all(map(_is_data, rows[:5]))


def refuse_undescribed(table: Table, cause: str) -> NoReturn:
    raise ValueError(
        f"{table.path} {cause}. If it holds spectra, describe it to read_spectra or convert: with "
        "wavelengths, or with header=False (--no-header), spectra_in and label_column."
    )


def _has_bands_in_rows(
    table: Table, shape: tuple[int, ...], options: SpectraOptions, wavelengths: Floats | None
) -> bool:
    if options.spectra_in is not None or wavelengths is None:
        return options.spectra_in == "columns"
    if shape[0] == shape[1]:
        raise ValueError(f"{table.path} is square. Say with spectra_in where its spectra lie.")
    if len(wavelengths) not in shape:
        raise ValueError(
            f"{table.path} has {shape[0]} x {shape[1]} values, for {len(wavelengths)} wavelengths. "
            "If one column holds classes, name it with label_column."
        )
    return len(wavelengths) == shape[0]


def read_matrix(
    table: Table, options: SpectraOptions, wavelengths: Floats | None, has_header: bool
) -> tuple[Floats, pd.DataFrame]:
    """`has_header` says whether a first row of numbers is one. A row of words always is."""
    start = next((at for at, row in enumerate(table.sample) if _is_data(row)), None)
    if start is None:
        raise ValueError(f"{table.path} holds no rows of numbers.")
    above = [row for row in table.sample[:start] if any(map(str.strip, row))]
    if has_header and not above:
        table.find_header(any)
    elif options.header is not False and above and len(above[-1]) == len(table.sample[start]):
        table.header_above(_is_data)
    else:
        table.start_at(start)
    filled = sorted({at for row in table.first_rows for at, cell in enumerate(row) if cell.strip()})
    label = options.label_column and filled[0 if options.label_column == "first" else -1]
    numeric = sorted({at for row in table.first_rows for at in _numeric(row)} - {label})
    meta, values = table.read(numeric)
    if label is not None:
        meta = meta.rename(columns={f"column_{label + 1}": "label"})
    if not _has_bands_in_rows(table, values.shape, options, wavelengths):
        return np.ascontiguousarray(values), meta.reset_index(drop=True)
    names = {"sample": [table.header[at] for at in numeric]} if table.header else {}
    return np.ascontiguousarray(values.T), pd.DataFrame(names, index=range(len(numeric)))
