"""Labels and masks, in any of their formats, as an image and the names of its values."""

import json
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from phytospec.aliases import Array, Image
from phytospec.io.atomic import file_digest
from phytospec.io.cubes.formats.envi import describe_envi, read_header
from phytospec.io.cubes.variables import ARRAY_SUFFIXES, choose, list_variables, read_whole
from phytospec.io.guards import MOST_TEXT_BYTES, check_file, reading
from phytospec.io.images import IMAGE_SUFFIXES, read_label_image
from phytospec.io.outlines.coco import parse_coco
from phytospec.io.outlines.cvat import parse_cvat, parse_voc
from phytospec.io.outlines.envi_rois import parse_envi_rois
from phytospec.io.outlines.features import (
    parse_geojson,
    read_geopackage,
    read_shapefile,
    shapefile_parts,
)
from phytospec.io.outlines.imagej import read_imagej
from phytospec.io.outlines.labelme import parse_labelme
from phytospec.io.outlines.shapes import Canvas, Shape, paint
from phytospec.io.text import read_text

OUTLINES = ".xml", ".json", ".geojson", ".shp", ".gpkg", ".roi", ".zip"
_XML_KINDS = {
    "RegionsOfInterest": ("ENVI ROI file", parse_envi_rois),
    "annotations": ("CVAT file", parse_cvat),
    "annotation": ("Pascal VOC file", parse_voc),
}


class Labels(NamedTuple):
    image: Image  # (lines, samples) of whole numbers; 0 is unlabelled
    names: dict[int, str]
    files: tuple[Path, ...]

    def named(self, values: Array) -> Array:
        if not self.names:
            return values
        distinct, which = np.unique(values, return_inverse=True)
        return np.array([self.names.get(v, str(v)) for v in distinct.tolist()], object)[which]


@lru_cache(maxsize=1)
def _parsed(path: Path, _: str) -> Any:
    """One file may hold the outlines of thousands of cubes."""
    text = read_text(path, kind="a file of outlines").lstrip()
    return ElementTree.fromstring(text) if path.suffix.lower() == ".xml" else json.loads(text)


def _reader(path: Path) -> tuple[str, Callable[[Canvas], Iterable[Shape]]]:
    """The file's kind, and what reads its shapes."""
    suffix = path.suffix.lower()
    if suffix == ".shp":
        return "shapefile", lambda canvas: read_shapefile(path).by_class(canvas)
    if suffix == ".gpkg":
        return "GeoPackage", lambda canvas: read_geopackage(path).by_class(canvas)
    if suffix in (".roi", ".zip"):
        return "ImageJ ROI" if suffix == ".roi" else "set of ImageJ ROIs", lambda _: read_imagej(
            path
        )
    saved = _parsed(path, file_digest(path))
    if suffix == ".xml":
        if saved.tag not in _XML_KINDS:
            raise ValueError(f"it holds {saved.tag}, and is not of ENVI, CVAT or Pascal VOC")
        kind, parse = _XML_KINDS[saved.tag]
        return kind, partial(parse, saved)
    if "shapes" in saved:
        return "LabelMe file", partial(parse_labelme, saved)
    if "annotations" in saved and "images" in saved:
        return "COCO file", partial(parse_coco, saved)
    if "type" not in (saved[0] if isinstance(saved, list) and saved else saved):
        raise ValueError("it is not of LabelMe, COCO or GeoJSON")
    return "GeoJSON file", lambda canvas: parse_geojson(saved).by_class(canvas)


def read_outlines(path: Path, canvas: Canvas) -> tuple[str, list[Shape]]:
    """The file's kind, and its shapes."""
    check_file(path, MOST_TEXT_BYTES)
    with reading(path, "file of outlines"):
        kind, read = _reader(path)
    with reading(path, kind):
        try:
            return kind, list(read(canvas))
        except KeyError as error:
            raise ValueError(f"it lacks {error}") from None


def _classification(path: Path) -> Labels:
    header = read_header(path)
    stored = describe_envi(header, path)
    bands = stored.data.shape[2]
    if bands != 1:
        raise header.error(f"a label image has one band, not {bands}")
    image = stored.read_all()[..., 0]
    image = np.where(image == stored.no_data, 0, image)
    return Labels(image, dict(enumerate(header.names("class names")[1:], 1)), stored.files)


def read_label_file(path: Path, canvas: Canvas) -> Labels:
    suffix, size = path.suffix.lower(), canvas.size
    assert size is not None
    if suffix in OUTLINES:
        kind, shapes = read_outlines(path, canvas)
        files = tuple(shapefile_parts(path).values()) if suffix == ".shp" else (path,)
        with reading(path, kind):
            return Labels(*paint(shapes, *size), files)
    if suffix in (*IMAGE_SUFFIXES, ".gif"):
        return Labels(*read_label_image(path), (path,))
    if suffix in ARRAY_SUFFIXES:
        _, variables = list_variables(path)
        fitting = [each for each in variables if each.shape == size and each.dtype.kind in "biuf"]
        return Labels(
            read_whole(path, choose(path, f"image of shape {size}", fitting, variables)),
            {},
            (path,),
        )
    return _classification(path)
