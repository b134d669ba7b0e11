"""JCAMP-DX, Galactic SPC and Bruker OPUS, each through its own library."""

import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.guards import MOST_BANDS
from phytospec.io.spectrometers.reading import Reading, pick_column
from phytospec.io.text import read_text
from phytospec.io.wavelengths import are_band_numbers, look_like_wavenumbers, to_nanometres

_OPUS_RESULTS = "r", "a", "t", "logr", "atr", "km", "sm"  # The blocks, with the counts last.


def _reading(kind: str, x: Floats, unit: str, y: Floats, quantity: str, **meta: Any) -> Reading:
    x, y, unit = np.asarray(x, np.float64), np.asarray(y, np.float64), unit.casefold()
    if x.shape != y.shape or not 1 < len(x) <= MOST_BANDS:
        raise ValueError(f"it has {y.size} values for {x.size} bands")
    is_wavenumber = bool(re.search(r"cm|^wn$", unit)) and "raman" not in unit
    is_wavelength = bool(re.search(r"nm|[uµ]m|meter|metre|micron|^mi$", unit))
    if re.fullmatch("|arbitrary.*", unit) and not are_band_numbers(x):
        is_wavenumber, is_wavelength = look_like_wavenumbers(x), True
    if not (is_wavenumber or is_wavelength) or not (np.isfinite(x).all() and x.min() > 0):
        raise ValueError(f"its bands, in {unit!r}, are neither wavelengths nor wavenumbers above 0")
    nm = 1e7 / x if is_wavenumber else to_nanometres(x)
    order, notes = nm.argsort(kind="stable"), ("Wavenumbers are turned into nm.",) * is_wavenumber
    known = {name: str(value) for name, value in meta.items() if value}
    return Reading(kind, nm[order], y[order], quantity.casefold() or "values", (), notes, known)


def read_jcamp(path: Path, _: str | None) -> Iterator[Reading]:
    import jcamp

    text = read_text(path)
    for stated in re.findall(r"(?im)^#+ *npoints *=(.*)", text):
        if float(stated.partition("$$")[0]) > MOST_BANDS:
            raise ValueError(f"it claims {stated.strip()} bands")
    if re.search(r"[S-Zs][0-9]{5}", text.upper().partition("##XYDATA")[2]):
        raise ValueError("it repeats a value more often than it has bands")
    lines = [line.partition("$$")[0].strip() for line in text.splitlines()]
    with redirect_stdout(io.StringIO()) as complaints:  # The library prints them.
        whole = jcamp.read(lines)
    # The last check value of some files is a zero, which tells of no damage.
    if failed := re.search(r"Y-Check failed.*first value is (?!0\.0\.).*", complaints.getvalue()):
        raise ValueError(f"it is damaged: {failed[0]}")
    blocks = [block for block in whole.get("children", [whole]) if len(block["y"])]
    if not blocks:
        raise ValueError("it holds no XYDATA or XYPOINTS that can be read")
    for block in blocks:
        unit, quantity = (str(block.get(key, "")) for key in ("xunits", "yunits"))
        dated = " ".join(str(block[key]) for key in ("date", "time") if key in block)
        meta = {"name": block.get("title"), "time": block.get("longdate", dated)}
        yield _reading("JCAMP-DX", block["x"], unit, block["y"], quantity, **meta)


def read_spc(path: Path, _: str | None) -> Iterator[Reading]:
    from spcfile import SPCFile

    with path.open("rb") as start:
        if start.read(2)[1:] != b"K":
            raise ValueError(
                "it is not Galactic's format of 1996 or later. Export it as text or JCAMP-DX"
            )
    file = SPCFile(path)
    for number, each in enumerate(file, 1):
        meta = {"name": len(file) > 1 and number, "time": file.date}
        yield _reading("Galactic SPC", each.x, file.x_unit, each.y, file.y_unit, **meta)


def read_opus(path: Path, column: str | None) -> Iterator[Reading]:
    from brukeropus import OPUSFile

    file = OPUSFile(str(path))
    keys = [key for key in _OPUS_RESULTS if key in file.all_data_keys]
    if not keys:
        raise ValueError("it holds no spectrum")
    blocks = {getattr(file, key).label: getattr(file, key) for key in keys}
    block, time = blocks[pick_column(blocks, column or "")], None
    with suppress(AttributeError, ValueError):
        time = block.datetime
    for values in np.atleast_2d(block.y):
        yield _reading("Bruker OPUS", block.x, block.params.dxu, values, block.label, time=time)
