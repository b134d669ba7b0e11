"""Tables of spectra in MAT, HDF5 and NumPy files, with the lists that go with them."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Floats
from phytospec.io.cells import are_whole
from phytospec.io.cubes.conventions import as_text
from phytospec.io.cubes.formats.arrays import cubes_among
from phytospec.io.cubes.variables import (
    ARRAY_SUFFIXES,
    Variable,
    choose,
    list_variables,
    read_whole,
)
from phytospec.io.cubes.wavelength_lists import find_wavelengths
from phytospec.io.guards import reading
from phytospec.io.spectra_table import StoredSpectra
from phytospec.options.tables import SpectraOptions

_MOST_TARGETS = 8  # A matrix with no more columns may be the spectra's targets.


def _matrices(variables: list[Variable]) -> list[Variable]:
    return [
        v for v in variables if len(v.shape) == 2 and min(v.shape) > 1 and v.dtype.kind in "iuf"
    ]


def is_array_of_spectra(path: Path) -> bool:
    if path.suffix.lower() not in ARRAY_SUFFIXES or not path.is_file():
        return False
    variables = list_variables(path)[1]
    return not cubes_among(variables)[0] and bool(_matrices(variables))


def _columns(path: Path, variable: Variable, count: int) -> dict[str, Any]:
    """It gives none unless it has one value, or a few, for each spectrum."""
    name, size = variable.last_name, prod(variable.shape)
    if count not in variable.shape or len(variable.shape) > 2 or size > _MOST_TARGETS * count:
        return {}
    values = read_whole(path, variable)
    if values.dtype.kind not in "biuf":
        texts = [as_text(each).strip() for each in values.ravel()]
        return {name: texts} if len(texts) == count else {}
    if values.dtype.kind == "f" and are_whole(values):
        values = values.astype(np.int64)
    rows = (values.T if len(values) == count else values).reshape(-1, count)
    return {name if len(rows) == 1 else f"{name}_{at}": row for at, row in enumerate(rows, 1)}


def _bands_are_first(
    path: Path, matrix: Variable, bands: int | None, others: list[Variable]
) -> bool:
    if bands is not None and matrix.shape[0] != matrix.shape[1]:
        return bands == matrix.shape[0]
    lengths = {
        max(each.shape) for each in others if each.shape and prod(each.shape) == max(each.shape)
    }
    if bands is None and (matrix.shape[0] in lengths) != (matrix.shape[1] in lengths):
        return matrix.shape[1] in lengths
    raise ValueError(
        f"{path}: the spectra of {matrix.name} {matrix.shape} could be its rows or its columns. "
        "Say which with spectra_in or wavelengths. A cube would need three axes."
    )


def read_array_spectra(path: Path, options: SpectraOptions, given: Floats | None) -> StoredSpectra:
    kind, variables = list_variables(path)
    matrices = _matrices(variables)
    if options.variable is not None:
        matrices = [each for each in matrices if options.variable in (each.name, each.last_name)]
    matrices = [each for each in matrices if min(each.shape) > _MOST_TARGETS] or matrices
    matrix = choose(path, "matrix of spectra", matrices, variables, " Name it with variable.")
    with reading(path, f"{kind} file"):
        found = None if given is not None else find_wavelengths(path, matrix, variables)
        wavelengths, listing = found or (given, None)
        others = [each for each in variables if each is not matrix and each is not listing]
        if options.spectra_in is None:
            count = None if wavelengths is None else len(wavelengths)
            is_turned = _bands_are_first(path, matrix, count, others)
        else:
            is_turned = options.spectra_in == "columns"
        values = read_whole(path, matrix)
        values = np.ascontiguousarray(values.T if is_turned else values)
        meta = {k: v for each in others for k, v in _columns(path, each, len(values)).items()}
    notes = [f"The spectra are the {'columns' if is_turned else 'rows'} of {matrix.name}."]
    notes += [f"The wavelengths are from {listing.name}."] if listing else []
    return StoredSpectra(values, wavelengths, pd.DataFrame(meta, index=range(len(values))), notes)
