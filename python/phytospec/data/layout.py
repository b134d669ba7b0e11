"""A layout: the named places of an image, such as wells or plots, with their own columns."""

import hashlib
import pickle
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from phytospec.aliases import Floats, Indices, Mask
from phytospec.diagnostics import first_few
from phytospec.io.column_names import PLATE_WORDS, column_key, columns_naming

if TYPE_CHECKING:
    import pandas as pd

    from phytospec.io.outlines.features import Features

POSITION = "position"


class Wells(NamedTuple):
    """Places on a grid, which is yet to be found in the image."""

    cells: Indices  # Each one's row and column.
    is_filled: Mask  # By what the sheet says of it.

    def take(self, rows: Indices) -> "Wells":
        return Wells(self.cells[rows], self.is_filled[rows])


class Boxes(NamedTuple):
    edges: Floats  # Each one's top, left, bottom and right.

    def take(self, rows: Indices) -> "Boxes":
        return Boxes(self.edges[rows])


class Polygons(NamedTuple):
    features: "Features"

    def take(self, rows: Indices) -> "Polygons":
        return Polygons(self.features._replace(items=[self.features.items[row] for row in rows]))


class NumberImage(NamedTuple):
    path: Path
    numbers: Indices  # Each place's value in it.

    def take(self, rows: Indices) -> "NumberImage":
        return NumberImage(self.path, self.numbers[rows])


def as_key(cell: Any) -> str:
    """The same for cells that a person would call equal, such as 1 and 1.0, or A01 and a1."""
    text = re.sub(r"^(\d+)\.0$", r"\1", str(cell).strip().casefold().replace("\\", "/"))
    return re.sub(r"^([a-z]{0,2})0+(?=\d+$)", r"\1", text)


def _keys(cells: "pd.Series[Any]") -> "pd.Series[str]":
    return cells.map({cell: as_key(cell) for cell in cells.unique()})


@dataclass(frozen=True, eq=False)
class Layout:
    """`table` has a row for each place: its `position`, and the user's own columns."""

    table: "pd.DataFrame"
    places: Wells | Boxes | Polygons | NumberImage
    name: str  # What messages call it.
    files: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.table)

    @property
    def positions(self) -> list[str]:
        return self.table[POSITION].tolist()

    @property
    def digest(self) -> str:
        """Of all that decides a map. The user's own columns do not."""
        places: Any = self.places
        if isinstance(places, Polygons):
            places = [geometry for geometry, _ in places.features.items], places.features.crs
        return hashlib.sha256(pickle.dumps((self.positions, places))).hexdigest()

    def take(self, rows: Indices) -> Self:
        table = self.table.iloc[rows].reset_index(drop=True)
        return replace(self, table=table, places=self.places.take(rows))

    def for_cube(self, name: str, columns: Mapping[str, Any]) -> Self:
        """One sheet may hold many plates. The columns that it shares with a study pick a cube's."""
        known = {column_key(key): cell for key, cell in columns.items() if cell == cell}
        shared = [column for column in self.table.columns if column_key(column) in known]
        own = self
        if cubes := [
            column for column in self.table.columns if column_key(column) in ("cube", "image")
        ]:
            stems = _keys(self.table[cubes[0]]).str.replace(r".*/|\.\w+$", "", regex=True)
            is_own = _keys(self.table[cubes[0]]) == as_key(name)
            is_own = is_own if is_own.any() else stems == Path(as_key(name)).stem
            own = self._where(is_own, f"the cube {name}")
            own = replace(own, table=own.table.drop(columns=cubes))
        plates = columns_naming(shared, PLATE_WORDS)
        for column in dict.fromkeys([*plates, *shared]):
            if column in plates or own._repeated():
                if own.table[column].isna().any():
                    raise ValueError(f"{self.name}: a row has nothing in {column}.")
                wanted = known[column_key(column)]
                is_own = _keys(own.table[column]) == as_key(wanted)
                own = own._where(is_own, f"{column} {wanted}")
        if repeated := own._repeated():
            raise ValueError(
                f"{self.name} names some places twice: {first_few(repeated)}. If it holds several "
                "plates, give it and the study the same column, such as plate."
            )
        return own

    def _where(self, is_own: "pd.Series[bool]", wanted: str) -> Self:
        if not is_own.any():
            raise ValueError(f"{self.name} has no place for {wanted}.")
        return self if is_own.all() else self.take(np.flatnonzero(is_own))

    def _repeated(self) -> list[str]:
        names = self.table[POSITION]
        return list(dict.fromkeys(names[names.duplicated()]))

    def columns_of(self, leaves: Indices) -> "pd.DataFrame":
        """A row for each leaf number. Those that have no place get empty cells."""
        return self.table.reindex(leaves - 1).reset_index(drop=True)
