"""Where the leaves of an image lie, and their reading order."""

from typing import NamedTuple, Self

import numpy as np

from phytospec.aliases import Array, Floats, Image, Indices
from phytospec.engine.windows import Windows
from phytospec.segment.runs import Runs

_MOST_COMPARED = 400  # Leaves whose neighbours show the slant of the rows.
_ROW_GAP, _ROW_HEIGHT = 0.35, 1.2  # In the leaves' usual height.


class Extents(NamedTuple):
    """For each leaf number from 1. One that is not in the image has no area, and NaN."""

    areas: Indices
    centres: Floats  # Its line and sample.
    boxes: Indices  # Its top, left, bottom and right. The last two lie just outside it.

    @classmethod
    def of(cls, image: Image, windows: Windows, count: int) -> Self:
        sums = np.zeros((3, count), np.int64)  # Whole numbers, so no window changes the rounding.
        boxes = np.zeros((4, count), np.intp)
        boxes[:2] = max(windows.shape)
        for lines in windows:
            runs = Runs.of(image[lines])
            _, line, left = runs.places(lines.start)
            leaf, right = runs.values - 1, left + runs.lengths
            factors = np.full_like(line, 2), 2 * line, left + right - 1
            for total, doubled in zip(sums, factors, strict=True):
                np.add.at(total, leaf, doubled * runs.lengths)
            for edge, values in enumerate((line, left, line + 1, right)):
                (np.minimum if edge < 2 else np.maximum).at(boxes[edge], leaf, values)
        with np.errstate(invalid="ignore"):
            return cls(sums[0] // 2, (sums[1:] / sums[0]).T, (boxes * (sums[0] > 0)).T)

    def take(self, rows: Indices) -> "Extents":
        return Extents(self.areas[rows], self.centres[rows], self.boxes[rows])

    @property
    def usual_area(self) -> float:
        """Half of all the pixels are in leaves this large, so specks do not count."""
        areas = np.sort(self.areas)
        return float(areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)])


def values_at(image: Array, points: Array) -> Array:
    """Those of the nearest pixels. Points are complex: sample + 1j * line."""
    down = np.rint(points.imag).astype(np.intp).clip(0, image.shape[0] - 1)
    return image[down, np.rint(points.real).astype(np.intp).clip(0, image.shape[1] - 1)]


def turned(points: Floats, angle: float) -> Floats:
    """Lines and samples, turned anticlockwise on the screen about the origin."""
    cos, sin = np.cos(angle), np.sin(angle)
    return points @ np.array([[cos, sin], [-sin, cos]])


def slant(centres: Floats) -> tuple[float, float]:
    """The angle within 45 degrees that rows are turned by, and their regularity from 0 to 1."""
    some = centres[:: 1 + len(centres) // _MOST_COMPARED]
    if len(centres) < 2 or len(centres) > 20 * _MOST_COMPARED:
        return 0.0, 0.0
    steps = (centres[:, 1] - some[:, 1:]) - 1j * (centres[:, 0] - some[:, :1])
    nearest = np.take_along_axis(steps, np.abs(steps).argsort(axis=1)[:, 1:2], axis=1)
    votes = np.exp(4j * np.angle(nearest))
    # Beside a gap, the nearest leaf may lie on a diagonal.
    agreeing = votes[(votes * votes.mean().conj()).real >= 0]
    return float(np.angle(agreeing.mean()) / 4), float(abs(votes.mean()))


def reading_order(extents: Extents) -> Indices:
    """The leaves row by row, and each row from the left, though the rows slant."""
    is_large = extents.areas >= extents.usual_area / 8
    angle, regularity = slant(extents.centres[is_large])
    is_regular = regularity > 0.6 and is_large.sum() >= 4
    down, across = turned(extents.centres, -angle * is_regular).T
    height = np.median((extents.boxes[:, 2] - extents.boxes[:, 0])[is_large])
    levels, tops = np.sort(down[is_large]), list[float]()
    for band in np.split(levels, 1 + np.flatnonzero(np.diff(levels) > _ROW_GAP * height)):
        reach = height * (_ROW_HEIGHT if np.ptp(band) <= _ROW_HEIGHT * height else 0.6)
        start = 0
        while start < len(band):
            tops.append(band[start])
            start = int(np.searchsorted(band, band[start] + reach, "right"))
    return np.lexsort((across, np.searchsorted(tops, down, "right")))
