"""The text of an ENVI header, as keys and values."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.cubes.esri_header import esri_fields, is_esri
from phytospec.io.guards import reading
from phytospec.io.text import read_text

_MOST_HEADER_BYTES = 16 << 20


class Header:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.fields: dict[str, str] = {}
        lines = read_text(path, _MOST_HEADER_BYTES, "an ENVI header").strip().splitlines()
        self.is_esri = not "".join(lines[:1]).upper().startswith("ENVI")
        if not self.is_esri:
            self._parse(iter(lines[1:]))
        elif not is_esri(text := "\n".join(lines)):
            raise self.error("this is not an ENVI header, whose first line is ENVI")
        else:
            with reading(path, "ESRI header"):
                self.fields = esri_fields(text)

    def _parse(self, lines: Iterator[str]) -> None:
        for line in lines:
            key, equals, value = line.partition("=")
            if not equals or key.lstrip().startswith(";"):
                continue
            key, value = " ".join(key.lower().split()), value.strip()
            if value.startswith("{"):
                parts = [value[1:]]
                while "}" not in parts[-1]:
                    part = next(lines, None)
                    if part is None:
                        raise self.error(f"the list of '{key}' is never closed")
                    parts.append(part)
                value = "\n".join(parts).rpartition("}")[0].strip()
            if value:
                self.fields[key] = value

    def error(self, cause: str) -> ValueError:
        return ValueError(f"{self.path}: {cause}.")

    def text(self, key: str, default: str | None = None) -> str:
        value = self.fields.get(key, default)
        if value is None:
            raise self.error(f"the required key '{key}' is missing")
        return value

    def whole_number(self, key: str, least: int, default: str | None = None) -> int:
        text = self.text(key, default)
        if not re.fullmatch("[0-9]{1,18}", text) or int(text) < least:
            raise self.error(f"'{key}' must be a whole number from {least} up, not {text!r}")
        return int(text)

    def number(self, key: str, text: str) -> float:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise self.error(f"'{key}' holds {text!r}, which is not a number") from None

    def optional_number(self, key: str) -> float | None:
        return self.number(key, self.fields[key]) if key in self.fields else None

    def names(self, key: str) -> list[str]:
        return (
            [" ".join(name.split()) for name in self.fields[key].split(",")]
            if key in self.fields
            else []
        )

    def band_values(self, key: str, bands: int) -> Floats | None:
        if key not in self.fields:
            return None
        text = self.fields[key].removeprefix("c(").removesuffix(")")  # As R writes a list.
        items = text.replace(",", " ").replace(";", " ").split()
        if len(items) == 2 * bands:
            # Decimal commas, as in "377,80, 382,69": a space parts values but not their halves.
            pairs = re.findall(r"(?<![\d,.])\d+,\d+(?![\d.]|,\d)", text)
            items = pairs if len(pairs) == bands else items
        if len(items) != bands:
            raise self.error(f"'{key}' lists {len(items)} values for {bands} bands")
        try:
            return np.array(items, np.float64)
        except ValueError:
            return np.array([self.number(key, item) for item in items])
