"""What the CF conventions say of an array's axes, units and missing values."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.io.wavelengths import are_band_numbers, to_nanometres

_BAND_AXIS = re.compile(r"wave|band|^wv?l$|lambda|channel|spectral", re.IGNORECASE)
_SAMPLE_AXIS = re.compile(r"x|lon|longitude|easting|samples?|col(umn)?s?|crosstrack", re.IGNORECASE)
_LINE_AXIS = re.compile(r"y|lat|latitude|northing|lines?|rows?|downtrack", re.IGNORECASE)
_NO_DATA = "data_ignore_value", "_fillvalue", "missing_value", "nodata"
# What NetCDF leaves where nothing was written. For unsigned types that is a possible count.
_DEFAULT_FILLS = {"f4": 9.969209968386869e36, "f8": 9.969209968386869e36}
_DEFAULT_FILLS |= {"i2": -32767, "i4": -2147483647}


def named_band_axis(names: Sequence[str]) -> int | None:
    named = [at for at, name in enumerate(names) if _BAND_AXIS.search(name)]
    others = [
        at
        for at, name in enumerate(names)
        if not (_SAMPLE_AXIS.fullmatch(name) or _LINE_AXIS.fullmatch(name))
    ]
    return next((found[0] for found in (named, others) if len(found) == 1), None)


def axis_order(names: Sequence[str], band: int | None) -> str:
    """Such as "bls", for bands, lines and samples. `band` is the bands' axis, if that is known."""
    band = named_band_axis(names) if band is None else band
    band = 2 if band is None else band
    first = next(name for at, name in enumerate(names) if at != band)
    axes = list("sl" if _SAMPLE_AXIS.fullmatch(first) else "ls")
    axes.insert(band, "b")
    return "".join(axes)


def as_text(attribute: Any) -> str:
    value = np.ravel(attribute)[0] if np.size(attribute) else ""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def in_units(values: Array, units: Any) -> Floats | None:
    """Wavelengths in nm, or None if they only count the bands."""
    values = values.astype(np.float64)
    if are_band_numbers(values):
        return None
    is_wavenumber = re.fullmatch(r"1/cm|cm[ ^*]*-1", as_text(units).strip())
    return 1e7 / values if is_wavenumber and values.all() else to_nanometres(values)


class Missing(NamedTuple):
    """Which stored values are no data, once they are seen as `dtype`."""

    dtype: np.dtype[Any]
    values: list[float]
    low: float = -np.inf
    high: float = np.inf

    @classmethod
    def of(cls, stored: np.dtype[Any], attributes: dict[str, Any], is_netcdf: bool) -> Self:
        dtype = stored
        if stored.kind == "i" and as_text(attributes.get("_unsigned", "")).lower() == "true":
            dtype = np.dtype(stored.str.replace("i", "u"))

        def numbers(name: str) -> list[float]:
            values = np.ravel(attributes.get(name, []))
            if dtype != stored and values.dtype.kind == "i":
                values = values.astype(stored).view(dtype)
            return values.astype(np.float64).tolist()

        values = [value for name in _NO_DATA for value in numbers(name)]
        if not is_netcdf:
            return cls(dtype, values[:1])
        if "_fillvalue" not in attributes and dtype.str[1:] in _DEFAULT_FILLS:
            values.append(_DEFAULT_FILLS[dtype.str[1:]])
        # A limit of another type than the stored values is in other units.
        limits = {
            name: numbers(name)
            for name in ("valid_range", "valid_min", "valid_max")
            if (np.ravel(attributes.get(name, [])).dtype.kind == "f") == (dtype.kind == "f")
        }
        both = limits.get("valid_range") or [-np.inf, np.inf]
        low, high = limits.get("valid_min") or both[:1], limits.get("valid_max") or both[-1:]
        return cls(dtype, list(dict.fromkeys(values)), low[0], high[0])

    @property
    def is_one_value(self) -> bool:
        return len(self.values) <= 1 and (self.low, self.high) == (-np.inf, np.inf)

    def as_nan(self, stored: Array) -> Floats:
        values = stored.astype(self.dtype).astype(np.result_type(self.dtype, np.float32))
        with np.errstate(over="ignore"):
            is_listed = np.isin(values, np.array(self.values, values.dtype))
        values[is_listed | (values < self.low) | (values > self.high)] = np.nan
        return values
