"""The classes that a study's labels share, kept as the `classes.csv` beside them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Array
from phytospec.data.labels import ROLES, read_class_names, read_roles
from phytospec.io.cells import tidy_cell, unify_spellings
from phytospec.io.csv_writing import write_csv
from phytospec.measure.severity import Severity, is_not_blade, named_healthy
from phytospec.report.colours import class_colours

_MOST_CLASSES, _LONGEST_NAME = 255, 100


def _likely_role(name: str) -> str:
    if named_healthy(np.array([name])) or name.casefold() == "leaf":
        return "healthy"
    return "ignored" if is_not_blade(name) else "diseased"


class Class(NamedTuple):
    name: str
    role: str


class Classes(dict[int, Class]):
    """By their values in the label images."""

    @classmethod
    def read(cls, path: Path) -> "Classes":
        classes, roles = cls(), read_roles(path)
        for value, name in read_class_names(path).items():
            if 0 < value <= _MOST_CLASSES:
                classes.change(value, name, roles.get(name.casefold()))
        return classes

    def write(self, path: Path) -> None:
        rows = [(value, *each) for value, each in self.items()]
        write_csv(path, pd.DataFrame(rows, columns=["class", "name", "role"]))

    def find(self, name: str) -> int | None:
        """Training takes names that differ only in case or spacing for one, and so does this."""
        *known, wanted = unify_spellings(pd.Series([*(each.name for each in self.values()), name]))
        return next((v for v, other in zip(self, known, strict=True) if other == wanted), None)

    def change(self, value: int | None, name: str, role: str | None = None) -> int:
        """Add a class, or alter the one with this `value`."""
        value, name = value or max(self, default=0) + 1, " ".join(name.split())
        role = role or _likely_role(name)
        if tidy_cell(name) != name or len(name) > _LONGEST_NAME:
            raise ValueError(f"{name!r} cannot be the name of a class.")
        if self.find(name) not in (None, value):
            raise ValueError(f"There is a class called {name} already.")
        if role not in ROLES or not 0 < value <= _MOST_CLASSES:
            raise ValueError(f"There are at most {_MOST_CLASSES} classes: {', '.join(ROLES)}.")
        self[value] = Class(name, role)
        return value

    def value_of(self, name: str) -> int:
        """It is added if it is new."""
        return self.find(name) or self.change(None, name)

    def colours(self) -> Array:
        """A row for each value from 0."""
        roles = [each.role for each in self.values()]
        healthy, _, ignored, background = (
            tuple(i for i, own in enumerate(roles) if own == r) for r in ROLES
        )
        table = np.zeros((_MOST_CLASSES + 1, 3), np.uint8)
        table[list(self)] = class_colours(len(self), Severity(healthy, ignored + background))
        return table

    def listed(self) -> list[dict[str, Any]]:
        colours = self.colours().tolist()
        return [{"value": v, **each._asdict(), "colour": colours[v]} for v, each in self.items()]
