"""Where a cube lies on the ground, as ENVI and GeoTIFF state it."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from phytospec.aliases import Floats

_SCALE, _TIE_POINT, _MATRIX, _KEYS, _DOUBLES, _TEXTS = 33550, 33922, 34264, 34735, 34736, 34737
_MODEL, _RASTER, _GEOGRAPHIC, _PROJECTED, _PROJECTION_NAME = 1024, 1025, 2048, 3072, 3073
_USER_DEFINED, _PIXEL_IS_POINT = 32767, 2
_WGS_84, _UTM_NORTH, _UTM_SOUTH = 4326, 32600, 32700
_WKT_PREFIX = "ESRI PE String = "  # By this, GDAL and ArcGIS find a description in a citation.


@dataclass(frozen=True)
class Geography:
    """`x = t[0] + sample * t[1] + line * t[2]`, and y likewise, from the first pixel's corner."""

    transform: tuple[float, ...]
    epsg: int | None = None
    wkt: str | None = None
    # The source's own words, which a file of the same format gets unchanged.
    map_info: str | None = None
    geo_tags: tuple[tuple[int, Any], ...] = ()

    def to_pixels(self, points: Floats) -> Floats:
        affine = np.reshape(self.transform, (2, 3))
        return np.linalg.solve(affine[:, 1:], (points - affine[:, 0]).T).T

    def describe(self) -> str:
        x, across, _, y, skew, _ = self.transform
        system = f"EPSG:{self.epsg}" if self.epsg else "no EPSG code"
        return f"corner at {x:.10g}, {y:.10g}; pixels of {math.hypot(across, skew):.6g}; {system}"


def from_map_info(text: str, wkt: str | None = None) -> Geography | None:
    """The projection, a reference pixel counted from 1, its place, the pixel size, and more."""
    items = [item.strip().casefold() for item in text.split(",")]
    named = dict(item.replace(" ", "").split("=", 1) for item in items if "=" in item)
    try:
        sample, line, x, y, width, height = map(float, items[1:7])
        angle = math.radians(float(named.get("rotation", 0)))
        cos, sin = math.cos(angle), math.sin(angle)
    except ValueError:
        return None
    steps = np.array([[cos * width, sin * width], [sin * height, -cos * height]])
    if abs(angle) == math.pi:  # GDAL marks an image with south up in this way.
        steps = np.diag([width, height])
    corner = [x, y] - np.diag([width, -height]) @ [sample - 1, line - 1]
    epsg = None
    if "wgs-84" in items and items[0].startswith("geographic"):
        epsg = _WGS_84
    elif "wgs-84" in items[9:] and items[0] == "utm" and re.fullmatch("[0-9]{1,2}", items[7]):
        epsg = (_UTM_SOUTH if items[8] == "south" else _UTM_NORTH) + int(items[7])
    return Geography(tuple(np.column_stack([corner, steps]).ravel().tolist()), epsg, wkt, text)


def to_map_info(place: Geography) -> str:
    if place.map_info:
        return place.map_info
    x, across, shear, y, skew, down = place.transform
    numbers = f"1, 1, {x!r}, {y!r}, {math.hypot(across, shear)!r}, {math.hypot(skew, down)!r}"
    angle = 180 if down > 0 and not shear else math.degrees(math.atan2(shear, across))
    turn, epsg = f", rotation={angle!r}" * bool(angle), place.epsg or 0
    for base, half in ((_UTM_NORTH, "North"), (_UTM_SOUTH, "South")):
        if 1 <= epsg - base <= 60:
            return f"UTM, {numbers}, {epsg - base}, {half}, WGS-84{turn}"
    if epsg == _WGS_84:
        return f"Geographic Lat/Lon, {numbers}, WGS-84{turn}"
    return f"Arbitrary, {numbers}, 0, North{turn}"


def from_geo_tags(tags: dict[int, Any]) -> Geography | None:
    if _MATRIX in tags:
        affine = np.reshape(tags[_MATRIX], (4, 4))[:2, [3, 0, 1]]
    elif _SCALE in tags and _TIE_POINT in tags:
        (width, height), (sample, line, _, x, y) = tags[_SCALE][:2], tags[_TIE_POINT][:5]
        affine = np.array([[x - sample * width, width, 0], [y + line * height, 0, -height]])
    else:
        return None
    keys = {
        key: value
        for key, home, _, value in np.reshape(tags.get(_KEYS, ()), (-1, 4))[1:]
        if not home
    }
    if keys.get(_RASTER) == _PIXEL_IS_POINT:
        affine[:, 0] -= affine[:, 1:].sum(axis=1) / 2
    code = keys.get(_PROJECTED if keys.get(_MODEL) == 1 else _GEOGRAPHIC, _USER_DEFINED)
    wkt = str(tags.get(_TEXTS, "")).partition(_WKT_PREFIX)[2].partition("|")[0]
    own = _SCALE, _TIE_POINT, _MATRIX, _KEYS, _DOUBLES, _TEXTS
    return Geography(
        tuple(affine.ravel().tolist()),
        None if code == _USER_DEFINED else int(code),
        wkt or None,
        geo_tags=tuple((tag, tags[tag]) for tag in own if tag in tags),
    )


def _new_geo_tags(place: Geography) -> dict[int, Any]:
    x, across, shear, y, skew, down = place.transform
    tags: dict[int, Any] = {_MATRIX: (across, shear, 0, x, skew, down, 0, y, *[0] * 7, 1)}
    if not (shear or skew) and down < 0:
        tags = {_SCALE: (across, -down, 0), _TIE_POINT: (0, 0, 0, x, y, 0)}
    keys = [(_RASTER, 0, 1, 1)]
    if place.epsg:
        is_geographic = 4000 <= place.epsg < 5000
        keys.append((_MODEL, 0, 1, 1 + is_geographic))
        keys.append((_GEOGRAPHIC if is_geographic else _PROJECTED, 0, 1, place.epsg))
    elif place.wkt:
        tags[_TEXTS] = f"{_WKT_PREFIX}{place.wkt}|".encode("ascii", "replace").decode()
        keys += [(_MODEL, 0, 1, _USER_DEFINED), (_PROJECTION_NAME, _TEXTS, len(tags[_TEXTS]), 0)]
    return tags | {_KEYS: np.ravel([(1, 1, 0, len(keys)), *sorted(keys)]).tolist()}


def to_geo_tags(place: Geography | None) -> list[tuple[Any, ...]]:
    """As tifffile's `extratags`."""
    tags = {} if place is None else dict(place.geo_tags) or _new_geo_tags(place)
    kinds = {_KEYS: "H", _TEXTS: "s"}
    return [(tag, kinds.get(tag, "d"), np.size(value), value, True) for tag, value in tags.items()]
