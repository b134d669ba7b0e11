"""Reading a layout from a sheet, a file of polygons, or an image of numbers."""

import json
import os
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Indices, Mask
from phytospec.data.layout import POSITION, Boxes, Layout, NumberImage, Polygons, Wells, as_key
from phytospec.io.column_names import PLATE_WORDS, columns_naming, find_column
from phytospec.io.guards import MOST_TEXT_BYTES, check_file, reading
from phytospec.io.images import read_label_image
from phytospec.io.outlines.features import (
    parse_geojson,
    read_geopackage,
    read_shapefile,
    shapefile_parts,
)
from phytospec.io.table import TABLE_SUFFIXES, Table, stack_sheets
from phytospec.io.text import read_text

_EDGES = "top", "left", "bottom", "right"
_NAME_WORDS = POSITION, "well", "plot", "leaf", "disc", "name", "id", "number", "value", "plant"
_NUMBER_WORDS = "number", "value", POSITION, "leaf", "plot", "id"
_IMAGES = ".png", ".tif", ".tiff"
_WELL = re.compile(r"([A-Za-z]{1,2})[ _:-]?(\d{1,3})")
_NOTHING = "empty", "blank"
_MOST_ROWS_OR_COLUMNS = 1000


def _first_naming(columns: Any, *words: str) -> Any:
    return next(iter(columns_naming(columns, words)), None)


def _text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    return cells.convert_dtypes().astype(str).str.strip()


def _row_and_column(columns: Any) -> list[Any]:
    found = [_first_naming(columns, "row"), _first_naming(columns, "column", "col")]
    return found if None not in found else []


def _has_boxes(columns: Any) -> bool:
    return all(find_column(columns, edge) for edge in _EDGES)


def place_columns(columns: Any) -> list[Any]:
    """Those that say where each row of a sheet lies in its image."""
    if _has_boxes(columns):
        return [find_column(columns, edge) for edge in _EDGES]
    well = _first_naming(columns, "well")
    return [well] if well else _row_and_column(columns) or columns_naming(columns, [POSITION])[:1]


def _counted(cell: str, name: str) -> int:
    """A is 1, and AA is 27."""
    if cell.isdecimal():
        return int(cell)
    if not re.fullmatch("[A-Za-z]{1,2}", cell):
        raise ValueError(f"{name}: a row or a column is a letter or a whole number, not {cell!r}.")
    return sum(26**at * (ord(letter) - 64) for at, letter in enumerate(cell.upper()[::-1]))


def _is_filled(own: pd.DataFrame) -> Mask:
    """A well is meant to be empty if a cell says so, or if it has none of the others' facts."""
    own = own.drop(columns=columns_naming(own.columns, PLATE_WORDS)).dropna(axis=1, how="all")
    says_empty = own.map(lambda cell: str(cell).casefold() in _NOTHING).any(axis=1)
    is_filled = (own.notna().any(axis=1) & ~says_empty).to_numpy()
    return is_filled if is_filled.any() else ~is_filled


def _wells(sheet: pd.DataFrame, columns: list[Any], name: str) -> Layout:
    if len(columns) == 1:
        names = _text(sheet[columns[0]])
        if odd := [cell for cell in names if not _WELL.fullmatch(cell)]:
            raise ValueError(f"{name}: a well is named like A1 or B12, not {odd[0]!r}.")
        pairs = [_WELL.findall(cell)[0] for cell in names]
    else:
        pairs = list(zip(*(_text(sheet[column]) for column in columns), strict=True))
        names = pd.Series([f"R{r}C{c}" if r.isdecimal() else f"{r}{c}" for r, c in pairs])
    cells = np.array([[_counted(part, name) for part in pair] for pair in pairs])
    if np.ptp(cells, axis=0).max() >= _MOST_ROWS_OR_COLUMNS:
        raise ValueError(f"{name}: a grid has at most {_MOST_ROWS_OR_COLUMNS} rows and columns.")
    if given := _first_naming(sheet.columns, POSITION):
        names = _text(sheet[given])
    else:  # A1 and a01 are one well.
        names = names.groupby(list(cells.T)).transform("first")
    own = sheet.drop(columns=[*columns, *_row_and_column(sheet.columns), given], errors="ignore")
    return Layout(_named(sheet, names, given), Wells(cells, _is_filled(own)), name)


def _named(sheet: pd.DataFrame, names: "pd.Series[str]", source: Any = None) -> pd.DataFrame:
    """`position` first. `leaf` is the name of a column of ours, so `position` takes its place."""
    is_replaced = source is not None and as_key(source) in (POSITION, "leaf")
    own = sheet.drop(columns=[source] * is_replaced)
    return pd.concat([names.rename(POSITION), own], axis=1)


def _by_name(sheet: pd.DataFrame) -> pd.DataFrame:
    """Places that no column names are numbered."""
    full = [column for column in sheet if sheet[column].notna().all()]
    names = columns_naming(full, _NAME_WORDS)
    plates = columns_naming(full, [*PLATE_WORDS, "cube", "image"])
    distinct = (column for column in names if not sheet.duplicated([*plates, column]).any())
    column = _first_naming(full, POSITION) or next(distinct, None)
    if column is None:
        return _named(sheet, _text(pd.Series(1 + sheet.index)), find_column(sheet, POSITION))
    return _named(sheet, _text(sheet[column]), column)


def _boxes(sheet: pd.DataFrame, columns: list[Any], name: str) -> Layout:
    edges = sheet[columns].apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
    table = _by_name(sheet.drop(columns=columns))
    if len(odd := np.flatnonzero(~(edges[:, :2] < edges[:, 2:]).all(axis=1))):
        raise ValueError(
            f"{name}: the box {table[POSITION][odd[0]]} needs four numbers, with top less than "
            "bottom, and left less than right."
        )
    return Layout(table, Boxes(edges), name)


