"""From the text of a table's cells to numbers and names, and back."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats
from phytospec.diagnostics import first_few
from phytospec.io.column_names import is_genetic, is_identifier
from phytospec.io.times import unified_dates

MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"])

# A spreadsheet takes these for the start of a formula, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|[+-]?[iI]nf")
_NUMBER_CHARACTERS = b"0123456789+-.eE"
_LETTER_OF_NO_NUMBER = re.compile(r"(?![efin])[a-z]", re.ASCII | re.IGNORECASE)
# These three search a column's cells at once, each of them after a line break.
_CODE = re.compile(r"\n(?:0\d++|\d{16,}+|\d++(?: \d++){3,}+)(?![^\n])")
_WHOLES = re.compile(r"(?:\n-?\d++(?:[.,]0)?)*+", re.ASCII)
_DOTTED = re.compile(r"(?:\n\d++[.,][1-9]\d*+)*+")
_POINT_DECIMALS = re.compile(r"\.\d+$")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'](?=\d{3})")
_COMMA_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# By the mark that parts thousands: 1.234,5 has them, but 0.125 and 1234.567 have not.
_THOUSANDS = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{decimal}]\d*)?")
    for mark, decimal in (",.", ".,")
}

type TidyCells = Sequence[str | None]


class UnreadableNumberError(ValueError):
    def __init__(self, cell: str, cause: str) -> None:
        super().__init__(cause)
        self.cell = cell


def as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a user's text as a formula."""
    is_formula = isinstance(value, str) and re.match(_FORMULA, value)
    return f"'{value}" if is_formula else value


def tidy_cell(cell: str) -> str | None:
    """Strip the cell and undo `as_text`. None if it is missing."""
    clean = cell.strip()
    if clean.startswith("'") and re.match(_FORMULA, clean):
        clean = clean[1:]
    return None if clean in MISSING else clean


def tidy(cells: Sequence[str]) -> TidyCells:
    # Columns mostly repeat a few values, and mostly need no change.
    distinct = set(cells)
    is_stripped = set(map(str.strip, distinct)) == distinct
    if is_stripped and MISSING.isdisjoint(distinct) and "'" not in "".join(distinct):
        return cells
    clean = {cell: tidy_cell(cell) for cell in distinct}
    return [clean[cell] for cell in cells]


def has_clear_decimal_comma(text: str) -> bool:
    """Unlike 1,234, whose comma could part thousands."""
    return "," in text and not _COMMA_OR_THOUSANDS.fullmatch(text)


def _without_thousands(texts: list[str], mark: str) -> list[str]:
    is_grouped = _THOUSANDS[mark].fullmatch
    return [text.replace(mark, "") if mark in text and is_grouped(text) else text for text in texts]


def _plain_numbers(texts: list[str], comma_is_decimal: bool) -> list[float] | None:
    """A short cut. None unless each is digits, with at most signs, an exponent and its mark."""
    allowed = _NUMBER_CHARACTERS.replace(b".", b",") if comma_is_decimal else _NUMBER_CHARACTERS
    if "".join(texts).encode().translate(None, allowed):
        return None
    try:
        return list(map(float, _with_points(texts) if comma_is_decimal else texts))
    except ValueError:
        return None


def _with_points(texts: list[str]) -> list[str]:
    return [text.replace(",", ".") for text in texts]


def _typed_numbers(cells: list[str], comma_is_decimal: bool) -> list[float]:
    texts = [normalize("NFKC", cell).replace("\u2212", "-") for cell in cells]
    texts = [_SPACED_THOUSANDS.sub("", text) for text in texts]
    divisors = [100 if text.endswith("%") else 1 for text in texts]
    texts = [text.rstrip("% ") for text in texts]
    with_comma = [at for at, text in enumerate(texts) if "," in text]
    if with_comma and not comma_is_decimal:
        if any(map(_POINT_DECIMALS.search, texts)):
            texts = _without_thousands(texts, ",")
        elif any(map(has_clear_decimal_comma, texts)):
            comma_is_decimal = True
        else:
            raise UnreadableNumberError(
                cells[with_comma[0]],
                f"the comma in {texts[with_comma[0]]!r} could mark decimals or thousands. Save "
                "numbers without thousands separators",
            )
    if comma_is_decimal:
        texts = _with_points(_without_thousands(texts, "."))
    for cell, text in zip(cells, texts, strict=True):
        if not _NUMBER.fullmatch(text):
            raise UnreadableNumberError(cell, f"{cell!r} is not a number")
    return [float(text) / divisor for text, divisor in zip(texts, divisors, strict=True)]


