"""Reading spectra from tables, spectral libraries and spectrometers' files."""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phytospec import kernels
from phytospec.aliases import PathLike
from phytospec.data.bands import require_same_bands
from phytospec.data.label_sheet import FILE_COLUMNS, join_sheet, read_file_sheet
from phytospec.data.spectra import Spectra, from_frame, join_spectra
from phytospec.io.cubes.formats.envi import is_library, read_header, read_library
from phytospec.io.listing import Locator, files_in, folders_in
from phytospec.io.spectra_table import has_bands, read_spectra_table
from phytospec.io.spectrometers.opening import is_spectrometer_file, read_spectrometer_file
from phytospec.io.table import TABLE_SUFFIXES, Table, column_key
from phytospec.notices import warn
from phytospec.progress import track


def is_library_file(path: Path) -> bool:
    if path.suffix.lower() == ".hdr":
        return path.is_file() and is_library(read_header(path))
    return path.suffix.lower() == ".sli"


def _spectrometer_files(folder: Path) -> list[Path]:
    """At any depth."""
    inner = (path for path in folders_in(folder) if not path.is_symlink())
    return [
        *filter(is_spectrometer_file, files_in(folder)),
        *(p for f in inner for p in _spectrometer_files(f)),
    ]


def spectra_files_in(folder: Path) -> list[Path]:
    return [*_spectrometer_files(folder), *files_in(folder, (".sli", *TABLE_SUFFIXES))]


def _from_spectrometers(paths: list[Path], splice: bool) -> Spectra:
    readings = [read_spectrometer_file(path) for path in track(paths, "Reading spectra")]
    first, model = readings[0], (str(paths[0]), len(readings[0].values), readings[0].wavelengths)
    for path, each in zip(paths, readings, strict=True):
        if not np.array_equal(each.wavelengths, first.wavelengths):
            require_same_bands((str(path), len(each.values), each.wavelengths), model)
        if each.quantity != first.quantity:
            raise ValueError(
                f"{path} holds {each.quantity}, but {paths[0]} holds {first.quantity}. Leave out "
                "those without a white reference."
            )
    if first.quantity != "reflectance":
        warn(f"{paths[0]} has no reflectance, so its {first.quantity} are read.")
    rows = [
        kernels.splice(r.values, r.wavelengths, r.joins) if splice else r.values for r in readings
    ]
    root = os.path.commonpath([path.absolute().parent for path in paths])
    names = [path.absolute().relative_to(root).as_posix() for path in paths]
    return Spectra(np.array(rows), first.wavelengths, {"file": names}, files=paths)


def _from_library(path: Path) -> Spectra:
    values, stored, names = read_library(path)
    return Spectra(
        values, stored.wavelengths, {"name": names} if names else None, files=stored.files
    )


def from_table(table: Table) -> Spectra:
    spectra = Spectra(*read_spectra_table(table), files=[table.path])
    if table.is_turned and len(spectra) == 1 and not spectra.has("file"):
        spectra.meta["file"] = table.path.name  # An instrument's export of one spectrum.
    return spectra


def _is_file_name(cell: Any) -> bool:
    return str(cell).lower().endswith((".asd", ".sig", ".sed"))


def _listed_files(sheet: Table) -> list[Path]:
    """The spectrometer files that a sheet names, in its order."""
    rows, locate = read_file_sheet(sheet, _is_file_name), Locator(sheet.path.parent)
    columns = [
        name
        for name in rows
        if column_key(str(name)) in FILE_COLUMNS or any(map(_is_file_name, rows[name].astype(str)))
    ]
    paths = [locate(str(cell)) for name in columns[:1] for cell in rows[name].dropna()]
    if all(path.is_file() for path in paths):
        return list(dict.fromkeys(filter(is_spectrometer_file, paths)))
    return _spectrometer_files(sheet.path.parent)


def _names(spectra: Spectra) -> list[str]:
    """What a sheet may call each spectrum."""
    for column in ("file", "name", "sample", *spectra.meta.columns[:1]):
        if spectra.has(str(column)):
            return list(map(str, spectra.column(str(column))))
    raise ValueError("The spectra have no names that a sheet of labels could be joined to.")


def _in_folder(folder: Path, labels: PathLike | None) -> list[Path]:
    found = [path for path in spectra_files_in(folder) if not (labels and path.samefile(labels))]
    # Text beside a spectrometer's files is its exports of them, or notes.
    has_readings = any(map(is_spectrometer_file, found[:1]))
    return [path for path in found if not (has_readings and path.suffix.lower() == ".txt")]


def _sorted_out(sources: list[Path | Table]) -> tuple[list[Path | Table], list[Table]]:
    """Those with spectra, and the tables that have no bands."""
    given: list[Path | Table] = []
    sheets: list[Table] = []
    for source in sources:
        if isinstance(source, Path) and (is_spectrometer_file(source) or is_library_file(source)):
            given.append(source)
            continue
        table = (Table(source) if isinstance(source, Path) else source).with_spectra_in_rows()
        (given if has_bands(table) else sheets).append(table)
    return given, sheets


def read_sources(
    sources: Sequence[Path | Table], labels: PathLike | None = None, splice: bool = False
) -> Spectra:
    """Without `labels`, a table that has no bands is the sheet of labels."""
    files: list[Path | Table] = []
    for source in sources:
        files += (
            _in_folder(source, labels) if isinstance(source, Path) and source.is_dir() else [source]
        )
    given, sheets = _sorted_out(files)
    if labels is not None and given:
        sheets = [Table(Path(labels))]
    if len(sheets) > 1 and given:
        names = " or ".join(sheet.path.name for sheet in sheets[:3])
        raise ValueError(f"The sheet of labels could be {names}. Name it with labels.")
    if sheets and not given:  # If it lists no files, reading it as spectra says what it lacks.
        given = list(_listed_files(sheets[0])) or [sheets[0]]
    if not given:
        raise ValueError(f"There are no spectra in {', '.join(map(str, sources))}.")
    parts = []
    for are_readings, run in groupby(
        given, lambda each: isinstance(each, Path) and is_spectrometer_file(each)
    ):
        some: list[Any] = list(run)
        if are_readings:
            parts.append(_from_spectrometers(some, splice))
        else:
            parts += [
                from_table(each) if isinstance(each, Table) else _from_library(each)
                for each in some
            ]
    spectra = join_spectra(parts)
    if sheets:
        spectra.meta = join_sheet(spectra.meta, _names(spectra), sheets[0])
        spectra.files += (sheets[0].path,)
    return spectra


def read_spectra(
    source: PathLike | Iterable[PathLike], labels: PathLike | None = None, *, splice: bool = False
) -> Spectra:
    """Read a table, an ENVI library, an ASD, SVC or Spectral Evolution file, a list or a folder.

    `labels` is a sheet with a column that names the files. One that is among the sources, or in the
    folder, is found by itself. `splice` closes the steps between each file's detectors.
    """
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))
    return read_sources(paths, labels, splice)


def as_spectra(source: Any) -> Spectra:
    """Take spectra, their file, a DataFrame with band headings, or an array."""
    if isinstance(source, Spectra):
        return source
    if isinstance(source, str | os.PathLike):
        return read_spectra(source)
    return from_frame(source) if isinstance(source, pd.DataFrame) else Spectra(source)
