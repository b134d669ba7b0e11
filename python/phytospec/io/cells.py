"""From the text of a table's cells to numbers and names, and back."""

import re
from collections import Counter
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from phytospec.aliases import Floats
from phytospec.diagnostics import first_few
from phytospec.io.column_names import is_genetic, is_identifier
from phytospec.io.times import unified_dates

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]

# A spreadsheet takes these for the start of a formula, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|[+-]?[iI]nf"
_PLAIN_NUMBER = re.compile(_NUMBER, re.ASCII)
_CODE = re.compile(r"0\d+|\d{16,}|\d+( \d+){3,}")
_WHOLE = re.compile(r"-?\d+([.,]0)?", re.ASCII)
_DOTTED = re.compile(r"\d+[.,][1-9]\d*")
_COMMA_OR_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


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


def tidy(cells: "pd.Series[str]") -> "pd.Series[str]":
    # Columns mostly repeat a few values.
    clean = {cell: tidy_cell(cell) for cell in cells.unique().tolist() if isinstance(cell, str)}
    is_tidy = all(cell == tidied for cell, tidied in clean.items())
    return cells if is_tidy else cells.map(clean).astype(cells.dtype)


def _without_thousands(text: "pd.Series[str]", mark: str, decimal: str) -> "pd.Series[str]":
    """Drop `mark` only where it can part thousands: in 1.234,5 but not in 0.125 or 1234.567."""
    grouped = text.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{decimal}]\d*)?")
    return text.mask(grouped, text.str.replace(mark, "", regex=False))


def to_numbers(cells: "pd.Series[str]", comma_is_decimal: bool) -> "pd.Series[float]":
    """Parse tidy cells. 5% is 0.05. The error names the first that is no number, or is unclear."""
    text = (
        cells.dropna()
        .str.normalize("NFKC")
        .str.replace("\u2212", "-")
        .str.replace(r"(?<=\d)[\s'](?=\d{3})", "", regex=True)
    )
    is_percent = text.str.endswith("%")
    text = text.str.rstrip("% ")
    with_comma = text[text.str.contains(",")]
    if len(with_comma) and not comma_is_decimal:
        if text.str.contains(r"\.\d+$").any():
            text = _without_thousands(text, ",", ".")
        elif with_comma.str.fullmatch(_COMMA_OR_THOUSANDS).all():
            raise ValueError(
                f"line {with_comma.index[0]}: the comma in {with_comma.iloc[0]!r} could mark "
                "decimals or thousands. Save numbers without thousands separators"
            )
        else:
            comma_is_decimal = True
    if comma_is_decimal:
        text = _without_thousands(text, ".", ",").str.replace(",", ".")
    wrong = text.index[~text.str.fullmatch(_NUMBER)]
    if len(wrong):
        raise ValueError(f"line {wrong[0]}: {cells[wrong[0]]!r} is not a number")
    return (text.astype(float) / np.where(is_percent, 100, 1)).reindex(cells.index)


def are_whole(values: Floats) -> bool:
    """Whether int64 holds them all exactly."""
    return bool((np.abs(values) < 2**53).all() and (values % 1 == 0).all())


def _are_codes(texts: list[str], heading: str) -> bool:
    """Whether numbers would lose something, as they would of 007, of 3E2, or of 1.10 beside 1.1."""
    if any(map(_CODE.fullmatch, texts)):
        return True
    if is_identifier(heading):
        return not all(map(_WHOLE.fullmatch, texts))
    is_dotted = all(map(_DOTTED.fullmatch, texts))
    return is_dotted and len({text.rstrip("0") for text in texts}) < len(texts)


def to_column(cells: "pd.Series[str]", comma_is_decimal: bool, heading: str) -> "pd.Series[Any]":
    """Numbers if every tidy cell is one, else text. Identifiers stay text."""
    # Columns mostly repeat a few values, so each is parsed once.
    codes, distinct = pd.factorize(cells)
    texts = distinct.tolist()
    if _are_codes(texts, heading):
        return cells
    numbers: Any = texts
    if comma_is_decimal or not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        if any(text.endswith("%") for text in texts):  # Only their use shows what they mean.
            return cells
        try:
            numbers = to_numbers(pd.Series(distinct), comma_is_decimal)
        except ValueError:
            return cells
    values = np.append(np.array(numbers, np.float64), np.nan)[codes]
    return pd.Series(values.astype(np.int64) if are_whole(values) else values, cells.index)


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
