"""Giving the leaves of an image the places of its layout."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.aliases import Array, Image, Indices
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.data.labels import numbers_for
from phytospec.data.layout import Boxes, Layout, NumberImage, Polygons, Wells, as_key
from phytospec.diagnostics import first_few
from phytospec.engine.windows import Windows
from phytospec.io.guards import reading
from phytospec.io.images import read_png_text
from phytospec.io.outlines.shapes import Canvas, pixels_inside
from phytospec.notices import warn
from phytospec.segment.grid import Anchor, Grid, UnclearGridError, find_grid
from phytospec.segment.regions import MaskChoice, Regions, find_regions
from phytospec.segment.runs import Runs

PLACES_TEXT = "phytospec places"  # Corrected leaves hold their numbers' positions by this key.
_MOSTLY = 0.7  # A leaf with this share in one place belongs to it whole.
_CENTRAL = 0.3  # In steps of a grid.
_SEVERAL = 1.5  # A piece this many times the usual area may be several leaves.

# Each pixel's place from 1, in some lines. It need be right only where there are leaves.
type Zones = Callable[[slice, Array], Array]


class PlacedRegions(Regions):
    """A leaf's number is its place's row in the layout, from 1. Higher ones have no place."""

    def __init__(self, windows: Windows, numbers: Image, layout: Layout) -> None:
        super().__init__(windows, windows.image(lambda lines: numbers[lines] != 0))
        self._numbers, self.layout, self.places = numbers, layout, len(layout)

    @cached_property
    def _numbered(self) -> tuple[Image, int]:
        highest = max(int(self._numbers[lines].max()) for lines in self.windows)
        return self._numbers, max(highest, self.places)


def _box_zones(boxes: Boxes, cube: Cube, name: str) -> Zones:
    edges = np.rint(boxes.edges).astype(np.intp)
    if not ((edges[:, :2] < cube.shape[:2]) & (edges[:, 2:] > 0)).all(axis=1).any():
        raise ValueError(f"No box of {name} lies on {cube.name}. Boxes are in pixels.")
    edges = edges.clip(0, [*cube.shape[:2], *cube.shape[:2]])

    def zones(lines: slice, leaves: Array) -> Array:
        """Where boxes overlap, a pixel goes to the one that it lies deepest in."""
        found, depths = np.zeros(leaves.shape, np.int32), np.zeros(leaves.shape, np.int32)
        for place in np.flatnonzero((edges[:, 0] < lines.stop) & (edges[:, 2] > lines.start)):
            top, left, bottom, right = edges[place]
            down, across = np.ogrid[max(top, lines.start) : min(bottom, lines.stop), left:right]
            depth = np.minimum(
                np.minimum(down - top + 1, bottom - down),
                np.minimum(across - left + 1, right - across),
            )
            box = slice(max(top - lines.start, 0), bottom - lines.start), slice(left, right)
            found[box][depth > depths[box]] = place + 1
            np.maximum(depths[box], depth, out=depths[box], casting="unsafe")
        return found

    return zones


def _polygon_zones(polygons: Polygons, cube: Cube, layout: Layout) -> Zones:
    numbers: list[str | None] = list(map(str, range(1, len(layout) + 1)))
    with reading(Path(layout.name), "layout for this cube"):
        shapes = polygons.features.shapes(numbers, Canvas(cube.shape[:2], cube.geography))
    spans = np.array([np.quantile(shape.rings[0][:, 1], [0, 1]) for shape in shapes])

    def zones(lines: slice, leaves: Array) -> Array:
        found = np.zeros(leaves.shape, np.int32)
        for at in np.flatnonzero((spans[:, 0] < lines.stop) & (spans[:, 1] > lines.start)):
            inside = pixels_inside(shapes[at].rings, *cube.shape[:2], lines)
            found.flat[inside - lines.start * leaves.shape[1]] = int(shapes[at].name)
        return found

    return zones


def _image_zones(image: NumberImage, cube: Cube) -> Zones:
    values, order = numbers_for("layout", image.path, cube).image, image.numbers.argsort()

    def zones(lines: slice, leaves: Array) -> Array:
        runs = Runs.of(values[lines])
        places = order[np.searchsorted(image.numbers[order], runs.values).clip(max=len(order) - 1)]
        return runs.paint(((places + 1) * (image.numbers[places] == runs.values)).astype(np.int32))

    return zones


def _grid_zones(grid: Grid) -> Zones:
    def zones(lines: slice, leaves: Array) -> Array:
        found, (down, across) = np.zeros(leaves.shape, np.int32), np.nonzero(leaves)
        found[down, across] = grid.places_at(np.column_stack([down + lines.start, across]))
        return found

    return zones


def _owners(regions: Regions, zones: Zones) -> Indices:
    """For each leaf number: the place that has most of it, 0 for none, or -1 if that is unclear."""
    parts = []
    for lines in regions.windows:
        leaves = regions.image[lines]
        pairs = leaves.astype(np.int64) << 32 | zones(lines, leaves)
        starts = np.flatnonzero(np.diff(pairs.ravel(), prepend=-1))
        parts.append((pairs.flat[starts], np.diff(starts, append=pairs.size)))
    keys, lengths = map(np.concatenate, zip(*parts, strict=True))
    keys, which = np.unique(keys, return_inverse=True)
    leaf, place, shared = keys >> 32, keys & 0xFFFFFFFF, np.bincount(which, lengths)
    is_most = (shared >= _MOSTLY * np.bincount(leaf, shared)[leaf]) & (leaf > 0)
    owners = np.full(regions.highest_number + 1, -1)
    owners[leaf[is_most]] = place[is_most]
    return owners


def _by_owners(regions: Regions, zones: Zones, owners: Indices) -> Image:
    """A leaf without a clear owner is cut along the places' borders."""
    owners = np.append(0, owners[1:]).astype(np.int32)

    def numbers(lines: slice) -> Array:
        leaves = regions.image[lines]
        found = owners.take(leaves)
        return np.where(found < 0, zones(lines, leaves), found) if owners.min() < 0 else found

    return regions.windows.image(numbers)


