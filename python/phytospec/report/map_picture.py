"""A cube beside its map, with a legend. Drawn with Pillow, which is quick to load and to run."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phytospec.aliases import Array, Mask
from phytospec.io.images import png_bytes
from phytospec.report import colours
from phytospec.report.overview import LONGEST_SIDE, Overview
from phytospec.segment.morphology import grown

_GAP = 10
_ROW = 22
_TOP = _ROW + _GAP // 2
_SHORTEST_SIDE = 300  # Small cubes are enlarged to it.
_MOST_NUMBERED_LEAVES = 200
_THUMBNAIL = (980, 700)


@cache
def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's font, which has accents, Greek and Cyrillic, found without importing it."""
    package = find_spec("matplotlib")
    assert package is not None
    assert package.origin is not None
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 14)


def _legend(found: Overview) -> tuple[Array, Array, list[tuple[str, Array]]]:
    """The image of steps, their colours, and each legend entry's name and (shades, 3) swatch."""
    classes = found.info.classes
    if classes is None:
        steps, low, high = colours.value_steps(found["values"])
        table = colours.value_colours()
        return steps, table, [(f"from {low:.4g} to {high:.4g}", table[::2])]
    table = colours.class_colours(len(classes), found.info.severity)
    names = [" ".join(str(name).split())[:40] for name in classes]
    entries = [(name, table[[index] * 14]) for index, name in enumerate(names)]
    return found["labels"], table, entries


@lru_cache(maxsize=4)
def _lettered(
    titles: tuple[str, ...], pitch: int, height: int, legend: tuple[tuple[str, bytes], ...]
) -> Image.Image:
    """A picture without its panels, which the cubes of a batch share. Swatches are RGB bytes."""
    swatches = [Image.frombytes("RGB", (len(row) // 3, 14), row * 14) for _, row in legend]
    names, width = [name for name, _ in legend], max(len(titles) * pitch + _GAP, 480)
    entries = list(zip(names, swatches, strict=True))
    places = _flow([swatch.width + 24 + _font().getlength(name) for name, swatch in entries], width)
    canvas = Image.new("RGB", (width, _TOP + height + _GAP + places[-1][1] + _ROW), "white")
    pen = ImageDraw.Draw(canvas)
    for index, title in enumerate(titles):
        pen.text((_GAP + index * pitch, _GAP // 2), title, "black", _font())
    for (name, swatch), (left, offset) in zip(entries, places, strict=True):
        level = _TOP + height + _GAP + offset
        canvas.paste(swatch, (left, level))
        pen.rectangle((left, level, left + swatch.width, level + 14), outline="grey")
        pen.text((left + swatch.width + 6, level - 1), name, "black", _font())
    return canvas


def draw_map(found: Overview, truth: Array | None = None) -> Image.Image:
    """`truth` is a third panel, with the same size and label values as the overview."""
    leaves = found["leaves"]
    mask = leaves > 0
    steps, table, legend = _legend(found)
    photograph = colours.photograph(found.cube, np.moveaxis(found["light"], -1, 0), mask)
    panels = {found.colour_kind: photograph, "map": colours.paint_labels(steps, table, mask)}
    if (flagged := found["flags"] != 0).any():
        panels["map"][flagged] = colours.FLAGGED
        legend.append(("flagged", np.array([colours.FLAGGED] * 14, np.uint8)))
    if leaves.max() > 1:
        panels["map"][_seams(leaves)] = colours.BACKGROUND
    if truth is not None:
        panels["labels"] = colours.paint_labels(truth, table, truth > 0)
    if ((steps == 0) & mask).any():
        legend.append(("no data", np.array([colours.NO_DATA] * 14, np.uint8)))

    (lines, samples), zoom = steps.shape, _zoom(steps.shape)
    size = max(1, round(samples * zoom)), max(1, round(lines * zoom))
    pitch = max(size[0], 100) + _GAP
    entries = tuple((name, swatch.tobytes()) for name, swatch in legend)
    canvas = _lettered(tuple(panels), pitch, size[1], entries).copy()
    for index, panel in enumerate(panels.values()):
        canvas.paste(_resized(panel, size), (_GAP + index * pitch, _TOP))
    if found.info.severity.healthy:
        is_diseased = np.zeros(steps.shape, bool)
        for index in found.info.severity.diseased(len(table)):
            is_diseased |= steps == index + 1
        rims = _rims(np.asarray(_resized(is_diseased.view(np.uint8), size)).view(bool))
        canvas.paste(colours.LESION, (_GAP, _TOP), Image.fromarray(rims))
    layout = found.info.regions.layout
    names = dict(enumerate(layout.positions, 1)) if layout else {}
    for number, (line, sample) in _leaf_centres(leaves).items() if leaves.max() > 1 else ():
        tag = _tag(names.get(number, "?")[:12] if layout else str(number))
        corner = (
            _GAP + pitch + sample * zoom - tag.width / 2,
            _TOP + line * zoom - tag.height / 2,
        )
        canvas.paste(tag, (round(corner[0]), round(corner[1])), tag)
    return canvas


@lru_cache(maxsize=2 * _MOST_NUMBERED_LEAVES)
def _tag(text: str) -> Image.Image:
    """Every plate of a batch has the same ones, and outlined text is slow to draw."""
    tag = Image.new("RGBA", (round(_font().getlength(text)) + 6, _ROW))
    middle = tag.width / 2, tag.height / 2
    ImageDraw.Draw(tag).text(
        middle, text, "white", _font(), "mm", stroke_width=2, stroke_fill="black"
    )
    return tag


def _zoom(shape: tuple[int, ...]) -> float:
    return min(-(-_SHORTEST_SIDE // max(shape)), LONGEST_SIDE / max(shape))


def _resized(image: Array, size: tuple[int, int]) -> Image.Image:
    return Image.fromarray(image).resize(size, Image.Resampling.NEAREST)


def _rims(inside: Mask) -> Mask:
    """Just outside, so that they hide nothing of a lesion."""
    return grown(inside, 1) & ~inside


def boxes_in_picture(found: Overview, boxes: Array) -> Array:
    """From the cube's top, left, bottom and right to those on the picture's photograph."""
    shape = found["leaves"].shape
    scale = _zoom(shape) * shape[1] / found.cube.shape[1]
    return (boxes * scale + [_TOP, _GAP] * 2).round().astype(np.int32)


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
