"""ImageJ's ROIs: one, or the ROI manager's zip."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.io.guards import MOST_TEXT_BYTES, check_packed
from phytospec.io.outlines.shapes import Shape, box, ellipse

_LINES = "LINE", "FREELINE", "POLYLINE", "ANGLE"


def _class_of(roi: Any) -> str:
    """ImageJ names a ROI by its place, as 0123-0045, and numbers repeated names, as rust-1."""
    name = re.sub(r"([-_ ]+[0-9]+)+$", "", roi.name.strip().removesuffix(".roi"))
    if re.fullmatch(r"([0-9]{4,})?", name):
        return f"group {roi.group}" if roi.group else "roi"
    return name


def _shape(roi: Any) -> Shape:
    name, kind = _class_of(roi), roi.roitype.name
    if kind in ("UNKNOWN", "NOROI"):
        raise ValueError(f"{name!r} has no known shape")
    if kind in ("RECT", "OVAL") and not roi.composite:
        corners = roi.left, roi.top, roi.right, roi.bottom
        if roi.subpixelrect:
            corners = roi.xd, roi.yd, roi.xd + roi.widthd, roi.yd + roi.heightd
        return Shape(name, "area", [(box if kind == "RECT" else ellipse)(*corners)])
    rings = [np.asarray(ring, np.float64) for ring in roi.coordinates(multi=True)]
    if kind == "POINT" or kind in _LINES:  # These count from a pixel's centre.
        return Shape(name, "points" if kind == "POINT" else "line", [ring + 0.5 for ring in rings])
    return Shape(name, "area", rings)


def read_imagej(path: Path) -> Iterator[Shape]:
    from roifile import ImagejRoi

    if path.suffix.lower() == ".roi":
        contents = {path.stem: path.read_bytes()}
    else:
        with zipfile.ZipFile(path) as archive:
            members = [
                each
                for each in archive.infolist()
                if re.search(r"(^|/)[^./][^/]*\.roi$", each.filename)
            ]
            check_packed(path, sum(each.file_size for each in members), MOST_TEXT_BYTES)
            contents = {each.filename: archive.read(each) for each in members}
    for name, content in contents.items():
        if not content.startswith(b"Iout"):
            raise ValueError("it is not ImageJ's. ENVI Classic's .roi must be exported as XML")
        roi = ImagejRoi.frombytes(content)
        roi.name = roi.name or Path(name).name
        yield _shape(roi)
