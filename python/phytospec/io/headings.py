"""Column headings that name bands, such as 550, 550.5 nm, X550 and band_1."""

import re
from collections import Counter
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.wavelengths import (
    SHORTEST_NM,
    are_band_numbers,
    is_descending,
    runs_one_way,
    to_nanometres,
)

_BAND = re.compile(
    r"(?P<prefix>|x|r|wl|wvl|nm|wave|wavelength|refl?|band|b|v|spc)[ _.]?"
    r"(?P<number>\d+(?:[.,]\d+)?(?:e[+-]?\d\d?)?)[ _]?"
    r"(?P<unit>|nm|[uµμ]m|\(nm\)|\[nm\])",
    re.IGNORECASE,
)


class BandColumns(NamedTuple):
    columns: list[int]
    numbers: Floats
    prefix: str

    @property
    def wavelengths(self) -> Floats | None:
        """In nm, or None if the headings only count the bands."""
        ascending = self.numbers[::-1] if is_descending(self.numbers) else self.numbers
        is_whole = bool((self.numbers % 1 == 0).all())
        counted = self.prefix != "" and is_whole and ascending[0] < 100
        return None if counted or are_band_numbers(ascending) else to_nanometres(self.numbers)


def band_columns(names: list[str]) -> BandColumns:
    """The columns headed in the commonest band style, so that R2 beside 400, 410 is not a band."""
    matches = {i: _BAND.fullmatch(normalize("NFKC", name)) for i, name in enumerate(names)}
    found = {i: match for i, match in matches.items() if match}
    styles = {i: (match["prefix"].lower(), match["unit"].lower()) for i, match in found.items()}
    style = Counter(styles.values()).most_common(1)[0][0] if styles else ("", "")
    columns = [i for i in found if styles[i] == style]
    return BandColumns(
        columns, np.array([float(found[i]["number"].replace(",", ".")) for i in columns]), style[0]
    )


def is_spectra_header(names: list[str]) -> bool:
    """Band headings mostly run one way and are plausible, unlike a row of measurements."""
    bands = band_columns(names)
    if not (runs_one_way(bands.numbers) and np.isfinite(bands.numbers).all()):
        return False
    return bands.wavelengths is None or bool(bands.wavelengths.min() >= SHORTEST_NM)


def heading_wavelengths(names: list[str]) -> Floats | None:
    """The wavelengths, if every heading is one."""
    bands = band_columns(names)
    return bands.wavelengths if len(bands.columns) == len(names) else None


def wavelength_headings(wavelengths: Floats) -> list[str]:
    return [np.format_float_positional(value, trim="-") for value in wavelengths]
