"""ASD's binary files: a header of 484 bytes, the target, and from version 2 a reference."""

import re
import struct
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

from phytospec.io.spectrometers.reading import Reading, degrees, pick_column

_HEADER = 484
_FORMATS = {0: "<f4", 1: "<i4", 2: "<f8"}
_REFLECTANCE = 1


def is_asd(start: bytes) -> bool:
    return re.match(rb"ASD|as[2-8]", start) is not None


def _meta(content: bytes) -> dict[str, Any]:
    meta: dict[str, Any] = {}
    second, minute, hour, day, month, year = struct.unpack_from("<6h", content, 160)
    with suppress(ValueError):
        meta["time"] = str(
            datetime(year + 1900 * (year < 1900), month + 1, day, hour, minute, second)
        )
    north, west = struct.unpack_from("<dd", content, 350)
    if (north or west) and abs(north) <= 9000 and abs(west) <= 18000:
        meta |= {"latitude": degrees(north), "longitude": -degrees(west)}
    return meta | {"saturated": bool(content[422] & 0b111)}  # A bit for each detector.


def parse_asd(content: bytes, column: str | None = None) -> Reading:
    if not is_asd(content):
        raise ValueError("it does not start with ASD, or with as2 to as8")
    if len(content) < _HEADER:
        raise ValueError(f"it is truncated: its header alone needs {_HEADER} bytes")
    first, step, number_format = struct.unpack_from("<ffB", content, 191)
    (channels,) = struct.unpack_from("<H", content, 204)
    if number_format not in _FORMATS or not (
        channels > 1 and 0 < first < 1e5 and 1e-3 < step < 1e3
    ):
        raise ValueError(
            f"it claims {channels} channels from {first:g} nm in steps of {step:g}, in the number "
            f"format {number_format}"
        )
    dtype = np.dtype(_FORMATS[number_format])

    def take(start: int, size: int) -> bytes:
        if len(content) < start + size:
            raise ValueError(
                f"it is truncated: it has {len(content)} bytes, and needs {start + size}"
            )
        return content[start : start + size]

    size = channels * dtype.itemsize
    with np.errstate(all="ignore"):
        values = np.frombuffer(take(_HEADER, size), dtype).astype(np.float64)
        quantity, notes = "counts", ["It has no white reference, so the values are as stored."]
        parts = {"target": values}
        if content[:3] == b"ASD":
            if content[186] == _REFLECTANCE:
                quantity, notes = "reflectance", []
        else:  # These hold counts, whatever type they declare.
            has_reference, length = struct.unpack("<h16xH", take(_HEADER + size, 20))
            if has_reference:
                reference = np.frombuffer(take(_HEADER + size + 20 + length, size), dtype)
                parts["reference"] = reference.astype(np.float64)
                values = np.where(reference != 0, values / reference, np.nan)
                quantity, notes = "reflectance", ["Reflectance is the target over the reference."]
    if column is not None and (name := pick_column(parts | {quantity: values}, column)) in parts:
        values, quantity, notes = parts[name], "counts", [f"The values are the {name}."]
    wavelengths = (first + step * np.arange(channels)).round(4)
    joins = [at for at in struct.unpack_from("<ff", content, 444) if first < at < wavelengths[-1]]
    kind = f"ASD ({content[:3].decode()})"
    return Reading(kind, wavelengths, values, quantity, tuple(joins), tuple(notes), _meta(content))
