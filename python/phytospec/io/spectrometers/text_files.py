"""SVC's .sig and Spectral Evolution's .sed: lines about the instrument, and then columns."""

import re

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.spectrometers.reading import Reading


def _parts(text: str, mark: str) -> tuple[str, list[str]]:
    """The text before the line `mark`, and the filled lines after it."""
    parts = re.split(
        rf"(?im)^[ \t]*data[ \t]*{mark}[ \t]*\r?$", text.replace("\r", "\n"), maxsplit=1
    )
    if len(parts) < 2:
        raise ValueError(f"it has no line 'data{mark}'")
    return parts[0], [line for line in parts[1].split("\n") if line.strip()]


def _columns(lines: list[str], count: int) -> Floats:
    rows = [line.replace(",", ".").split() for line in lines]
    for row in rows:
        if len(row) != count:
            raise ValueError(f"the row {' '.join(row)[:60]!r} does not have {count} values")
    if len(rows) < 2:
        raise ValueError("it has no spectrum")
    columns = np.array(rows, np.float64).T
    if not (np.abs(columns[0]) < 1e6).all():
        raise ValueError("a wavelength is absurd")
    return columns


def parse_sig(text: str) -> Reading:
    wavelengths, _, _, percent = _columns(_parts(text, "=")[1], 4)
    note = "Reflectance is the fourth column, over 100."
    return Reading("SVC", wavelengths, percent / 100, "reflectance", (), (note,)).without_overlaps()


def parse_sed(text: str) -> Reading:
    header, lines = _parts(text, ":")
    names = [name.strip() for name in lines[0].strip().split("\t")] if lines else []
    columns = _columns(lines[1:], len(names))
    stated = re.search(r"(?im)^channels:[ \t]*([0-9]{1,9})", header)
    if stated and int(stated[1]) != columns.shape[1]:
        raise ValueError(f"it has {columns.shape[1]} rows for {stated[1]} channels")

    def find(pattern: str) -> int | None:
        return next((at for at, name in enumerate(names) if re.match(pattern, name, re.I)), None)

    wavelength, ratio, target = find("wvl|wave"), find(r"reflect|tgt\./ref"), find(r".*\(target\)")
    chosen = target if ratio is None else ratio
    if wavelength is None or chosen is None:
        raise ValueError(
            f"its columns {names} lack the wavelength, or the reflectance and the target"
        )
    name = names[chosen]
    divisor = 100 if "%" in name else 1
    scale = ", over 100" if divisor > 1 else ""
    note = f"The values are the column {name!r}{scale}."
    quantity = "reflectance" if ratio is not None else "counts" if "DN" in name else "radiance"
    reading = Reading(
        "Spectral Evolution", columns[wavelength], columns[chosen] / divisor, quantity, (), (note,)
    )
    return reading.without_overlaps()
