"""The XML of CVAT for images, and Pascal VOC's boxes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.outlines.shapes import Canvas, Shape, box, ellipse, run_pixels

_KINDS = {"polygon": "area", "polyline": "line", "points": "points"}


def _numbers(node: Element, *names: str) -> list[float]:
    return [float(node.attrib[name]) for name in names]


def _turned(points: Floats, node: Element) -> Floats:
    """Clockwise, about its centre."""
    angle, centre = np.radians(float(node.get("rotation", 0))), points.mean(axis=0)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return (points - centre) @ turn + centre if angle else points


def _shape(node: Element) -> Shape:
    name = node.attrib["label"].strip()
    if node.tag in _KINDS:
        points = [pair.split(",") for pair in node.attrib["points"].split(";")]
        return Shape(name, _KINDS[node.tag], [np.array(points, np.float64)])
    if node.tag == "box":
        return Shape(
            name, "area", [_turned(box(*_numbers(node, "xtl", "ytl", "xbr", "ybr")), node)]
        )
    if node.tag == "ellipse":
        x, y, across, down = _numbers(node, "cx", "cy", "rx", "ry")
        outline = ellipse(x - across, y - down, x + across, y + down)
        return Shape(name, "area", [_turned(outline, node)])
    if node.tag == "mask":
        left, top, width, height = map(int, _numbers(node, "left", "top", "width", "height"))
        runs = list(map(int, node.attrib["rle"].split(",")))
        return Shape(name, "points", [run_pixels(runs, width, width * height) + [left, top]])  # noqa: RUF005
    raise ValueError(f"{name!r} is a {node.tag}, which marks no pixels")


def parse_cvat(root: Element, canvas: Canvas) -> Iterator[Shape]:
    images = root.findall("image")
    if root.find("track") is not None:
        raise ValueError('it is of a video. Export it as "CVAT for images"')
    for image in (images[at] for at in canvas.own_images([each.attrib["name"] for each in images])):
        canvas.require_size(image.get("height"), image.get("width"))
        yield from (_shape(node) for node in image if node.tag != "tag")


def parse_voc(root: Element, canvas: Canvas) -> Iterator[Shape]:
    canvas.require_size(root.findtext("size/height"), root.findtext("size/width"))
    for node in root.findall("object"):
        ends = (node.findtext(f"bndbox/{end}", "") for end in ("xmin", "ymin", "xmax", "ymax"))
        yield Shape(node.findtext("name", "").strip(), "area", [box(*map(float, ends))])
