"""Telling apart the things that a user may give as data: tables, studies, cubes and folders."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from phytospec.data.capture import PLACE_COLUMNS, Capture
from phytospec.data.cube import Cube
from phytospec.data.spectra import Spectra, as_spectra
from phytospec.data.study import Study, read_study
from phytospec.io.envi import read_envi
from phytospec.io.headings import band_columns, is_spectra_header
from phytospec.io.table import TABLE_SUFFIXES, Table, column_key

_MOST_NUMBERED_COLUMNS = 4  # A study's own columns, such as R1 and R2, that look like bands.


def as_list(data: Any) -> list[Any]:
    """Several sources, or one that is not itself a list of them."""
    sources = (str, os.PathLike, Cube, Study, Spectra)
    is_list = isinstance(data, list | tuple) and all(isinstance(item, sources) for item in data)
    return list(data) if is_list else [data]


def read_unless_cubes(source: Any) -> Spectra | None:
    """The spectra of `source`. None if it is a cube, a study or a folder of cubes."""
    if not isinstance(source, str | os.PathLike):
        is_cubes = isinstance(source, Cube | Study) or getattr(source, "ndim", 0) == 3
        return None if is_cubes else as_spectra(source)
    path = Path(source)
    if path.is_dir():
        return None if _headers_in(path) else as_spectra(path)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return None
    table = Table(path)
    return None if _is_study(table) else as_spectra(table)


def _is_study(table: Table) -> bool:
    named = {"cube", "image"}
    table.find_header(lambda row: is_spectra_header(row) or bool(named & {*map(column_key, row)}))
    names = set(map(column_key, table.header))
    if not names & named:
        return False
    bands = len(band_columns(table.header).columns) if is_spectra_header(table.header) else 0
    if "cube" not in names:
        return not bands
    # Extracted spectra have a `cube` column too.
    return bands <= _MOST_NUMBERED_COLUMNS and not names.issuperset(PLACE_COLUMNS)


def _headers_in(folder: Path) -> list[Path]:
    found = (path for path in folder.iterdir() if path.suffix.lower() == ".hdr")
    return sorted(path for path in found if not path.name.startswith("."))


def _cubes_in(folder: Path, options: dict[str, Any]) -> list[Path]:
    given = [options.get("white"), options.get("dark")]
    references = [
        read_envi(Path(path)).header for path in given if isinstance(path, str | os.PathLike)
    ]
    cubes = [path for path in _headers_in(folder) if not any(map(path.samefile, references))]
    if not cubes:
        raise ValueError(f"There is no ENVI cube in the folder {folder}.")
    return cubes


def as_study(sources: Iterable[Any], **options: Any) -> Study:
    """Gather cubes, folders of cubes and studies. `options` fill in the optional columns."""
    captures: list[Capture] = []
    sheets: list[Path] = []
    for source in sources:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        if path and path.is_dir():
            captures += map(Capture.of, _cubes_in(path, options))
        elif isinstance(source, Study) or (path and path.suffix.lower() in TABLE_SUFFIXES):
            study = source if isinstance(source, Study) else read_study(source)
            captures += study.captures
            sheets += study.sheets
        else:
            captures.append(Capture.of(source))
    return Study(captures, sheets).with_defaults(**options)
