"""ENVI files: a text header beside a file of raw numbers."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np

from phytospec.aliases import Floats, Window
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.cubes.envi_header import Header
from phytospec.io.cubes.envi_pairs import data_file_of, header_of
from phytospec.io.cubes.raw import RawFile
from phytospec.io.cubes.registry import CubeFormat
from phytospec.io.cubes.stored import StoredCube, one_or_each
from phytospec.io.geography import from_map_info
from phytospec.io.guards import check_cube
from phytospec.io.listing import files_in
from phytospec.io.text import read_text
from phytospec.io.wavelengths import are_band_numbers, are_micrometres, in_names, to_nanometres
from phytospec.notices import warn

TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_EXPOSURES = "tint", "tint1", "shutter", "integration time", "exposure time", "exposure"


def read_header(path: Path) -> Header:
    """Given the header or its data file."""
    if not path.is_file():
        raise FileNotFoundError(f"{path}: there is no such file.")
    return Header(path if path.suffix.lower() == ".hdr" else header_of(path))


def is_library(header: Header) -> bool:
    return "library" in header.text("file type", "").casefold()


def note_bands(header: Header, cube: StoredCube, bands: int) -> None:
    """Fill in the wavelengths, the widths and the bad bands."""
    values = header.band_values("wavelength", bands)
    unit = header.text("wavelength units", "").lower()
    with suppress(ValueError):  # A faulty list of these does not spoil the cube.
        good = header.band_values("bbl", bands)
        cube.bad_bands = () if good is None else tuple(np.flatnonzero(good == 0).tolist())
    cube.name_bands(names := header.names("band names"))
    if values is None:
        cube.wavelengths = in_names(names) if len(names) == bands else None
        if cube.wavelengths is not None:
            cube.notes.append("The wavelengths are from the band names.")
        return
    if unit == "index" or are_band_numbers(values):
        cube.notes.append("The listed wavelengths only count the bands.")
        return
    if not np.isfinite(values).all():
        raise header.error("a wavelength is not a finite number")
    if unit == "wavenumber" and values.all():
        cube.notes.append("Wavenumbers are turned into nm.")
        cube.wavelengths = 1e7 / values
        return
    says_micrometres, is_small = (
        unit.startswith(("micro", "um", "µm", "μm")),
        are_micrometres(values),
    )
    is_stated = says_micrometres or unit.startswith("n")
    if is_stated and says_micrometres != is_small:
        warn(
            f"{header.path}: the wavelength units say {unit!r}, which does not fit values up to "
            f"{values.max():g}. The values decide."
        )
    elif is_small or not is_stated:
        cube.notes.append(f"By their size, the wavelengths are in {'µm' if is_small else 'nm'}.")
    cube.wavelengths = to_nanometres(values)
    with suppress(ValueError):
        widths = header.band_values("fwhm", bands)
        cube.fwhm = widths * 1000 if is_small and widths is not None else widths


def _absent(message: str, _: Window) -> NoReturn:
    raise FileNotFoundError(message)


def _data(header: Header, path: Path, notes: list[str]) -> RawFile | ChunkedSource:
    lines, samples, bands = (header.whole_number(key, 1) for key in ("lines", "samples", "bands"))
    code = header.whole_number("data type", 0)
    if code not in TYPES:
        raise header.error(f"data type {code} is not one of the real types {sorted(TYPES)}")
    interleave = header.text("interleave").lower()
    if interleave not in ("bsq", "bil", "bip"):
        raise header.error(f"the interleave {interleave!r} is none of bsq, bil and bip")
    order = header.whole_number("byte order", 0, default="0")
    if order > 1:
        raise header.error(f"the byte order must be 0 or 1, not {order}")
    if header.text("file compression", "0") != "0":
        raise header.error("the data are compressed. Unpack them, and remove 'file compression'")
    for key in ("major frame offsets", "minor frame offsets"):
        if set(header.names(key)) - {"0"}:
            raise header.error(f"data with {key} cannot be read")
    assumed = {"byte order": "little-endian", "header offset": "0"}
    notes += [
        f"The {key} is not stated, and is taken as {value}."
        for key, value in assumed.items()
        if key not in header.fields
    ]
    offset = header.whole_number("header offset", 0, default="0")
    shape, dtype = (lines, samples, bands), np.dtype("<>"[order] + TYPES[code])
    try:
        file = data_file_of(path) if path == header.path else path
    except FileNotFoundError as error:
        if header.is_esri:
            raise FileNotFoundError(
                f"{path} is not an ENVI header but ESRI's, and no data file lies beside it."
            ) from None
        check_cube(path, shape, dtype)
        warn(f"{error} Only the header can be read.")
        notes.append(f"It is {interleave.upper()}, from byte {offset}.")
        return ChunkedSource(path, shape, dtype, partial(_absent, str(error)))
    data = RawFile(file.absolute(), offset, dtype, shape, interleave)
    if extra := data.check_length():
        notes.append(f"The data file's last {extra:,} bytes are not part of the cube.")
    return data


def _exposure(header: Header, bands: int) -> float | Floats | None:
    """Specim's `tint`, or `tint1` and `tint2` for the bands `vimg1` and `vimg2`; or its like."""
    detectors = [at for at in "123" if f"tint{at}" in header.fields]
    if len(detectors) > 1:
        spans = [header.band_values(f"vimg{at}", 2) for at in detectors]
        sizes = [0 if span is None else span[1] - span[0] + 1 for span in spans]
        if not all(0 < size <= bands for size in sizes) or sum(sizes) != bands:
            raise ValueError("they do not say which bands each detector has")
        times = [header.number("tint", header.fields[f"tint{at}"]) for at in detectors]
        return np.repeat(times, np.array(sizes, int))
    stated = (header.fields[key] for key in _EXPOSURES if key in header.fields)
    described = re.findall(r"(?im)^\s*integration time\s*=\s*(\S+)", header.text("description", ""))
    return next(
        (header.number("exposure", text.split()[0]) for text in (*stated, *described)), None
    )


