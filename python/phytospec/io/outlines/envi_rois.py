"""ENVI's regions of interest, as XML."""

from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.geography import Geography
from phytospec.io.outlines.shapes import Canvas, Shape

_KINDS = {"Polygon": "area", "LineString": "line", "Point": "points", "Points": "points"}


def _rings(node: ElementTree.Element) -> list[Floats]:
    texts = ((each.text or "").replace(",", " ").split() for each in node.iter("Coordinates"))
    return [np.array(text, np.float64).reshape(-1, 2) for text in texts]


def _geometry(name: str, node: ElementTree.Element, place: Geography | None) -> Iterator[Shape]:
    is_mapped = (node.findtext("CoordSysStr") or "none").strip().casefold() not in ("none", "")
    if is_mapped and place is None:
        raise ValueError(f"{name!r} is in map coordinates, and the cube has none")
    for part in node:
        if part.tag in _KINDS:
            rings = [
                place.to_pixels(ring) if is_mapped and place else ring for ring in _rings(part)
            ]
            yield Shape(name, _KINDS[part.tag], rings)
        elif part.tag != "CoordSysStr":
            raise ValueError(f"{name!r} has a {part.tag}. In ENVI, convert the region to pixels")


def parse_envi_rois(root: ElementTree.Element, canvas: Canvas) -> Iterator[Shape]:
    place = canvas.place if canvas.size else Geography((0, 1, 0, 0, 0, 1))
    for region in root.iter("Region"):
        name = region.attrib["name"].strip()
        for node in region:
            if node.tag == "GeometryDef":
                yield from _geometry(name, node, place)
            elif node.tag == "PixelDef":
                yield Shape(name, "points", _rings(node))
            else:
                raise ValueError(
                    f"{name!r} has a {node.tag}. In ENVI, convert the region to pixels"
                )
