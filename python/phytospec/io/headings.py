"""Column headings that name bands, such as 550, 550.5 nm, X550, leaf_550, band_1 and NIR."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.band_names import find_band_name
from phytospec.io.wavelengths import (
    MOST_UNORDERED,
    SHORTEST_NM,
    are_band_numbers,
    are_multispectral,
    is_descending,
    look_like_wavenumbers,
    runs_one_way,
    to_nanometres,
)

_NUMBER = r"(?P<number>\d+(?:[.,]\d+)?(?:e[+-]?\d\d?)?)"
_BAND = re.compile(
    rf"(?P<prefix>|x|r|wl|wvl|nm|wave|wavelength|refl?|band|b|v|spc)[ _.]?{_NUMBER}[ _.]?"
    r"[(\[]?(?P<unit>|nm|[uµμ]m|cm\^?[-.]1|1/cm)[)\]]?"
)
_LAST_NUMBER = re.compile(r"(?P<number>\d+(?:[.,]\d+)?)(?P<unit>\D{0,20})\Z")
_FEWEST_COUNTED, _LEAST_SPAN = 20, 30  # Bands and nm, for headings of a style that is not usual.
_MOST_STYLES = 4
WAVELENGTH_HEADING = re.compile(
    r"[\[(#\s]*(wave|wellenl|longu?e?ur|longitud de|波长|λ|lambda|w[._]length"
    r"|(wv?l|nm|bands?|cm-1|1/cm)(\b|_nm))",
    re.IGNORECASE,
)

type _Parts = tuple[str, str, str]  # A heading's prefix, number and unit; empty without a number.


@dataclass(frozen=True)
class BandColumns:
    columns: list[int]
    numbers: Floats
    prefix: str = ""
    unit: str = ""

    @cached_property
    def are_wavenumbers(self) -> bool:
        return "cm" in self.unit or ("m" not in self.unit and look_like_wavenumbers(self.numbers))

    @cached_property
    def are_counted(self) -> bool:
        ascending = self.numbers[::-1] if is_descending(self.numbers) else self.numbers
        if self.prefix and ascending[0] < 100 and (self.numbers % 1 == 0).all():
            return True
        return are_band_numbers(ascending)

    @cached_property
    def wavelengths(self) -> Floats | None:
        """In nm, or None if the headings only count the bands."""
        if self.are_counted:
            return None
        is_converted = self.are_wavenumbers and self.numbers.all()
        return 1e7 / self.numbers if is_converted else to_nanometres(self.numbers)

    @cached_property
    def are_plausible(self) -> bool:
        """Band headings mostly run one way, unlike a row of measurements."""
        if len(self.numbers) < 2 or not np.isfinite(self.numbers).all():
            return False
        if runs_one_way(self.numbers):
            return self.wavelengths is None or bool(self.wavelengths.min() >= SHORTEST_NM)
        if not 2 < len(self.numbers) <= MOST_UNORDERED or self.wavelengths is None:
            return False
        return bool(self.numbers.max() > 100) and are_multispectral(self.wavelengths)


def _usual_parts(name: str) -> _Parts:
    if name.replace(".", "", 1).isdecimal() and name[0] != "." and name[-1] != ".":
        return "", name, ""  # The commonest style needs no search.
    match = _BAND.fullmatch(normalize("NFKC", name).lower())
    return (match["prefix"], match["number"], match["unit"]) if match else ("", "", "")


def _other_parts(name: str) -> _Parts:
    name = normalize("NFKC", name).lower()
    match = _LAST_NUMBER.search(name[:100])
    return (name[: match.start()], match["number"], match["unit"]) if match else ("", "", "")


def _by_style(parts: list[_Parts], most: int) -> Iterator[BandColumns]:
    """The commonest first."""
    styles = defaultdict(list)
    for at, (prefix, number, unit) in enumerate(parts):
        if number:
            styles[prefix, unit].append(at)
    for style, columns in sorted(styles.items(), key=lambda each: -len(each[1]))[:most]:
        numbers = " ".join([parts[at][1] for at in columns]).replace(",", ".").split()
        yield BandColumns(columns, np.fromiter(map(float, numbers), np.float64), *style)


def usual_band_columns(names: list[str]) -> BandColumns:
    """The columns headed in the commonest band style, so that R2 beside 400, 410 is not a band."""
    return next(_by_style(list(map(_usual_parts, names)), 1), None) or BandColumns([], np.empty(0))


def _is_clear(bands: BandColumns) -> bool:
    """Unlike rep_1, rep_2 and rep_3, or yield_2023 and yield_2024."""
    if not bands.are_plausible or not bands.prefix.strip("+-"):
        return False
    if (nm := bands.wavelengths) is None:
        return len(bands.columns) >= _FEWEST_COUNTED and are_band_numbers(bands.numbers)
    return bool(len(nm) > 2 and np.ptp(nm) >= _LEAST_SPAN and nm.min() < 3000)


def _by_colour(names: list[str]) -> BandColumns | None:
    named = {at: find_band_name(name) for at, name in enumerate(names)}
    centres = {at: found[1] for at, found in named.items() if found and found[0][0] == names[at]}
    is_camera = len(set(centres.values())) == len(centres) > 2 and max(centres.values()) > 700
    return (
        BandColumns(list(centres), np.array([*centres.values()], float), unit="nm")
        if is_camera
        else None
    )


def band_columns(names: list[str]) -> BandColumns:
    """Those of a usual style, unless more share any other prefix; or else those named by colour."""
    usual = usual_band_columns(names)
    if 2 * len(usual.columns) > len(names):
        return usual
    other = next(filter(_is_clear, _by_style(list(map(_other_parts, names)), _MOST_STYLES)), None)
    if other is not None and len(other.columns) > len(usual.columns):
        return other
    return usual if usual.are_plausible else _by_colour(names) or usual


def is_spectra_header(names: list[str]) -> bool:
    return band_columns(names).are_plausible


def heading_wavelengths(names: list[str]) -> Floats | None:
    """The wavelengths, if every heading is one."""
    bands = band_columns(names)
    return bands.wavelengths if len(bands.columns) == len(names) else None


def wavelength_headings(wavelengths: Floats) -> list[str]:
    unit = " nm" if look_like_wavenumbers(wavelengths) else ""
    return [np.format_float_positional(value, trim="-") + unit for value in wavelengths]