def of_sheet(sheet: pd.DataFrame, name: str) -> Layout:
    sheet = sheet.rename(columns=str).dropna(how="all").reset_index(drop=True)
    if not (columns := place_columns(sheet.columns)) or sheet.empty:
        raise ValueError(
            f"{name} is not a layout. It needs rows with a well, or a row and a column, or "
            "top, left, bottom and right."
        )
    if sheet[columns].isna().any(axis=None):
        raise ValueError(f"{name}: a row has nothing in {' or '.join(columns)}.")
    return (_boxes if _has_boxes(sheet.columns) else _wells)(sheet, columns, name)


def _is_plate_map(names: list[str]) -> bool:
    return len(names) > 2 and names[1:] == list(map(str, range(1, len(names))))


def _listed_wells(plate_map: pd.DataFrame) -> pd.DataFrame:
    """A sheet that is drawn like the plate, with a genotype in each cell."""
    cells = plate_map.set_index(plate_map.columns[0]).convert_dtypes().astype("string").stack()
    wells = [f"{row}{column}" for row, column in cells.index]
    return pd.DataFrame({"well": wells, "genotype": cells.to_numpy()})


def _read_sheet(path: Path, is_header: Any) -> pd.DataFrame:
    parts = []
    for table in Table(path).sheets:
        if table.find_header(lambda names: bool(is_header(names)) or _is_plate_map(names)).header:
            rows = table.read([])[0]
            parts.append((table, _listed_wells(rows) if _is_plate_map(table.header) else rows))
    return stack_sheets(parts).reset_index(drop=True) if parts else pd.DataFrame()


def _beside(path: Path, suffixes: tuple[str, ...]) -> Path | None:
    return next(filter(Path.is_file, map(path.with_suffix, suffixes)), None)


def _number_image(image: Path, sheet_path: Path | None) -> Layout:
    numbers: Indices
    if sheet_path is None:
        numbers = np.setdiff1d(read_label_image(image)[0], 0)
        sheet = pd.DataFrame({POSITION: numbers})
    else:
        sheet = _read_sheet(sheet_path, lambda names: columns_naming(names, _NUMBER_WORDS))
        whole = [column for column in sheet if sheet[column].dtype.kind in "iu"]
        if (column := _first_naming(whole, *_NUMBER_WORDS)) is None:
            raise ValueError(f"{sheet_path} needs a column number, with the values of {image}.")
        numbers = sheet[column].to_numpy()
    files = (image, sheet_path) if sheet_path else (image,)
    return Layout(_by_name(sheet), NumberImage(image.absolute(), numbers), str(image), files)


def _polygons(path: Path) -> Layout:
    suffix = path.suffix.lower()
    with reading(path, "file of polygons"):
        if suffix in (".shp", ".gpkg"):
            features = (read_shapefile if suffix == ".shp" else read_geopackage)(path)
        else:
            features = parse_geojson(json.loads(read_text(path, kind="a file of polygons")))
        if not features.items or not all(
            each and "Polygon" in each["type"] for each, _ in features.items
        ):
            raise ValueError("each of its features must be a polygon")
    plain = [
        {k: v for k, v in row.items() if np.ndim(v) == 0 and not isinstance(v, dict | bytes)}
        for _, row in features.items
    ]
    sheet = pd.DataFrame(plain, range(len(plain))).drop(columns="fid", errors="ignore")
    files = tuple(shapefile_parts(path).values()) if suffix == ".shp" else (path,)
    return Layout(_by_name(sheet.replace("", np.nan)), Polygons(features), str(path), files)


@lru_cache(maxsize=8)
def _read(path: Path, _: Any) -> Layout:
    suffix = path.suffix.lower()
    if suffix in (".geojson", ".json", ".shp", ".gpkg"):
        return _polygons(path)
    if suffix in _IMAGES:
        return _number_image(path, _beside(path, TABLE_SUFFIXES))
    sheet, image = _read_sheet(path, place_columns), _beside(path, _IMAGES)
    has_names_alone = set(place_columns(sheet.columns)) <= {find_column(sheet.columns, POSITION)}
    are_wells = any(_WELL.fullmatch(str(cell)) for cell in sheet.get(POSITION, []))
    if image and has_names_alone and not are_wells:
        return _number_image(image, path)
    return replace(of_sheet(sheet, str(path)), files=(path,))


def read_layout(source: Any) -> Layout:
    """From a file or a DataFrame."""
    if isinstance(source, Layout):
        return source
    if isinstance(source, pd.DataFrame):
        return of_sheet(source, "The layout")
    if not isinstance(source, str | os.PathLike):
        raise ValueError("A layout is a file or a DataFrame.")
    path = Path(source)
    check_file(path, MOST_TEXT_BYTES)
    # Every cube of a study may ask for the same file.
    parts = filter(Path.is_file, [path, *map(path.with_suffix, (*TABLE_SUFFIXES, ".dbf"))])
    return _read(path, (Path.cwd(), *(part.stat().st_ctime_ns for part in parts)))


def with_columns(layout: Layout, rows: pd.DataFrame, key: Any) -> Layout:
    """`rows` of a study, whose column `key` names places of `layout`, add their columns to it."""
    known = pd.Index(layout.table[POSITION].map(as_key))
    if len(missing := rows[key][~rows[key].map(as_key).isin(known)]):
        raise ValueError(f"{layout.name} has no place called {missing.iloc[0]}.")
    own = rows.set_index(rows[key].map(as_key)).drop(columns=key).reindex(known)
    table = own.reset_index(drop=True).combine_first(layout.table)
    return replace(layout, table=table[list(dict.fromkeys([*layout.table, *own]))])
