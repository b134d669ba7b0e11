"""GeoJSON, shapefiles and GeoPackages: geometries with attributes, on a map or in pixels."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.column_names import column_key
from phytospec.io.geography import Geography
from phytospec.io.outlines.shapes import Canvas, Shape
from phytospec.io.text import read_text

_KINDS = {"Polygon": "area", "LineString": "line", "Point": "points"}
_CLASS_ATTRIBUTES = (
    *("label", "class", "classification", "class_name", "classname", "category", "disease"),
    *("name", "type", "treatment"),
)
_LONGITUDE_LATITUDE = "EPSG:4326"
_ENVELOPE_BYTES = 0, 32, 48, 48, 64  # Of a GeoPackage's geometry, by three bits of its flags.


class Features(NamedTuple):
    items: list[tuple[Any, dict[str, Any]]]  # Each one's geometry, as in GeoJSON, and attributes.
    crs: str | None

    def shapes(self, names: list[str | None], canvas: Canvas) -> list[Shape]:
        """In the cube's pixels. Features without a name are left out."""
        if any("objectType" in row for _, row in self.items):  # QuPath's are in pixels.
            canvas = canvas._replace(place=None)
        named = zip(names, (geometry for geometry, _ in self.items), strict=True)
        found = [shape for name, each in named if name and each for shape in _parts(name, each)]
        return _in_pixels(found, self.crs, canvas)

    def by_class(self, canvas: Canvas) -> list[Shape]:
        attribute = _class_attribute([row for _, row in self.items])
        return self.shapes([_class_of(row, attribute) for _, row in self.items], canvas)


def _class_attribute(rows: list[dict[str, Any]]) -> str | None:
    """One of the usual names, or else the only attribute. None if nothing could name a class."""
    filled = {key for row in rows for key, value in row.items() if value not in (None, "")}
    keys = {column_key(key): key for key in sorted(filled - {"objectType", "isLocked"})}
    named = [keys[name] for name in _CLASS_ATTRIBUTES if name in keys]
    texts = [key for key in keys.values() if any(isinstance(row.get(key), str) for row in rows)]
    found = named[:1] or texts or [key for key in keys.values() if key.lower() != "fid"]
    if len(found) > 1:
        raise ValueError(f"the class could be any of {', '.join(found)}. Call that attribute label")
    return found[0] if found else None


def _class_of(row: dict[str, Any], attribute: str | None) -> str | None:
    value = "roi" if attribute is None else row.get(attribute)
    value = value.get("name") if isinstance(value, dict) else value  # As QuPath has it.
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return None if value is None else str(value).strip()


def _parts(name: str, geometry: Any) -> Iterator[Shape]:
    if geometry["type"] == "GeometryCollection":
        for each in geometry["geometries"]:
            yield from _parts(name, each)
        return
    kind, coordinates = _KINDS[geometry["type"].removeprefix("Multi")], geometry["coordinates"]
    for part in coordinates if geometry["type"].startswith("Multi") else [coordinates]:
        rings = {"area": part, "line": [part], "points": [[part]]}[kind]
        if rings := [np.array([point[:2] for point in ring], np.float64) for ring in rings if ring]:
            yield Shape(name, kind, rings)


def _on_cube(points: Floats, crs: str | None, place: Geography) -> Floats:
    import rasterio.warp

    if crs is not None and place.crs is not None:
        points = np.transpose(rasterio.warp.transform(crs, place.crs, *points.T))
    return place.to_pixels(points)


def _readings(points: Floats, crs: str | None, place: Geography | None) -> Iterator[Floats]:
    """The points in the cube's pixels, in each way that the file could mean them."""
    if place is not None:
        yield _on_cube(points, crs, place)
        if crs is None and place.crs is not None and (np.abs(points) <= (180, 90)).all():
            yield _on_cube(points, _LONGITUDE_LATITUDE, place)
    if crs is None:
        # QGIS counts the lines of an image without coordinates downwards from 0.
        yield points * (1, -1) if np.median(points[:, 1]) < 0 else points


