"""LabelMe's JSON."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.outlines.shapes import Canvas, Shape, box, ellipse

_KINDS = {"polygon": "area", "oriented_rectangle": "area", "line": "line", "linestrip": "line"}
_KINDS |= {"point": "points", "points": "points"}


def parse_labelme(saved: Any, canvas: Canvas) -> Iterator[Shape]:
    from PIL import Image

    canvas.require_size(saved.get("imageHeight"), saved.get("imageWidth"))
    for shape in saved["shapes"]:
        name = str(shape["label"]).strip()
        points: Floats = np.array(shape["points"], np.float64)
        kind = shape.get("shape_type") or "polygon"
        if kind == "rectangle":
            kind, points = "polygon", box(*points.min(axis=0), *points.max(axis=0))
        elif kind == "circle":
            radius = np.hypot(*(points[1] - points[0]))
            kind, points = "polygon", ellipse(*(points[0] - radius), *(points[0] + radius))
        elif kind == "mask":
            with Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as mask:
                kind, points = (
                    "points",
                    np.argwhere(np.asarray(mask.convert("L")))[:, ::-1] + points[0],
                )
        if kind not in _KINDS:
            raise ValueError(f"{name!r} has the unknown shape {kind!r}")
        yield Shape(name, _KINDS[kind], [points])
