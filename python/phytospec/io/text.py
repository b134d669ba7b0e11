"""Text as people save and type it."""

import re
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.guards import MOST_TEXT_BYTES, check_file
from phytospec.io.signatures import real_kind

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")


def read_text(path: Path, most: int = MOST_TEXT_BYTES, kind: str = "a table or other text") -> str:
    from charset_normalizer import from_bytes

    check_file(path, most)
    if path.stat().st_size and (other := real_kind(path)):
        raise ValueError(f"{path} is not {kind}. {other}")
    # Valid UTF-8 is UTF-8, however odd its words look. The library ranks the other encodings.
    matches = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=100)
    match = min(matches, key=lambda m: "utf_8" not in m.could_be_from_charset, default=None)
    if match is None or len(_CONTROLS.findall(str(match), 0, 2000)) > 20:
        raise ValueError(
            f"{path} is not {kind}: it is binary, or in an encoding other than UTF-8, UTF-16, "
            "Windows-1252 and GB18030. Export it as text from the program that made it."
        )
    return str(match)


def is_text(path: Path) -> bool:
    """By its start."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(2000)
    is_plain = not _CONTROLS.search(start.decode("latin-1")) or start[:2] in (
        b"\xff\xfe",
        b"\xfe\xff",
    )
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
