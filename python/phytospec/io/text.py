"""Text as people save and type it."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.guards import MOST_TEXT_BYTES, check_file
from phytospec.io.signatures import kind_of_start

_OTHER_ENCODINGS = ["utf_16", "gb18030", "cp1252"]
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x1A)])
_JUDGED_BYTES = 2000
_ANY_TEXT = "a table or other text"


def _as_utf8(content: bytes) -> bytes | None:
    """Valid UTF-8 is UTF-8, however odd its words look. The library ranks the other encodings."""
    try:
        if not content.isascii():
            content.decode()
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        match = from_bytes(content, cp_isolation=_OTHER_ENCODINGS, threshold=100).best()
        return None if match is None else str(match).encode()
    return content.removeprefix(codecs.BOM_UTF8)


def read_utf8(path: Path, most: int, kind: str = _ANY_TEXT) -> bytes:
    """A text file of any encoding, in UTF-8. Large ones are faster so than as a string."""
    check_file(path, most)
    content = path.read_bytes()
    if content and (other := kind_of_start(content, path.suffix)):
        raise ValueError(f"{path} is not {kind}. {other}")
    text = _as_utf8(content)
    if text is None or _count_controls(text) > 20:
        raise ValueError(
            f"{path} is not {kind}: it is binary, or in an encoding other than UTF-8, UTF-16, "
            "Windows-1252 and GB18030. Export it as text from the program that made it."
        )
    return text


def read_text(path: Path, most: int = MOST_TEXT_BYTES, kind: str = _ANY_TEXT) -> str:
    return read_utf8(path, most, kind).decode()


def _count_controls(content: bytes) -> int:
    start = content[:_JUDGED_BYTES]
    return len(start) - len(start.translate(None, _CONTROLS))


def is_text(path: Path) -> bool:
    """By its start."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_JUDGED_BYTES)
    is_plain = not _count_controls(start) or start[:2] in (codecs.BOM_LE, codecs.BOM_BE)
    return bool(start) and is_plain


def parse_number(text: object) -> float | None:
    """A number as people type it, such as 0,5 or 50%. None if it is something else."""
    match = re.fullmatch(
        r"(-?\d*[.,]?\d+(?:e[+-]?\d+)?)\s*(%?)", normalize("NFKC", str(text)).strip()
    )
    return float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else None


def numbers_in(text: str) -> Floats:
    """Every number. A comma is a decimal mark if none has a point, and no number has two commas."""
    if not re.search(r"[0-9](\.|,[0-9]+,)[0-9]", text):
        text = re.sub(r"(?<=[0-9]),(?=[0-9])", ".", text)
    return np.array(re.findall(r"[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?", text), np.float64)


def listed(names: str | Iterable[str]) -> list[str]:
    """Names that are given in a list, or with commas between them, or both."""
    items = [names] if isinstance(names, str) else names
    return [name.strip() for item in items for name in item.split(",") if name.strip()]
