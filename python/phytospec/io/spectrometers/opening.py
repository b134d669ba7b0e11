"""Choosing the reader for a spectrometer's file."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from phytospec.io.guards import MOST_TEXT_BYTES, check_file, reading
from phytospec.io.spectrometers.asd import is_asd, parse_asd
from phytospec.io.spectrometers.laboratory import read_jcamp, read_opus, read_spc
from phytospec.io.spectrometers.reading import Reading
from phytospec.io.spectrometers.text_files import parse_sed, parse_sig
from phytospec.io.text import read_text

_READERS: dict[str, Callable[[Path, str | None], Iterable[Reading]]] = {
    "ASD": lambda path, column: [parse_asd(path.read_bytes(), column)],
    ".sig": lambda path, column: [parse_sig(read_text(path), column)],
    ".sed": lambda path, column: [parse_sed(read_text(path), column)],
    "JCAMP-DX": read_jcamp,
    "SPC": read_spc,
    "OPUS": read_opus,
}
KINDS_BY_SUFFIX = {".asd": "ASD", ".sig": ".sig", ".sed": ".sed", ".spc": "SPC"}
KINDS_BY_SUFFIX |= dict.fromkeys((".jdx", ".dx", ".jcm", ".jcamp"), "JCAMP-DX")


def _kind(path: Path) -> str | None:
    suffix = path.suffix.lower()
    # OPUS and ASD's older software number their files, as leaf.000. ASD's viewer adds .ref or .rad.
    if suffix in KINDS_BY_SUFFIX or not (
        re.fullmatch(r"\.([0-9]+|ref|rad)", suffix) and path.is_file()
    ):
        return KINDS_BY_SUFFIX.get(suffix)
    with path.open("rb") as file:
        start = file.read(4)
    return "ASD" if is_asd(start) else "OPUS" if start == b"\n\n\xfe\xfe" else None


def is_spectrometer_file(path: Path) -> bool:
    return _kind(path) is not None


def read_spectrometer_file(path: Path, column: str | None = None) -> list[Reading]:
    check_file(path, MOST_TEXT_BYTES)
    kind = _kind(path)
    assert kind is not None
    with reading(path, f"{kind} file"):
        return list(_READERS[kind](path, column))
