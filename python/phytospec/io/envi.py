"""ENVI cubes: a text header beside a file of raw numbers."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.io.atomic import replacing
from phytospec.io.envi_pairs import data_file_of, header_of
from phytospec.io.raw import RawFile
from phytospec.io.text import read_text
from phytospec.io.wavelengths import are_band_numbers, are_micrometres, to_nanometres

_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
# The order in which a file stores the axes (line, sample, band).
_AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
_MOST_HEADER_BYTES = 16 << 20


@dataclass(frozen=True)
class EnviCube:
    header: Path
    data: RawFile
    wavelengths: Floats | None  # nm, in the file's order
    fwhm: Floats | None  # nm
    scale: float  # Stored values are divided by this.
    no_data: float | None


class _Header:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > _MOST_HEADER_BYTES:
            raise self.error(f"a header may have at most {_MOST_HEADER_BYTES >> 20} MiB")
        lines = iter(read_text(path).strip().splitlines())
        if not next(lines, "").upper().startswith("ENVI"):
            raise self.error("this is not an ENVI header, whose first line is ENVI")
        self.fields: dict[str, str] = {}
        for line in lines:
            key, equals, value = line.partition("=")
            if not equals or key.lstrip().startswith(";"):
                continue
            key, value = " ".join(key.lower().split()), value.strip()
            if value.startswith("{"):
                parts = [value[1:]]
                while "}" not in parts[-1]:
                    part = next(lines, None)
                    if part is None:
                        raise self.error(f"the list of '{key}' is never closed")
                    parts.append(part)
                value = "\n".join(parts).rpartition("}")[0].strip()
            if value:
                self.fields[key] = value

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}: {cause}.")

    def text(self, key: str, default: str | None = None) -> str:
        value = self.fields.get(key, default)
        if value is None:
            raise self.error(f"the required key '{key}' is missing")
        return value

    def whole_number(self, key: str, least: int, default: str | None = None) -> int:
        text = self.text(key, default)
        if not text.isdecimal() or int(text) < least:
            raise self.error(f"'{key}' must be a whole number from {least} up, not {text!r}")
        return int(text)

    def number(self, key: str, text: str) -> float:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise self.error(f"'{key}' holds {text!r}, which is not a number") from None

    def optional_number(self, key: str) -> float | None:
        return self.number(key, self.fields[key]) if key in self.fields else None

    def band_values(self, key: str, bands: int) -> Floats | None:
        if key not in self.fields:
            return None
        items = self.fields[key].replace(",", " ").replace(";", " ").split()
        if len(items) == 2 * bands:
            # Decimal commas, as in "377,80, 382,69": a space parts values but not their halves.
            pairs = re.findall(r"(?<![\d,.])\d+,\d+(?![\d.]|,\d)", self.fields[key])
            items = pairs if len(pairs) == bands else items
        if len(items) != bands:
            raise self.error(f"'{key}' lists {len(items)} values for {bands} bands")
        try:
            return np.array(items, np.float64)
        except ValueError:
            return np.array([self.number(key, item) for item in items])


def _wavelengths(header: _Header, bands: int) -> Floats | None:
    values = header.band_values("wavelength", bands)
    unit = header.text("wavelength units", "").lower()
    if values is None or unit == "index" or are_band_numbers(values):
        return None
    if not np.isfinite(values).all():
        raise header.error("a wavelength is not a finite number")
    if unit == "wavenumber" and values.all():
        return 1e7 / values
    says_micrometres = unit.startswith(("micro", "um", "µm", "μm"))
    if (says_micrometres or unit.startswith("n")) and says_micrometres != are_micrometres(values):
        warnings.warn(
            f"{header.path}: the wavelength units say {unit!r}, which does not fit values up to "
            f"{values.max():g}. The values decide.",
            stacklevel=2,
        )
    return to_nanometres(values)


def _widths(header: _Header, bands: int) -> Floats | None:
    """Band widths are in the unit of the wavelengths. A faulty list does not spoil the cube."""
    try:
        widths, centres = header.band_values("fwhm", bands), header.band_values("wavelength", bands)
    except ValueError:
        return None
    if (
        widths is None
        or centres is None
        or header.text("wavelength units", "").lower() == "wavenumber"
    ):
        return None
    return widths * 1000 if are_micrometres(centres) else widths


def read_envi(path: Path) -> EnviCube:
    """Describe a cube, given its header or its data file. No pixel is read."""
    if not path.is_file():
        raise FileNotFoundError(f"{path}: there is no such file.")
    is_header = path.suffix.lower() == ".hdr"
    header = _Header(path if is_header else header_of(path))
    lines, samples, bands = (header.whole_number(key, 1) for key in ("lines", "samples", "bands"))
    code = header.whole_number("data type", 0)
    if code not in _TYPES:
        raise header.error(f"data type {code} is not one of the real types {sorted(_TYPES)}")
    interleave = header.text("interleave").lower()
    if interleave not in _AXES:
        raise header.error(f"the interleave {interleave!r} is none of bsq, bil and bip")
    order = header.whole_number("byte order", 0, default="0")
    if order > 1:
        raise header.error(f"the byte order must be 0 or 1, not {order}")
    data = RawFile(
        (data_file_of(path) if is_header else path).absolute(),
        header.whole_number("header offset", 0, default="0"),
        np.dtype("<>"[order] + _TYPES[code]),
        (lines, samples, bands),
        interleave,
    )
    size = data.path.stat().st_size
    if size < data.size:
        raise ValueError(
            f"{data.path} is truncated: it has {size} bytes, but its header's {lines} x {samples} "
            f"x {bands} {data.dtype.name} values need {data.size}."
        )
    scale = header.optional_number("reflectance scale factor") or 1.0
    if not 0 < scale < np.inf:
        raise header.error(f"the reflectance scale factor must be above 0, not {scale}")
    no_data = header.optional_number("data ignore value")
    return EnviCube(
        header.path, data, _wavelengths(header, bands), _widths(header, bands), scale, no_data
    )


def write_envi(
    header: Path, values: Array, wavelengths: Floats, interleave: str, description: str
) -> None:
    """Write (lines, samples, bands) as `header` and a `.raw` file beside it."""
    lines, samples, bands = values.shape
    code = {np.dtype(name): code for code, name in _TYPES.items()}[values.dtype]
    with replacing(header.with_suffix(".raw")) as data, data.open("wb") as file:
        for plane in values.transpose(_AXES[interleave]):
            file.write(np.ascontiguousarray(plane, values.dtype.newbyteorder("<")).data)
    with replacing(header) as text:
        text.write_text(
            f"ENVI\ndescription = {{{description}}}\nsamples = {samples}\nlines = {lines}\n"
            f"bands = {bands}\nheader offset = 0\nfile type = ENVI Standard\ndata type = {code}\n"
            f"interleave = {interleave}\nbyte order = 0\nwavelength units = Nanometers\n"
            f"wavelength = {{{', '.join(map(str, wavelengths.tolist()))}}}\n",
            encoding="utf-8",
        )
