"""SVC's .sig and Spectral Evolution's .sed: lines about the instrument, and then columns."""

import re
from typing import Any

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.spectrometers.reading import Reading, degrees, pick_column
from phytospec.io.text import parse_number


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


def _targets(header: str, mark: str) -> dict[str, str]:
    """Each line's last value. Where there are two, the first is the reference's."""
    lines = (line.partition(mark) for line in header.split("\n"))
    parting = ", " if mark == "=" else ","
    return {key.strip().lower(): value.split(parting)[-1].strip() for key, _, value in lines}


def _sig_meta(header: str) -> dict[str, Any]:
    stated = _targets(header, "=")
    meta: dict[str, Any] = {"time": stated["time"]} if stated.get("time") else {}
    for name in ("latitude", "longitude"):
        if place := re.fullmatch(r"([0-9]{1,5}[.,][0-9]+) *([NSEW])", stated.get(name, "")):
            meta[name] = degrees(float(place[1].replace(",", "."))) * (
                -1 if place[2] in "SW" else 1
            )
    if errors := re.search(r"(?im)^error *=([0-9, ]+)$", header):
        meta["saturated"] = bool(errors[1].strip("0, "))
    return meta


def _sed_meta(header: str) -> dict[str, Any]:
    stated = _targets(header, ":")
    time = " ".join(filter(None, map(stated.get, ("date", "time"))))
    meta: dict[str, Any] = {"time": time} if time else {}
    for name, text in re.findall(r"(?im)^(latitude|longitude):(.*)$", header):
        if (number := parse_number(text)) is not None:
            meta[name.lower()] = number
    return meta


def parse_sig(text: str, column: str | None = None) -> Reading:
    header, lines = _parts(text, "=")
    wavelengths, reference, target, percent = _columns(lines, 4)
    parts = {"reflectance": percent / 100, "target": target, "reference": reference}
    name = pick_column(parts, column or "reflectance")
    quantity, note = name, "Reflectance is the fourth column, over 100."
    if name != "reflectance":
        quantity = _targets(header, "=").get("units", "radiance").lower()
        note = f"The values are the {name}."
    reading = Reading("SVC", wavelengths, parts[name], quantity, (), (note,), _sig_meta(header))
    return reading.without_overlaps()


def parse_sed(text: str, column: str | None = None) -> Reading:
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
    if column is not None:
        chosen = names.index(pick_column(dict.fromkeys(names), column.replace("reference", "(ref")))
    if wavelength is None or chosen is None:
        raise ValueError(
            f"its columns {names} lack the wavelength, or the reflectance and the target"
        )
    name = names[chosen]
    divisor = 100 if "%" in name else 1
    scale = ", over 100" if divisor > 1 else ""
    note = f"The values are the column {name!r}{scale}."
    quantity = "reflectance" if chosen == ratio else "counts" if "DN" in name else "radiance"
    spectrum = columns[wavelength], columns[chosen] / divisor
    reading = Reading("Spectral Evolution", *spectrum, quantity, (), (note,), _sed_meta(header))
    return reading.without_overlaps()
