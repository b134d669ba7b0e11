"""Rules for wavelengths that every format shares."""

import re

import numpy as np

from phytospec.aliases import Floats

SHORTEST_NM, _LONGEST_NM = 100, 30_000
MOST_UNORDERED = 16  # A multispectral camera's bands come in the order of its lenses.


def are_band_numbers(values: Floats) -> bool:
    """Whether `values` only count the bands, from 0 or from 1."""
    return values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))


def are_micrometres(values: Floats) -> bool:
    """Judged by size, since files often state the unit wrongly or not at all."""
    return bool(values.max() < 100)


def to_nanometres(values: Floats) -> Floats:
    if not are_micrometres(values):
        return values
    if 0 < values.max() < 1e-4:  # Metres, as NetCDF files may have.
        return np.round(values * 1e9, 6)
    return np.round(values * 1000, 9)


def look_like_wavenumbers(values: Floats) -> bool:
    """Fourier spectrometers step evenly in cm-1, up to numbers that few others reach in nm."""
    if len(values) < 8 or not (values.max() > 3400 and values.min() > 0):
        return False
    even = np.linspace(values.min(), values.max(), len(values))
    return bool(np.abs(np.sort(values) - even).max() < 0.02 * np.ptp(values))


def is_descending(wavelengths: Floats | None) -> bool:
    if wavelengths is None or len(wavelengths) < 2 or wavelengths[1] >= wavelengths[0]:
        return False
    return bool((wavelengths[1:] < wavelengths[:-1]).all())


def runs_one_way(values: Floats) -> bool:
    """Mostly, since wavelengths may step back where detectors join."""
    steps = values[1:] - values[:-1]
    most = max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    return bool(len(steps) and most / len(steps) >= 0.8)


def are_multispectral(nm: Floats) -> bool:
    """Whether they could be a few bands in any order."""
    is_few = len(nm) <= MOST_UNORDERED and len(np.unique(nm)) == len(nm)
    return bool(is_few and nm.min() >= 300 and nm.min() < 1000 and np.ptp(nm) >= 100)


def are_wavelengths(values: Floats) -> bool:
    """Whether they could be, in nm or in micrometres."""
    if not (len(values) and np.isfinite(values).all()) or are_band_numbers(np.sort(values)):
        return False
    nm = to_nanometres(values)
    is_in_order = runs_one_way(nm) or are_multispectral(nm) or len(nm) == 1
    return bool(is_in_order and nm.min() >= SHORTEST_NM and nm.max() <= _LONGEST_NM)


def in_names(names: list[str], may_count: bool = False) -> Floats | None:
    """The wavelengths in names such as "550.5", "Band 3 (0.55 um)" or "leaf2_550nm".

    If the names `may_count`, as a camera's numbered files do, steps of one need a unit.
    """
    found = [
        re.findall(r"([0-9]+(?:[.,][0-9]+)?)[ _]?(nm|nano|[uµμ]m|micro)?", name, re.I)
        for name in names
    ]
    if len(set(map(len, found))) != 1:
        found = [[each for each in numbers if each[1]][-1:] for numbers in found]
    columns = sorted(zip(*found, strict=False), key=lambda column: bool(column[0][1]))
    for column in reversed(columns):
        values = np.array([number.replace(",", ".") for number, _ in column], np.float64)
        is_whole = not (values % 1).any()
        is_count = is_whole and (
            values.max() < 100 or (may_count and np.median(np.diff(values)) == 1)
        )
        if are_wavelengths(values) and (column[0][1] or not is_count):
            return to_nanometres(values)
    return None