def _note_scale(header: Header, cube: StoredCube, bands: int) -> None:
    """As in GDAL, a value is the stored one times the gain, plus the offset."""
    factor = header.optional_number("reflectance scale factor") or 1.0
    if not 0 < factor < np.inf:
        raise header.error(f"the reflectance scale factor must be above 0, not {factor}")
    gains, offsets = (header.band_values(f"data {key} values", bands) for key in ("gain", "offset"))
    cube.scale = factor
    if gains is not None and (gains != 1).any():
        with np.errstate(all="ignore"):
            cube.scale = one_or_each(1 / gains)
        if factor != 1:
            cube.notes.append("The gains are applied, in place of the reflectance scale factor.")
        factor = 1
    if offsets is not None:
        cube.offset = one_or_each(offsets / factor)
    if "*" in (titles := header.text("z plot titles", "")):
        cube.notes.append(
            f"'z plot titles' hints at a scale ({titles[:60]}), which is not applied."
        )


def describe_envi(header: Header, path: Path) -> StoredCube:
    """`path` is the header's or the data file's. A library's bands are its samples."""
    notes: list[str] = []
    data = _data(header, path, notes)
    files = tuple(dict.fromkeys([header.path, data.path or path]))
    kind = "ENVI spectral library" if is_library(header) else "ESRI" if header.is_esri else "ENVI"
    cube, bands = (
        StoredCube(kind, files, data, notes=notes),
        data.shape[1 if is_library(header) else 2],
    )
    note_bands(header, cube, bands)
    _note_scale(header, cube, data.shape[2])
    cube.no_data = header.optional_number("data ignore value")
    try:
        cube.exposure = _exposure(header, bands)
    except ValueError:
        notes.append("The exposure times cannot be read, and are passed over.")
    if "map info" in header.fields:
        wkt = header.fields.get("coordinate system string")
        if wkt is None and (projection := header.path.with_suffix(".prj")).is_file():
            wkt = read_text(projection).strip()
        cube.geography = from_map_info(header.fields["map info"], wkt)
        if cube.geography is None:
            notes.append("The map info is faulty, and is passed over.")
    return cube


def _is_cube_header(path: Path) -> bool:
    try:
        return not is_library(read_header(path))
    except ValueError:
        return True  # Opening it will say what is wrong.


class Envi(CubeFormat):
    """A data file may have any name, so this also gets the files that no other format claims."""

    suffixes = (".hdr",)
    precedence = 10
    takes_wavelength_list = False

    def find_in(self, folder: Path) -> list[Path]:
        headers = super().find_in(folder)
        return list(filter(_is_cube_header, headers)) if files_in(folder, (".sli",)) else headers

    def open(self, path: Path, variable: str | None, wavelengths: Floats | None) -> StoredCube:
        header = read_header(path)
        if is_library(header):
            raise header.error("this is a spectral library, not a cube. Read it as spectra")
        return describe_envi(header, path)


def holds_spectra(header: Header) -> bool:
    """A library does, and so does a cube of one pixel, as Resonon saves a mean spectrum."""
    return is_library(header) or header.text("lines", "") == header.text("samples", "") == "1"


def read_library(path: Path) -> tuple[Floats, StoredCube, list[str]]:
    """The (spectra, bands) values, what the header says, and the spectra's names."""
    header = read_header(path)
    stored = describe_envi(header, path)
    count, _, depth = stored.data.shape
    if not holds_spectra(header) or (is_library(header) and depth != 1):
        raise header.error("this is a cube, not a spectral library. extract takes spectra from it")
    raw = stored.read_all().reshape(count, -1)
    values = raw.astype(np.float64) / stored.scale + stored.offset
    if stored.no_data is not None:
        with np.errstate(invalid="ignore", over="ignore"):
            values[
                raw == (raw.dtype.type(stored.no_data) if raw.dtype.kind == "f" else stored.no_data)
            ] = np.nan
    names = header.names("spectra names")
    if names and len(names) != count:
        raise header.error(f"'spectra names' lists {len(names)} names for {count} spectra")
    return values, stored, names
