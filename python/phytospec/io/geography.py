"""Where a cube lies on the ground, and how ENVI states it."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phytospec.aliases import Floats

_WGS_84, _UTM_NORTH, _UTM_SOUTH = 4326, 32600, 32700
_WEB_MERCATOR = 3857
_EQUATOR_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137, 0.00669438


@dataclass(frozen=True)
class Geography:
    """`x = t[0] + sample * t[1] + line * t[2]`, and y likewise, from the first pixel's corner."""

    transform: tuple[float, ...]
    epsg: int | None = None
    wkt: str | None = None
    map_info: str | None = None  # An ENVI header's own words, which may name its projection.

    def of_window(self, lines: range, samples: range) -> "Geography":
        """With a step, each pixel keeps the centre of the one that it is."""
        affine = np.reshape(self.transform, (2, 3))
        steps = np.array([samples.step, lines.step])
        corner = affine[:, 0] + affine[:, 1:] @ ([samples.start, lines.start] - (steps - 1) / 2)
        moved = tuple(np.column_stack([corner, affine[:, 1:] * steps]).ravel().tolist())
        words = None
        if self.map_info:
            items = self.map_info.split(",")
            words = ",".join([items[0], f" {_place_and_size(moved)}", *items[7:]])
        return replace(self, transform=moved, map_info=words)

    @property
    def esri_wkt(self) -> str | None:
        """The coordinate system, in the dialect that ENVI reads."""
        if self.map_info or not (self.epsg or self.wkt):
            return self.wkt
        return str(self.crs.to_wkt(version="WKT1_ESRI"))

    @property
    def crs(self) -> Any:
        """As rasterio has it, or None."""
        from rasterio.crs import CRS

        return CRS.from_user_input(self.wkt or self.epsg) if self.epsg or self.wkt else None

    @property
    def pixel_mm(self) -> float | None:
        """The side of a square with a pixel's area on the ground. None if the unit is unknown."""
        _, across, shear, y, skew, down = self.transform
        side, words = math.sqrt(abs(across * down - shear * skew)), (self.map_info or "").casefold()
        if self.epsg == _WEB_MERCATOR:
            metres: float | None = 1 / math.cosh(min(abs(y) / _EQUATOR_RADIUS, 10))
        elif "feet" in words:
            metres = 0.3048
        elif words.startswith("utm"):
            metres = 1
        else:
            metres = _metres_per_unit(self, y)
        return 1000 * metres * side if metres and 0 < side < math.inf else None

    def to_pixels(self, points: Floats) -> Floats:
        affine = np.reshape(self.transform, (2, 3))
        return np.linalg.solve(affine[:, 1:], (points - affine[:, 0]).T).T

    def describe(self) -> str:
        x, across, _, y, skew, _ = self.transform
        system = f"EPSG:{self.epsg}" if self.epsg else "no EPSG code"
        return f"corner at {x:.10g}, {y:.10g}; pixels of {math.hypot(across, skew):.6g}; {system}"


def _metres_per_unit(place: Geography, y: float) -> float | None:
    try:
        crs = place.crs
    except ValueError:
        return None
    if crs is not None and crs.is_projected:
        return float(crs.linear_units_factor[1])
    if crs is None or not crs.is_geographic or not abs(y) < 90:
        return None
    latitude = math.radians(y)
    radius = _EQUATOR_RADIUS * math.sqrt(1 - _ECCENTRICITY_SQUARED)
    radius /= 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    return math.radians(radius) * math.sqrt(math.cos(latitude))


def from_centres(x: Floats, y: Floats, stated: list[float], wkt: str | None) -> Geography | None:
    """From evenly spaced pixel centres. A `stated` transform gives the size of a single pixel."""
    transform = [0.0] * 6
    for centres, corner, size in ((x, 0, 1), (y, 3, 5)):
        steps = np.diff(centres) if len(centres) > 1 else np.array(stated[size : size + 1])
        if not (len(steps) and np.ptp(steps) < 0.01 * abs(steps.mean())):
            return None
        transform[size] = float(steps.mean())
        transform[corner] = float(centres[0]) - transform[size] / 2
    return Geography(tuple(transform), wkt=wkt)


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
    items = [re.sub(r"^wgs[ _-]?(19)?84$", "wgs-84", item) for item in items]
    if "wgs-84" in items and items[0].startswith("geographic"):
        epsg = _WGS_84
    elif "wgs-84" in items[9:] and items[0] == "utm" and re.fullmatch("[0-9]{1,2}", items[7]):
        epsg = (_UTM_SOUTH if items[8] == "south" else _UTM_NORTH) + int(items[7])
    return Geography(tuple(np.column_stack([corner, steps]).ravel().tolist()), epsg, wkt, text)


def _place_and_size(transform: tuple[float, ...]) -> str:
    x, across, shear, y, skew, down = transform
    return f"1, 1, {x!r}, {y!r}, {math.hypot(across, shear)!r}, {math.hypot(skew, down)!r}"


def to_map_info(place: Geography) -> str:
    if place.map_info:
        return place.map_info
    _, across, shear, _, _, down = place.transform
    numbers = _place_and_size(place.transform)
    angle = 180 if down > 0 and not shear else math.degrees(math.atan2(shear, across))
    turn, epsg = f", rotation={angle!r}" if angle else "", place.epsg or 0
    for base, half in ((_UTM_NORTH, "North"), (_UTM_SOUTH, "South")):
        if 1 <= epsg - base <= 60:
            return f"UTM, {numbers}, {epsg - base}, {half}, WGS-84{turn}"
    if epsg == _WGS_84:
        return f"Geographic Lat/Lon, {numbers}, WGS-84{turn}"
    return f"Arbitrary, {numbers}, 0, North{turn}"
