"""Telling apart the things that a user may give as data: tables, studies, cubes and folders."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from phytospec.data.capture import PLACE_COLUMNS, Capture
from phytospec.data.cube import Cube, given_wavelengths, open_file
from phytospec.data.drawn import SUFFIX
from phytospec.data.drawn_links import link_drawn
from phytospec.data.spectra import Spectra, join_spectra
from phytospec.data.spectra_files import as_spectra, read_sources, spectra_files_in
from phytospec.data.spectra_sources import EXPORT_SUFFIXES, is_library_file, is_table
from phytospec.data.study import Study, read_study
from phytospec.io.atomic import ProtectedFiles
from phytospec.io.column_names import column_key
from phytospec.io.cubes.capture_folder import Scene, scenes_in
from phytospec.io.headings import band_columns, is_spectra_header
from phytospec.io.listing import folders_in
from phytospec.io.long_form import long_column
from phytospec.io.spectra_arrays import is_array_of_spectra
from phytospec.io.spectra_table import has_bands
from phytospec.io.spectrometers.opening import is_spectrometer_file
from phytospec.io.table import TABLE_SUFFIXES, Table
from phytospec.io.text import is_text
from phytospec.options.cubes import CubeOptions
from phytospec.options.tables import SpectraOptions

_MOST_NUMBERED_COLUMNS = 4  # A study's own columns, such as R1 and R2, that look like bands.


def as_list(data: Any) -> list[Any]:
    """Several sources, or one that is not itself a list of them."""
    sources = (str, os.PathLike, Cube, Study, Spectra)
    is_list = isinstance(data, list | tuple) and all(
        isinstance(item, sources) or getattr(item, "ndim", 0) == 3 for item in data
    )
    return list(data) if is_list else [data]


def _scenes(folder: Path) -> list[Scene]:
    """Its own or, if it has none, those of the folders in it."""
    inner = (path for path in folders_in(folder) if path.suffix != SUFFIX)
    return scenes_in(folder) or [each for path in inner for each in scenes_in(path)]


def _holds_spectra(folder: Path) -> bool:
    """Pictures may lie beside spectra, and sheets or notes beside cubes."""
    files = spectra_files_in(folder)
    headers = (each.path for each in scenes_in(folder) if each.path.suffix.lower() == ".hdr")
    if not files or not all(map(is_library_file, headers)):
        return False
    if files[0].suffix.lower() not in (*TABLE_SUFFIXES, *EXPORT_SUFFIXES) or not _scenes(folder):
        return True
    texts = (p for p in files if "wavelength" not in p.stem and p.stat().st_size and is_table(p))
    return any(has_bands(sheet) for path in texts for sheet in Table(path).sheets)


def spectra_source(source: Any) -> Any:
    """None for a cube, a study or a folder of cubes. A table is opened, to be decoded once."""
    if not isinstance(source, str | os.PathLike):
        return (
            None if isinstance(source, Cube | Study) or getattr(source, "ndim", 0) == 3 else source
        )
    path = Path(source)
    if path.is_dir():
        return path if _holds_spectra(path) else None
    if is_spectrometer_file(path) or is_library_file(path) or is_array_of_spectra(path):
        return path
    if path.suffix.lower() not in TABLE_SUFFIXES and not (is_table(path) and is_text(path)):
        return None
    table = Table(path)
    return None if any(map(_is_study, table.sheets)) else table


def read_unless_cubes(
    sources: list[Any], labels: Any = None, wavelengths: Any = None
) -> Spectra | None:
    """`labels` may be a sheet that names files of spectra."""
    found = [each for each in map(spectra_source, sources) if each is not None]
    if 0 < len(found) < len(sources):
        raise ValueError("The data are partly cubes and partly tables of spectra. Give one kind.")
    if not found:
        return None
    are_files = all(isinstance(each, Path | Table) for each in found)
    is_sheet = isinstance(labels, str | os.PathLike) and str(labels).lower().endswith(
        TABLE_SUFFIXES
    )
    if labels is not None and not (are_files and is_sheet):
        raise ValueError("labels applies to cubes, but the data are a table of spectra.")
    if are_files:
        return read_sources(found, SpectraOptions(labels, wavelengths=wavelengths))
    spectra = join_spectra(
        [read_sources([each]) if isinstance(each, Table) else as_spectra(each) for each in found]
    )
    if wavelengths is None:
        return spectra
    given = given_wavelengths(wavelengths)
    return Spectra(spectra.values, given, spectra.meta, files=spectra.files)


def _is_study(table: Table) -> bool:
    named = {"cube", "image"}
    if named.isdisjoint(word.strip().casefold() for word in table.words):
        return False
    table.find_header(lambda row: is_spectra_header(row) or bool(named & {*map(column_key, row)}))
    names = set(map(column_key, table.header))
    if not names & named or long_column(table) is not None:
        return False
    table.find_header(lambda row: set(map(column_key, row)) == names)
    bands = len(band_columns(table.header).columns) if is_spectra_header(table.header) else 0
    if "cube" not in names:
        return not bands
    # Extracted spectra have a `cube` column too.
    return bands <= _MOST_NUMBERED_COLUMNS and not names.issuperset(PLACE_COLUMNS)


def _captures_in(folder: Path, options: CubeOptions) -> list[Capture]:
    given = [options.white, options.dark]
    references = ProtectedFiles(
        open_file(path).files[0] for path in given if isinstance(path, str | os.PathLike)
    )
    scenes = [each for each in _scenes(folder) if not references.holds(each.path)]
    if not scenes:
        raise ValueError(f"There is no cube in the folder {folder}.")
    cubes = [(each.path.relative_to(folder).as_posix(), each.path) for each in scenes]
    drawings = link_drawn(folder / f"cubes{SUFFIX}", cubes, may_borrow=False)
    return [
        Capture(each.path, os.fspath(each.path), scene=each, drawn=drawn)
        for each, drawn in zip(scenes, drawings, strict=True)
    ]


def as_study(sources: Iterable[Any], options: CubeOptions) -> Study:
    """Gather cubes, folders of cubes and studies. `options` fill in the optional columns."""
    captures: list[Capture] = []
    sheets: list[Path] = []
    for source in sources:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        if path and path.is_dir():
            captures += _captures_in(path, options)
        elif isinstance(source, Study) or (path and path.suffix.lower() in TABLE_SUFFIXES):
            study = source if isinstance(source, Study) else read_study(source)
            captures += study.captures
            sheets += study.sheets
        else:
            captures.append(Capture.of(source))
    return Study(captures, sheets).with_defaults(options)
