"""Each kind of file of spectra, as `Spectra`."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from phytospec import kernels
from phytospec.aliases import Floats
from phytospec.data.bands import describe_bands, require_same_bands
from phytospec.data.spectra import Spectra, join_spectra
from phytospec.diagnostics import first_few
from phytospec.io.cubes.envi_pairs import has_header
from phytospec.io.cubes.formats.envi import is_library, read_header, read_library
from phytospec.io.cubes.variables import ARRAY_SUFFIXES
from phytospec.io.images import IMAGE_SUFFIXES
from phytospec.io.spectra_arrays import read_array_spectra
from phytospec.io.spectra_table import StoredSpectra, read_spectra_table
from phytospec.io.spectrometers.opening import read_spectrometer_file
from phytospec.io.table import TABLE_SUFFIXES, Table
from phytospec.notices import warn
from phytospec.options.tables import SpectraOptions
from phytospec.progress import track

# The text exports of Avantes, Ocean, LI-COR, Bruker and others.
EXPORT_SUFFIXES = (
    ".ttt",
    ".trt",
    ".tat",
    ".jaz",
    ".jazirrad",
    ".transmission",
    ".prn",
    ".dpt",
    ".asc",
)


def is_library_file(path: Path) -> bool:
    """Resonon's mean spectra count as libraries of one."""
    if path.name.lower().endswith((".sli", ".spec.hdr")):
        return True
    if path.suffix.lower() == ".spec":
        return path.is_file() and has_header(path)
    return path.suffix.lower() == ".hdr" and path.is_file() and is_library(read_header(path))


def is_table(path: Path) -> bool:
    """So is a file of any unknown name, unless it is the data of an ENVI header."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES:
        return True
    is_other = suffix in (".hdr", ".sli", *ARRAY_SUFFIXES, *IMAGE_SUFFIXES)
    return not is_other and not (path.is_file() and has_header(path))


def from_spectrometers(paths: list[Path], options: SpectraOptions, given: Floats | None) -> Spectra:
    pairs = [
        (path, each)
        for path in track(paths, "Reading spectra")
        for each in read_spectrometer_file(path, options.column)
    ]
    first = pairs[0][1]
    model = str(paths[0]), len(first.values), first.wavelengths
    for path, each in pairs:
        if not np.array_equal(each.wavelengths, first.wavelengths):
            require_same_bands((str(path), len(each.values), each.wavelengths), model)
        if each.quantity != first.quantity:
            raise ValueError(
                f"{path} holds {each.quantity}, but {paths[0]} holds {first.quantity}. Leave out "
                "those without a white reference."
            )
    if first.quantity in ("counts", "radiance") and options.column is None:
        warn(f"{paths[0]} has no reflectance, so its {first.quantity} are read.")
    rows = [
        kernels.splice(r.values, r.wavelengths, r.joins) if options.splice else r.values
        for _, r in pairs
    ]
    root = os.path.commonpath([path.absolute().parent for path in paths])
    meta = [{"file": p.absolute().relative_to(root).as_posix(), **r.meta} for p, r in pairs]
    wavelengths = first.wavelengths if given is None else given
    spectra = Spectra(np.array(rows), wavelengths, pd.DataFrame(meta), files=paths)
    spectra.notes = first.notes
    spectra.history = ("The steps between detectors were closed.",) * options.splice
    return spectra


def _as_spectra(stored: StoredSpectra, files: list[Path], given: Floats | None) -> Spectra:
    wavelengths = stored.wavelengths if given is None else given
    if given is not None and len(given) != stored.values.shape[1]:
        bands = stored.values.shape[1]
        raise ValueError(f"{files[0]} has {bands} bands, for {len(given)} wavelengths.")
    spectra = Spectra(stored.values, wavelengths, stored.meta, files=files)
    if stored.is_export and not spectra.has("file"):
        spectra.meta["file"] = files[-1].name
    spectra.notes = tuple(stored.notes)
    return spectra


def from_file(path: Path, options: SpectraOptions, given: Floats | None) -> Spectra:
    """An ENVI library, or a file of arrays."""
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise ValueError(f"{path} is an image. Open it as a cube, or extract its spectra.")
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return _as_spectra(read_array_spectra(path, options, given), [path], given)
    values, cube, names = read_library(path)
    meta, is_export = pd.DataFrame({"name": names} if names else {}), not names and len(values) == 1
    stored = StoredSpectra(values, cube.wavelengths, meta, cube.notes, is_export)
    return _as_spectra(stored, list(cube.files), given)


def _chosen_sheets(table: Table, wanted: str | None) -> list[Table]:
    sheets = [each for each in table.sheets if each.sheet.casefold() == str(wanted).casefold()]
    if wanted is not None and not sheets:
        names = ", ".join(each.sheet for each in table.sheets) or "none"
        raise ValueError(f"{table.path} has no sheet called {wanted!r}. Its sheets are: {names}.")
    return table.sheets if wanted is None else sheets


def from_workbook_or_text(
    table: Table, options: SpectraOptions, given: Floats | None
) -> Spectra | None:
    """None if it has no bands. Every sheet that has the first one's bands is read."""
    parts: dict[str, Spectra] = {}
    others = []
    for sheet in _chosen_sheets(table, options.sheet):
        if (stored := read_spectra_table(sheet, options, given)) is None:
            continue
        part = _as_spectra(stored, [table.path], given)
        try:
            if (first := next(iter(parts.values()), None)) is not None:
                require_same_bands(*((sheet.sheet, p.bands, p.wavelengths) for p in (part, first)))
            parts[sheet.sheet] = part
        except ValueError:
            others.append(f"{sheet.sheet} with {describe_bands(part.bands, part.wavelengths)}")
    if others:
        warn(
            f"{table.path} has sheets of other bands, which are left out: {first_few(others)}. To "
            "read one, give read_spectra or convert its name as sheet."
        )
    if len(parts) > 1:
        for name, part in parts.items():
            part.meta["sheet" if not part.has("sheet") else "sheet_name"] = name
            part.notes = (f"The sheets {', '.join(parts)} are joined.", *part.notes)
    return join_spectra(list(parts.values())) if parts else None