def _on_grid(regions: Regions, cube: Cube, layout: Layout, anchor: Anchor | None) -> Image:
    assert isinstance(layout.places, Wells)
    extents, unnamed = regions.extents, len(layout) + np.arange(regions.highest_number + 1)
    remedy = "Name them in the page of phytospec view, or give boxes."
    try:
        grid = find_grid(layout.places, extents, regions.windows.shape, anchor)
    except UnclearGridError as error:
        warn(f"The leaves of {cube.name} have no position, since {error}. {remedy}")
        return _by_owners(regions, lambda _, leaves: leaves, unnamed)
    zones, usual = _grid_zones(grid), extents.usual_area
    owners, centres = _owners(regions, zones), np.nan_to_num(extents.centres)
    cells, areas = grid.cells(centres), np.append(0, extents.areas)
    is_single = (owners < 0) & (areas < _SEVERAL * usual)
    nearest = np.append(0, grid.places_at(centres))
    is_taken = np.isin(np.arange(len(layout) + 1), owners[areas > usual / 3])
    owners[is_single] = nearest[is_single]
    # It is better to leave a leaf without a name than to give it its neighbour's.
    offsets = cells - np.rint(cells)
    towards = np.rint(cells) + np.sign(offsets) * (np.abs(offsets) > _CENTRAL)
    rival = np.append(0, grid.places_of(towards))
    is_settled = (rival == nearest) | (((rival == 0) | is_taken[rival]) & ~is_taken[nearest])
    is_between = is_single & ~is_settled & (nearest > 0)
    owners[is_between] = 0
    if len(between := np.flatnonzero(is_between & (areas > usual / 3))):
        near = first_few(layout.positions[place - 1] for place in nearest[between])
        warn(
            f"In {cube.name}, leaves near {near} lie between wells, and have no position. {remedy}"
        )
        owners[between] = unnamed[1 : len(between) + 1]
    return _by_owners(regions, zones, owners)


def _as_corrected(regions: Regions, layout: Layout, names: list[str]) -> Image:
    """The layout may have been sorted anew since the user named the leaves."""
    rows = {as_key(name): row for row, name in enumerate(layout.positions, 1)}
    owners = len(layout) + np.arange(max(regions.highest_number, len(names)) + 1)
    owners[len(names) + 1 :] -= len(names) * (set(map(as_key, names)) <= rows.keys())
    for number, name in enumerate(names, 1):
        owners[number] = rows.get(as_key(name), owners[number])
    return _by_owners(regions, lambda _, leaves: leaves, owners)


def place_leaves(
    regions: Regions,
    cube: Cube,
    layout: Layout | None,
    leaf_image: Any = None,
    anchor: Anchor | None = None,
) -> Regions:
    """`leaf_image` is what gave the `regions`, if anything. The page's may name their places."""
    if layout is None:
        return regions
    places, windows = layout.places, regions.windows
    if isinstance(places, Wells) and regions.mask is None:
        regions = find_regions(cube, "auto")
    if isinstance(leaf_image, Path) and (names := read_png_text(leaf_image, PLACES_TEXT)):
        numbers = _as_corrected(regions, layout, json.loads(names))
    elif regions.is_empty:
        numbers = regions.image
    elif isinstance(places, Wells):
        numbers = _on_grid(regions, cube, layout, anchor)
    elif isinstance(places, Boxes) and regions.mask is not None:
        zones = _box_zones(places, cube, layout.name)
        numbers = _by_owners(regions, zones, _owners(regions, zones))
    else:
        if isinstance(places, Boxes):
            zones = _box_zones(places, cube, layout.name)
        elif isinstance(places, Polygons):
            zones = _polygon_zones(places, cube, layout)
        else:
            zones = _image_zones(places, cube)
        numbers = windows.image(lambda at: zones(at, mask := regions.mask_of(at)) * mask)
    return PlacedRegions(regions.windows, numbers, layout)


def leaves_of(capture: Capture, cube: Cube, mask: MaskChoice) -> Regions:
    """With any corrections from the page, and any layout."""
    corrected = capture.drawn.leaves if capture.drawn and capture.drawn.leaves.is_file() else None
    return place_leaves(
        find_regions(cube, mask, leaf_image=corrected), cube, capture.layout, corrected
    )
