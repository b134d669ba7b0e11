"""Choosing the reader for a spectrometer's file."""

import re
from pathlib import Path

from phytospec.io.guards import MOST_TEXT_BYTES, check_file, reading
from phytospec.io.spectrometers.asd import is_asd, parse_asd
from phytospec.io.spectrometers.reading import Reading
from phytospec.io.spectrometers.text_files import parse_sed, parse_sig
from phytospec.io.text import read_text

_TEXT_PARSERS = {".sig": parse_sig, ".sed": parse_sed}


def is_spectrometer_file(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in (".asd", *_TEXT_PARSERS):
        return True
    # ASD's older software numbers its files, as leaf.000, and its viewer adds .ref or .rad.
    if not (re.fullmatch(r"\.([0-9]+|ref|rad)", suffix) and path.is_file()):
        return False
    with path.open("rb") as file:
        return is_asd(file.read(3))


def read_spectrometer_file(path: Path) -> Reading:
    check_file(path, MOST_TEXT_BYTES)
    suffix = path.suffix.lower()
    if suffix in _TEXT_PARSERS:
        with reading(path, f"{suffix} file"):
            return _TEXT_PARSERS[suffix](read_text(path))
    with reading(path, "ASD file"):
        return parse_asd(path.read_bytes())
