"""A cube beside its map, with a legend. Drawn with Pillow, which is quick to load and to run."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phytospec.aliases import Array, Mask
from phytospec.data.cube import Cube
from phytospec.io.images import png_bytes
from phytospec.measure.disease_map import DiseaseMap
from phytospec.report import colours

_GAP = 10
_ROW = 22
_PANEL_SIDES = (
    300,
    1400,
)  # Small cubes are enlarged to the first, and vast ones shrunk to the second.
_MOST_NUMBERED_LEAVES = 60
_THUMBNAIL = (980, 700)


@cache
def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's font, which has accents, Greek and Cyrillic, found without importing it."""
    package = find_spec("matplotlib")
    assert package is not None
    assert package.origin is not None
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 14)


def _legend(found: DiseaseMap, every: Any) -> tuple[Array, Array, list[tuple[str, Array]]]:
    """The image of steps, their colours, and each legend entry's name and (shades, 3) swatch."""
    if found.values is not None:
        steps, low, high = colours.value_steps(found.values[every])
        table = colours.value_colours()
        return steps, table, [(f"from {low:.4g} to {high:.4g}", table[::2])]
    assert found.classes is not None
    table = colours.class_colours(len(found.classes), found.severity)
    names = [" ".join(str(name).split())[:40] for name in found.classes]
    entries = [(name, table[[index] * 14]) for index, name in enumerate(names)]
    return found.labels[every], table, entries


def draw_map(cube: Cube, found: DiseaseMap, truth: Array | None = None) -> Image.Image:
    """`truth` is a third panel, with the same label values as the map."""
    step = max(1, max(found.labels.shape) // _PANEL_SIDES[1])
    every = np.s_[::step, ::step]
    mask, leaves = None if found.mask is None else found.mask[every], found.leaf_image[every]
    steps, table, legend = _legend(found, every)
    photograph, kind = colours.photograph(cube, mask, step)
    panels = {kind: photograph, "map": colours.paint_labels(steps, table, mask)}
    if (flagged := found.flags[every] != 0).any():
        panels["map"][flagged] = colours.FLAGGED
        legend.append(("flagged", np.array([colours.FLAGGED] * 14, np.uint8)))
    if leaves.max() > 1:
        panels["map"][_seams(leaves)] = colours.BACKGROUND
    if truth is not None:
        panels["labels"] = colours.paint_labels(truth[every], table, truth[every] > 0)
    if ((steps == 0) & (True if mask is None else mask)).any():
        legend.append(("no data", np.array([colours.NO_DATA] * 14, np.uint8)))

    lines, samples = steps.shape
    side = max(lines, samples)
    zoom = min(-(-_PANEL_SIDES[0] // side), _PANEL_SIDES[1] / side)
    size = max(1, round(samples * zoom)), max(1, round(lines * zoom))
    pitch = max(size[0], 100) + _GAP
    width = max(len(panels) * pitch + _GAP, 480)
    top = _ROW + _GAP // 2
    places = _flow([len(swatch) + 24 + _font().getlength(name) for name, swatch in legend], width)
    canvas = Image.new("RGB", (width, top + size[1] + _GAP + places[-1][1] + _ROW), "white")
    pen = ImageDraw.Draw(canvas)
    for index, (title, panel) in enumerate(panels.items()):
        pen.text((_GAP + index * pitch, _GAP // 2), title, "black", _font())
        canvas.paste(
            Image.fromarray(panel).resize(size, Image.Resampling.NEAREST),
            (_GAP + index * pitch, top),
        )
    for (name, swatch), (left, offset) in zip(legend, places, strict=True):
        level = top + size[1] + _GAP + offset
        canvas.paste(Image.fromarray(np.tile(swatch, (14, 1, 1))), (left, level))
        pen.rectangle((left, level, left + len(swatch), level + 14), outline="grey")
        pen.text((left + len(swatch) + 6, level - 1), name, "black", _font())
    for number, (line, sample) in _leaf_centres(leaves).items() if leaves.max() > 1 else ():
        place = _GAP + sample * zoom, top + line * zoom
        pen.text(place, str(number), "white", _font(), "mm", stroke_width=2, stroke_fill="black")
    return canvas


def _flow(lengths: Sequence[float], width: int) -> list[tuple[int, int]]:
    """Lay legend entries out in rows."""
    places, left, top = [], _GAP, 0
    for length in lengths:
        if left > _GAP and left + length > width:
            left, top = _GAP, top + _ROW
        places.append((left, top))
        left += round(length)
    return places


def _seams(leaves: Array) -> Mask:
    """Where two leaves touch."""
    seams = np.zeros(leaves.shape, bool)
    for image, found in ((leaves, seams), (leaves.T, seams.T)):
        found[1:] |= (image[1:] != image[:-1]) & (image[1:] > 0) & (image[:-1] > 0)
    return seams


def _leaf_centres(leaves: Array) -> dict[int, tuple[int, int]]:
    """A pixel amid each leaf, so that its number lands on it even if it is curved."""
    lines, samples = np.nonzero(leaves)
    leaf = leaves[lines, samples]
    numbers = np.flatnonzero(sizes := np.bincount(leaf))
    if len(numbers) > _MOST_NUMBERED_LEAVES:
        return {}
    middle = np.argsort(leaf, kind="stable")[(np.cumsum(sizes) - 1 - sizes // 2)[numbers]]
    centres = {}
    for number, line in zip(numbers.tolist(), lines[middle].tolist(), strict=True):
        across = np.flatnonzero(leaves[line] == number)
        centres[number] = line, int(across[len(across) // 2])
    return centres


def thumbnail(path: Path) -> bytes:
    """A small copy of a picture, for the report."""
    with Image.open(path) as image:
        image.thumbnail(_THUMBNAIL, Image.Resampling.BOX)
        return png_bytes(image.quantize(256, Image.Quantize.FASTOCTREE))
