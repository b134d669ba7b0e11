"""COCO's JSON, which may hold the outlines of many images."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from phytospec.io.outlines.shapes import Canvas, Shape, box, run_pixels


def _unpacked(text: str) -> list[int]:
    """Each run is a signed number, in characters of five bits and a sixth for "more to come".

    From the fourth, it is the difference from the run two before.
    """
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        if not 0 <= code < 64 or shift > 40:
            raise ValueError("a mask's runs are damaged")
        value, shift = value | (code & 31) << shift, shift + 5
        if code < 32:
            value -= (code >= 16) << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _shapes(name: str, annotation: Any, canvas: Canvas) -> Iterator[Shape]:
    outline = annotation.get("segmentation")
    if isinstance(outline, dict):
        (lines, samples), runs = outline["size"], outline["counts"]
        canvas.require_size(lines, samples)
        runs = _unpacked(runs) if isinstance(runs, str) else runs
        # Its runs go down the columns.
        yield Shape(name, "points", [run_pixels(runs, lines, lines * samples)[:, ::-1]])
    elif outline:
        yield from (Shape(name, "area", [np.array(p, np.float64).reshape(-1, 2)]) for p in outline)
    else:
        left, top, width, height = map(float, annotation["bbox"])
        yield Shape(name, "area", [box(left, top, left + width, top + height)])


def parse_coco(saved: Any, canvas: Canvas) -> Iterator[Shape]:
    names = {each["id"]: str(each["name"]).strip() for each in saved["categories"]}
    own = canvas.own_images([str(image["file_name"]) for image in saved["images"]])
    images = {saved["images"][at]["id"]: saved["images"][at] for at in own}
    for image in images.values():
        canvas.require_size(image.get("height"), image.get("width"))
    for annotation in saved["annotations"]:
        if annotation["image_id"] in images:
            yield from _shapes(names[annotation["category_id"]], annotation, canvas)
