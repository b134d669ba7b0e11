"""Reading spectra from files, folders and lists of them, with a sheet of labels."""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from phytospec.aliases import PathLike
from phytospec.data.cube import given_wavelengths
from phytospec.data.label_sheet import FILE_COLUMNS, join_sheet, read_file_sheet
from phytospec.data.spectra import Spectra, from_frame, join_spectra
from phytospec.data.spectra_sources import (
    EXPORT_SUFFIXES,
    from_file,
    from_spectrometers,
    from_workbook_or_text,
    is_table,
)
from phytospec.diagnostics import merging_warnings
from phytospec.io.column_names import column_key
from phytospec.io.listing import Locator, files_in, folders_in
from phytospec.io.spectra_table import refuse_bandless
from phytospec.io.spectrometers.opening import KINDS_BY_SUFFIX, is_spectrometer_file
from phytospec.io.table import TABLE_SUFFIXES, Table
from phytospec.options.declaring import takes
from phytospec.options.tables import SpectraOptions


def _spectrometer_files(folder: Path) -> list[Path]:
    """At any depth."""
    inner = (path for path in folders_in(folder) if not path.is_symlink())
    return [
        *filter(is_spectrometer_file, files_in(folder)),
        *(p for f in inner for p in _spectrometer_files(f)),
    ]


def spectra_files_in(folder: Path) -> list[Path]:
    suffixes = ".sli", ".spec", *TABLE_SUFFIXES, *EXPORT_SUFFIXES
    return [*_spectrometer_files(folder), *files_in(folder, suffixes)]


def _is_file_name(cell: Any) -> bool:
    return str(cell).lower().endswith(tuple(KINDS_BY_SUFFIX))


def _listed_files(sheet: Table) -> list[Path]:
    """The files of spectra that a sheet names, in its order."""
    rows, locate = read_file_sheet(sheet, _is_file_name), Locator(sheet.path.parent)
    columns = [
        name
        for name in rows
        if column_key(str(name)) in FILE_COLUMNS or any(map(_is_file_name, rows[name].astype(str)))
    ]
    paths = [locate(str(cell)) for name in columns[:1] for cell in rows[name].dropna()]
    if all(path.is_file() for path in paths):
        suffixes = *TABLE_SUFFIXES, *EXPORT_SUFFIXES
        known = (p for p in paths if is_spectrometer_file(p) or p.suffix.lower() in suffixes)
        return list(dict.fromkeys(known))
    return _spectrometer_files(sheet.path.parent)


def _names(spectra: Spectra) -> list[str]:
    """What a sheet may call each spectrum."""
    for column in ("file", "name", "sample", *spectra.meta.columns[:1]):
        if spectra.has(str(column)):
            return list(map(str, spectra.column(str(column))))
    raise ValueError("The spectra have no names that a sheet of labels could be joined to.")


def _in_folder(folder: Path, options: SpectraOptions) -> list[Path]:
    named = [
        Path(p) for p in (options.labels, options.wavelengths) if isinstance(p, str | os.PathLike)
    ]
    aside = {path.resolve() for path in named}
    found = [path for path in spectra_files_in(folder) if not aside or path.resolve() not in aside]
    # Text beside a spectrometer's files is its exports of them, or notes.
    exports = (".txt", *EXPORT_SUFFIXES) if any(map(is_spectrometer_file, found[:1])) else ()
    return [path for path in found if path.suffix.lower() not in exports]


def _read_each(
    sources: Sequence[Path | Table], options: SpectraOptions
) -> tuple[list[Spectra], list[Table]]:
    """The spectra, and the tables that have no bands."""
    given = given_wavelengths(options.wavelengths)
    parts: list[Spectra] = []
    sheets: list[Table] = []
    for are_readings, run in groupby(
        sources, lambda each: isinstance(each, Path) and is_spectrometer_file(each)
    ):
        some: list[Any] = list(run)
        if are_readings:
            parts.append(from_spectrometers(some, options, given))
            continue
        for source in some:
            if isinstance(source, Path) and not is_table(source):
                parts.append(from_file(source, options, given))
                continue
            table = Table(source) if isinstance(source, Path) else source
            found = from_workbook_or_text(table, options, given)
            parts += [] if found is None else [found]
            sheets += [table] if found is None else []
    return parts, sheets


@merging_warnings()
def read_sources(
    sources: Sequence[Path | Table], options: SpectraOptions = SpectraOptions()
) -> Spectra:
    """Without the option `labels`, a table that has no bands is the sheet of labels."""
    files: list[Path | Table] = []
    for source in sources:
        is_folder = isinstance(source, Path) and source.is_dir()
        files += _in_folder(Path(str(source)), options) if is_folder else [source]
    parts, sheets = _read_each(files, options)
    if options.labels is not None and parts:
        sheets = [Table(Path(options.labels))]
    if len(sheets) > 1 and parts:
        names = " or ".join(sheet.path.name for sheet in sheets[:3])
        raise ValueError(f"The sheet of labels could be {names}. Name it with labels.")
    if sheets and not parts:
        parts = _read_each(_listed_files(sheets[0]), options)[0] or refuse_bandless(sheets[0])
    if not parts:
        raise ValueError(f"There are no spectra in {', '.join(map(str, sources))}.")
    spectra = join_spectra(parts)
    if sheets:
        spectra.meta = join_sheet(spectra.meta, _names(spectra), sheets[0])
        spectra.files += (sheets[0].path,)
    return spectra


@takes(SpectraOptions)
def read_spectra(source: PathLike | Iterable[PathLike], options: SpectraOptions) -> Spectra:
    """Read a table, a spectrometer's file, an ENVI library or a MAT file; or a list or a folder.

    A sheet of `labels` that is among the sources, or in the folder, is found by itself. The other
    options are for files that do not say how they are laid out.

    Parameters
    ----------
    source : path or list of paths
        Files or folders. A table may have a spectrum in each row or in each column, or be in long
        form. Its separator, decimal mark and encoding are found by themselves.

    Returns
    -------
    Spectra
        Its `meta` has the columns that are not bands, and its `notes` say what was assumed.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> import phytospec as ps
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "leaves.csv")
    ...     _ = path.write_text("label;550;680\\nhealthy;0,12;0,04\\nrust;0,15;0,11")
    ...     spectra = ps.read_spectra(path)
    >>> spectra
    <Spectra 2 x 2 bands (550-680 nm), with ['label']>
    >>> spectra.values
    array([[0.12, 0.04],
           [0.15, 0.11]])
    """
    paths = [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))
    return read_sources(paths, options)


def as_spectra(source: Any) -> Spectra:
    """Take spectra, their file, a DataFrame with band headings, or an array."""
    if isinstance(source, Spectra):
        return source
    if isinstance(source, str | os.PathLike):
        return read_spectra(source)
    return from_frame(source) if isinstance(source, pd.DataFrame) else Spectra(source)
