"""A cube beside its map, with a legend. Drawn with Pillow, which is quick to load and to run."""

import io
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phytospec.aliases import Array
from phytospec.data.cube import Cube
from phytospec.leaves.disease_map import DiseaseMap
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


def _legend(found: DiseaseMap) -> tuple[Array, Array, list[tuple[str, Array]]]:
    """The image of steps, their colours, and each legend entry's name and (shades, 3) swatch."""
    if found.values is not None:
        steps, low, high = colours.value_steps(found.values)
        table = colours.value_colours()
        return steps, table, [(f"from {low:.4g} to {high:.4g}", table[::2])]
    assert found.classes is not None
    table = colours.class_colours(len(found.classes), found.severity)
    names = [" ".join(str(name).split())[:40] for name in found.classes]
    return found.labels, table, [(name, table[[index] * 14]) for index, name in enumerate(names)]


def draw_map(cube: Cube, found: DiseaseMap, truth: Array | None = None) -> Image.Image:
    """`truth` is a third panel, with the same label values as the map."""
    steps, table, legend = _legend(found)
    photograph, kind = colours.photograph(cube, found.mask)
    panels = {kind: photograph, "map": colours.paint_labels(steps, table, found.mask)}
    if found.flags.any():
        panels["map"][found.flags != 0] = colours.FLAGGED
        legend.append(("flagged", np.array([colours.FLAGGED] * 14, np.uint8)))
    if truth is not None:
        panels["truth"] = colours.paint_labels(truth, table, truth > 0)
    if ((steps == 0) & (True if found.mask is None else found.mask)).any():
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
    for number, (line, sample) in _leaf_centres(found).items():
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


def _leaf_centres(found: DiseaseMap) -> dict[int, tuple[int, int]]:
    """A pixel amid each leaf, so that its number lands on it even if it is curved."""
    count = int(found.leaf_image.max())
    if not 1 < count <= _MOST_NUMBERED_LEAVES:
        return {}
    lines, samples = np.nonzero(found.leaf_image)
    leaf = found.leaf_image[lines, samples]
    sizes = np.bincount(leaf)[1:]
    middle = np.argsort(leaf, kind="stable")[np.cumsum(sizes) - 1 - sizes // 2]
    centres = {}
    for number, line in enumerate(lines[middle].tolist(), 1):
        across = np.flatnonzero(found.leaf_image[line] == number)
        centres[number] = line, int(across[len(across) // 2])
    return centres


def png_bytes(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def thumbnail(image: Image.Image) -> bytes:
    """A small copy for the report."""
    small = image.copy()
    small.thumbnail(_THUMBNAIL, Image.Resampling.BOX)
    return png_bytes(small.quantize(256, Image.Quantize.FASTOCTREE))