def _distinct(cells: TidyCells) -> list[str]:
    return list(filter(None, dict.fromkeys(cells)))


def _numbers(cells: TidyCells, distinct: list[str], comma_is_decimal: bool) -> Floats:
    """Columns mostly repeat a few values, so each is parsed once."""
    numbers = _plain_numbers(distinct, comma_is_decimal)
    if numbers is None:
        numbers = _typed_numbers(distinct, comma_is_decimal)
    if len(distinct) < len(cells):
        known = dict(zip(distinct, numbers, strict=True))
        numbers = [known[cell] if cell else np.nan for cell in cells]
    return np.array(numbers, np.float64)


def to_numbers(cells: TidyCells, comma_is_decimal: bool) -> Floats:
    """5% is 0.05. The error names the first cell that is no number, or is unclear."""
    return _numbers(cells, _distinct(cells), comma_is_decimal)


def cells_of_series(column: "pd.Series[Any]") -> TidyCells:
    """Of a column of text that has been read."""
    return [cell if isinstance(cell, str) else None for cell in column.tolist()]


def are_whole(values: Floats) -> bool:
    """Whether int64 holds them all exactly."""
    return bool((np.trunc(values) == values).all() and (np.abs(values) < 2**53).all())


def _are_codes(texts: list[str], heading: str) -> bool:
    """Whether numbers would lose something, as they would of 007, of 3E2, or of 1.10 beside 1.1."""
    lines = "\n".join(["", *texts])
    if _CODE.search(lines):
        return True
    if not _WHOLES.fullmatch(lines) and is_identifier(heading):
        return True
    has_last_zero = "0\n" in lines or lines.endswith("0")
    is_dotted = has_last_zero and _DOTTED.fullmatch(lines) is not None
    return is_dotted and len({text.rstrip("0") for text in texts}) < len(texts)


def to_column(cells: TidyCells, comma_is_decimal: bool, heading: str) -> Array:
    """Numbers if every cell is one, else text with NaN for gaps. Identifiers stay text."""
    texts = _distinct(cells)
    is_text = (
        any(map(_LETTER_OF_NO_NUMBER.search, texts[:1]))
        or "%" in "".join(texts)  # Only their use shows what percentages mean.
        or _are_codes(texts, heading)
    )
    if not is_text:
        with suppress(UnreadableNumberError):
            values = _numbers(cells, texts, comma_is_decimal)
            return values.astype(np.int64) if are_whole(values) else values
    return np.array([np.nan if cell is None else cell for cell in cells], object)


def unify_spellings(names: "pd.Series[str]") -> "pd.Series[str]":
    """Give names that differ only in case, spacing, a full stop or Unicode form one spelling.

    Genotypes keep their case, and so do codes of one or two letters, such as AA and Aa.
    """
    keeps_case = is_genetic(names.name)

    def key(name: str) -> str:
        spaced = " ".join(normalize("NFKC", name).split()).rstrip(".\0")
        is_word = len(spaced) > 2 or spaced.casefold() == "no"
        return spaced.casefold() if is_word and not keeps_case else spaced

    counts = Counter(names.tolist())
    commonest: dict[str, str] = {}
    for name, _ in counts.most_common():
        commonest.setdefault(key(name), name.strip())
    return names.map({name: commonest[key(name)] for name in counts})


def unified(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """`unify_spellings` for a column of any type, with any gaps. Equal dates become one too."""
    if not pd.api.types.is_string_dtype(column.dropna()):
        return column
    return unify_spellings(unified_dates(column.dropna().astype(str))).reindex(column.index)


def spelling_notes(column: "pd.Series[Any]") -> list[str]:
    """What `unify_spellings` does about letter case here, which may not be what was meant."""
    if not pd.api.types.is_string_dtype(names := column.dropna()):
        return []
    pairs = dict(zip(names.tolist(), unify_spellings(names).tolist(), strict=True))
    pooled = [f"{a!r} is read as {b!r}" for a, b in pairs.items() if a.strip(". ") != b.strip(". ")]
    notes = [f"In {column.name}, {first_few(pooled)}. If they differ, rename one."] * bool(pooled)
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(pairs.values()):
        alike.setdefault(name.casefold(), []).append(name)
    if apart := [" and ".join(each) for key, each in alike.items() if each[1:] and len(key) > 2]:
        notes.append(
            f"In {column.name}, {first_few(apart)} differ only in letter case, and are kept apart. "
            "If they are one, spell them alike."
        )
    return notes