def _in_pixels(shapes: list[Shape], crs: str | None, canvas: Canvas) -> list[Shape]:
    """Those that touch the cube. A file of plots may serve many cubes."""
    if canvas.size is None or not shapes:
        return shapes
    if crs is not None and canvas.place is None:
        raise ValueError("it is in map coordinates, and the cube has none")
    rings = [ring for shape in shapes for ring in shape.rings]
    for points in _readings(np.vstack(rings), crs, canvas.place):
        moved = iter(np.split(points, np.cumsum(list(map(len, rings)))))
        placed = [shape._replace(rings=[next(moved) for _ in shape.rings]) for shape in shapes]
        touching = [
            shape
            for shape in placed
            if (shape.rings[0].max(axis=0) >= 0).all()
            and (shape.rings[0].min(axis=0) < canvas.size[::-1]).all()
        ]
        if touching:
            return touching
    raise ValueError("none of its shapes lies on the cube. Check its coordinate system")


def parse_geojson(saved: Any) -> Features:
    listed = saved if isinstance(saved, list) else saved.get("features", [saved])
    features = [(each.get("geometry", each), each.get("properties") or {}) for each in listed]
    crs = None
    if isinstance(saved, dict) and (stated := (saved.get("crs") or {}).get("properties")):
        # Only a code is passed on, since GDAL would also take a file's name or an address.
        code = re.search(r"EPSG:(?:[0-9.]*:)?([0-9]+)$|CRS84$", stated["name"], re.IGNORECASE)
        if code is None:
            raise ValueError(f"its coordinate system {stated['name']!r} has no EPSG code")
        crs = f"EPSG:{code[1]}" if code[1] else _LONGITUDE_LATITUDE
    return Features(features, crs)


def shapefile_parts(path: Path) -> dict[str, Path]:
    """Those that are there, by their extension."""
    case = str.upper if path.suffix.isupper() else str.lower
    parts = {end: path.with_suffix(case(f".{end}")) for end in ("shp", "dbf", "prj", "cpg")}
    return {end: part for end, part in parts.items() if part.is_file()}


def read_shapefile(path: Path) -> Features:
    import shapefile
    from rasterio.crs import CRS

    parts = shapefile_parts(path)
    if "dbf" not in parts:
        raise ValueError(f"its attributes, {path.stem}.dbf, are not beside it")
    encoding = read_text(parts["cpg"]).split()[-1] if "cpg" in parts else "utf-8"
    with parts["shp"].open("rb") as shp, parts["dbf"].open("rb") as dbf:
        reader = shapefile.Reader(shp=shp, dbf=dbf, encoding=encoding, encodingErrors="replace")
        features = [
            (each.shape.points and each.shape.__geo_interface__, each.record.as_dict())
            for each in reader.iterShapeRecords()
        ]
    crs = CRS.from_wkt(read_text(parts["prj"])).to_wkt() if "prj" in parts else None
    return Features(features, crs)


def _package_geometry(blob: bytes | None) -> Any:
    import shapely

    return (
        blob and shapely.from_wkb(blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :]).__geo_interface__
    )


def read_geopackage(path: Path) -> Features:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as package:
        package.row_factory = sqlite3.Row
        layers = package.execute(
            "SELECT table_name, column_name, definition "
            "FROM gpkg_geometry_columns JOIN gpkg_spatial_ref_sys USING (srs_id)"
        ).fetchall()
        if len(layers) != 1:
            names = ", ".join(layer[0] for layer in layers)
            raise ValueError(f"it must have one layer of shapes, and has {len(layers)}: {names}")
        table, column, definition = layers[0]
        quoted = table.replace('"', '""')
        rows = list(map(dict, package.execute(f'SELECT * FROM "{quoted}"')))
    features = [(_package_geometry(row.pop(column)), row) for row in rows]
    if definition == "undefined" or definition.startswith("LOCAL_CS"):
        return Features(features, None)
    from rasterio.crs import CRS

    return Features(features, CRS.from_wkt(definition).to_wkt())
