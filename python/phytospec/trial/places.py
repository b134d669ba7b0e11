"""A row for each place in each cube: a well, a plot, a leaf that is followed, or the whole cube."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.layout import POSITION, Boxes, Layout, Polygons, Wells
from phytospec.datasets.schedule import Schedule
from phytospec.io.outlines.shapes import Canvas, box
from phytospec.segment.following import MOST_FOLLOWED, Spots, identities

MOST_PLATES = 120  # That a figure shows.


def _spots(leaves: dict[str, Array]) -> Spots:
    return Spots.of(np.column_stack([leaves["line_px"], leaves["sample_px"]]), leaves["area_px"])


def follow_leaves(
    schedule: Schedule, layouts: Sequence[Layout | None], leaves: Sequence[dict[str, Array] | None]
) -> dict[int, Indices]:
    """By the cubes that have no layout, their leaves' numbers, which hold from visit to visit."""
    tables = {
        row: table
        for row, (layout, table) in enumerate(zip(layouts, leaves, strict=True))
        if layout is None and table is not None and len(table["leaf"]) <= MOST_FOLLOWED
    }
    found: dict[int, Indices] = {}
    for series in schedule.series():
        rows = [row for row in series.tolist() if row in tables]
        found |= dict(zip(rows, identities([_spots(tables[row]) for row in rows]), strict=True))
    is_alone = np.bincount(schedule.scenes)[schedule.scenes] == 1
    return {
        row: own["leaf"] for row, own in tables.items() if schedule.are_plates and is_alone[row]
    } | found


class Plate(NamedTuple):
    """How to draw a scene's places."""

    title: str
    rows: Indices
    outlines: list[Floats]  # As x and y, with y downwards.


def _squares(centres: Array, sides: Floats) -> list[Floats]:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    return list(centres[:, None, ::-1] + corners * sides[:, None, None])


def _plate(
    schedule: Schedule, cube: int, layout: Layout | None, leaves: dict[str, Array], rows: Indices
) -> Plate:
    columns = [name for name in schedule.columns if schedule.meta[name].nunique() > 1]
    cells = schedule.meta.iloc[cube][(columns or schedule.columns)[-1:]]
    title = ", ".join(
        str(cell) if name == "cube" else f"{name} {cell}" for name, cell in cells.items()
    )
    places = layout and layout.places
    if isinstance(places, Wells):
        return Plate(title, rows, _squares(places.cells, np.full(len(rows), 0.94)))
    if isinstance(places, Boxes):
        return Plate(
            title,
            rows,
            [box(left, top, right, bottom) for top, left, bottom, right in places.edges],
        )
    if isinstance(places, Polygons):
        shapes = places.features.shapes(list(map(str, rows)), Canvas())
        rings = {int(shape.name): shape.rings[0] for shape in shapes[::-1]}
        # Northings rise as lines fall.
        heights = np.array([rings.get(row, np.full((1, 2), np.nan))[:, 1].mean() for row in rows])
        both = pd.DataFrame({"line": leaves["line_px"][: len(rows)], "height": heights})
        is_map = bool(both.cov().to_numpy()[0, 1] < 0)
        return Plate(
            title, np.array(list(rings)), [ring * (1, 1 - 2 * is_map) for ring in rings.values()]
        )
    spots = _spots(leaves)
    seen = np.flatnonzero(spots.areas[: len(rows)])
    centres = np.column_stack([spots.places.imag, spots.places.real])
    return Plate(title, rows[seen], _squares(centres[seen], np.sqrt(spots.areas[seen])))


def _last_visits(schedule: Schedule, is_mapped: list[bool]) -> list[int]:
    visits = pd.DataFrame({"scene": schedule.scenes, "time": schedule.times.values})[is_mapped]
    last = visits.sort_values("time", kind="stable", na_position="first").groupby("scene").tail(1)
    return last.sort_values("scene").index.tolist()


class Places(NamedTuple):
    meta: pd.DataFrame  # The study's columns, and those of the layouts.
    cubes: Indices  # Each row's cube.
    columns: list[str]  # Together they name a place through time. There are none if rows are cubes.
    of_leaves: list[Indices]  # For each cube, the row of each leaf number, or -1.
    cube_columns: list[str]  # The study's own.
    plates: list[Plate]  # Each scene of several places, when it was last mapped.

    @classmethod
    def of(
        cls,
        schedule: Schedule,
        layouts: Sequence[Layout | None],
        leaves: Sequence[dict[str, Array] | None],
        followed: dict[int, Indices],
    ) -> "Places":
        parts, of_leaves, start = list[pd.DataFrame](), [], 0
        whole_cube = pd.DataFrame(index=range(1))
        for row, (layout, table) in enumerate(zip(layouts, leaves, strict=True)):
            numbers = np.zeros(0, np.intp) if table is None else table["leaf"]
            rows = np.full(numbers.max(initial=0) + 1, -1)
            if layout is not None:
                parts.append(layout.table)
                rows[numbers] = np.where(numbers <= len(layout), start + numbers - 1, -1)
            elif schedule.are_plates and row in followed:
                parts.append(pd.DataFrame({POSITION: followed[row].astype(str)}))
                rows[numbers] = start + np.arange(len(numbers))
            else:
                parts.append(whole_cube)
                rows[numbers] = start
            of_leaves.append(rows)
            start += len(parts[-1])
        cubes = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        meta = schedule.meta.iloc[cubes].reset_index(drop=True)
        if all(part is whole_cube for part in parts):
            return cls(meta, cubes, [], of_leaves, list(meta.columns), [])
        own = pd.concat(parts, ignore_index=True)
        for column in own:
            meta[column] = (
                own[column].where(own[column].notna(), meta[column])
                if column in meta
                else own[column]
            )
        plates = [
            _plate(schedule, row, layouts[row], leaves[row] or {}, np.flatnonzero(cubes == row))
            for row in _last_visits(schedule, [table is not None for table in leaves])
            if len(parts[row]) > 1
        ]
        return cls(
            meta,
            cubes,
            [*schedule.columns, POSITION],
            of_leaves,
            list(schedule.meta.columns),
            plates,
        )

    def rows(self, cubes: Indices, leaves: Array) -> Indices:
        """Of a table's rows, from their cubes and leaf numbers."""
        starts = np.cumsum([0, *map(len, self.of_leaves)])
        return np.concatenate(self.of_leaves)[starts[cubes] + np.asarray(leaves, np.intp)]
