"""Where a cube lies on the ground, and how ENVI states it."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from phytospec.aliases import Floats

_WGS_84, _UTM_NORTH, _UTM_SOUTH = 4326, 32600, 32700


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
        from rasterio.crs import CRS

        return str(CRS.from_user_input(self.epsg or self.wkt).to_wkt(version="WKT1_ESRI"))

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
