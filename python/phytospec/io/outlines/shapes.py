"""From named shapes to an image of labels."""

import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.io.geography import Geography
from phytospec.io.listing import name_key

_FARTHEST = 1e7
_MOST_MASK_PIXELS = 100_000_000


class Shape(NamedTuple):
    """Points are (x, y), from the top left corner of the first pixel."""

    name: str
    kind: str  # "area", whose later rings may be holes; "line"; or "points".
    rings: Sequence[Floats]


class Canvas(NamedTuple):
    """The cube that shapes are for. Without one, as for `info`, all its parts are None."""

    size: tuple[int, ...] | None = None  # Lines and samples.
    place: Geography | None = None
    file: Path | None = None

    def require_size(self, lines: object, samples: object) -> None:
        """Those of the image that the shapes were drawn on, if they are known."""
        if (
            self.size
            and lines
            and samples
            and (float(str(lines)), float(str(samples))) != self.size
        ):
            raise ValueError(
                f"it was drawn on {lines} x {samples} pixels, but the cube has {self.size[0]} "
                f"lines and {self.size[1]} samples"
            )

    def own_images(self, names: Sequence[str]) -> list[int]:
        """Among the images of a file of outlines, the cube's. They may be its previews."""
        if self.size is None or (len(names) == 1 and self.file is None):
            return list(range(len(names)))
        own = PureWindowsPath(name_key(str((self.file or Path()).absolute())))
        images = [PureWindowsPath(name_key(name)) for name in names]
        found = [at for at, image in enumerate(images) if image.stem == own.stem] or [
            at
            for at, image in enumerate(images)
            if re.search(
                rf"(^|[_.]){re.escape(own.stem)}([_.](rgb|preview|jpe?g|png)|$)", image.stem
            )
        ]
        if len(found) > 1:
            found = [at for at in found if images[at].parent.name == own.parent.name] or found
        if len(names) == 1 and not found:
            return [0]
        if len(found) != 1:
            raise ValueError(
                f"{len(found)} of its {len(names)} images are named like the cube {own.name}. "
                "Exactly one must be"
            )
        return found


def run_pixels(runs: Sequence[int], width: int, most: int) -> Floats:
    """The (across, down) of every second run's pixels, in rows of `width`, and `most` in all."""
    lengths = np.array(runs, np.int64)
    if width < 1 or (lengths < 0).any() or sum(map(int, runs)) > min(most, _MOST_MASK_PIXELS):
        raise ValueError("a mask's runs do not fit its size")
    places = np.flatnonzero(np.repeat(np.arange(len(lengths)) % 2 == 1, lengths))
    return np.column_stack([places % width, places // width]) + 0.5


def box(left: float, top: float, right: float, bottom: float) -> Floats:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float64)


def ellipse(left: float, top: float, right: float, bottom: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    unit = (np.column_stack([np.cos(angles), np.sin(angles)]) + 1) / 2
    return np.asarray([left, top] + unit * [right - left, bottom - top])


def pixels_inside(
    rings: Sequence[Floats], lines: int, samples: int, window: slice = slice(None)
) -> Indices:
    """Those in the `window` of lines whose centres have an odd number of edges to their left."""
    top, bottom, _ = window.indices(lines)
    start, end = np.vstack(rings), np.vstack([np.roll(ring, -1, axis=0) for ring in rings])
    first, stop = (
        np.ceil(np.sort([start[:, 1], end[:, 1]], axis=0) - 0.5).clip(top, bottom).astype(int)
    )
    edge = np.repeat(np.arange(len(start)), stop - first)
    line = np.arange(len(edge)) - np.searchsorted(edge, edge) + first[edge]
    (x, y), (across, down) = start[edge].T, (end - start)[edge].T
    sample = np.ceil(x + (line + 0.5 - y) / down * across - 0.5).clip(0, samples).astype(int)
    # Each line is crossed an even number of times, so the sorted crossings pair up into runs.
    opening, closing = np.sort(line * samples + sample).reshape(-1, 2).T
    run = np.repeat(np.arange(len(opening)), closing - opening)
    return opening[run] + np.arange(len(run)) - np.searchsorted(run, run)


def _covered(shape: Shape, lines: int, samples: int) -> Indices:
    if shape.kind == "area":
        return pixels_inside(shape.rings, lines, samples)
    points = np.vstack(shape.rings)
    if shape.kind == "line" and len(points) > 1:
        along = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
        steps = np.linspace(0, along[-1], 2 + int(min(2 * along[-1], 100 * (lines + samples))))
        points = np.column_stack([np.interp(steps, along, axis) for axis in points.T])
    sample, line = np.floor(points).astype(int).T
    return (line * samples + sample)[
        (line >= 0) & (line < lines) & (sample >= 0) & (sample < samples)
    ]


def paint(shapes: list[Shape], lines: int, samples: int) -> tuple[Array, dict[int, str]]:
    """Smaller shapes lie on top, so that a lesion shows within the outline of its leaf."""
    shapes = [shape for shape in shapes if sum(map(len, shape.rings))]
    for shape in shapes:
        if not all(
            ring.shape[1:] == (2,) and (abs(ring) < _FARTHEST).all() for ring in shape.rings
        ):
            raise ValueError(f"a shape of {shape.name!r} has points that are not x and y in pixels")
    values = {name: at for at, name in enumerate(sorted({shape.name for shape in shapes}), 1)}
    image, sizes = np.zeros(lines * samples, np.int64), np.full(lines * samples, lines * samples)
    for shape in shapes:
        pixels = _covered(shape, lines, samples)
        if not len(pixels) and (np.vstack(shape.rings).min(axis=0) >= (samples, lines)).any():
            raise ValueError(
                f"a shape of {shape.name!r} lies outside the cube's {lines} x {samples} pixels"
            )
        on_top = pixels[sizes[pixels] >= len(pixels)]
        image[on_top], sizes[on_top] = values[shape.name], len(pixels)
    return image.reshape(lines, samples), {value: name for name, value in values.items()}
