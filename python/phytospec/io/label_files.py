"""Labels and masks, in any of their formats, as an image and the names of its values."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Array, Image
from phytospec.io.cubes.formats.envi import describe_envi, read_header
from phytospec.io.cubes.variables import ARRAY_SUFFIXES, choose, list_variables, read_whole
from phytospec.io.geography import Geography
from phytospec.io.guards import MOST_TEXT_BYTES, check_file, reading
from phytospec.io.images import IMAGE_SUFFIXES, read_label_image
from phytospec.io.outlines.envi_rois import parse_envi_rois
from phytospec.io.outlines.imagej import read_imagej
from phytospec.io.outlines.labelme import parse_labelme
from phytospec.io.outlines.shapes import Shape, paint
from phytospec.io.text import read_text

OUTLINES = {
    ".xml": "ENVI ROI file",
    ".json": "LabelMe file",
    ".roi": "ImageJ ROI",
    ".zip": "set of ImageJ ROIs",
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


def read_outlines(path: Path, size: tuple[int, ...] | None, place: Geography | None) -> list[Shape]:
    check_file(path, MOST_TEXT_BYTES)
    suffix = path.suffix.lower()
    with reading(path, OUTLINES[suffix]):
        if suffix == ".xml":
            return list(parse_envi_rois(read_text(path), place))
        return list(
            parse_labelme(read_text(path), size) if suffix == ".json" else read_imagej(path)
        )


def _classification(path: Path) -> Labels:
    header = read_header(path)
    stored = describe_envi(header, path)
    bands = stored.data.shape[2]
    if bands != 1:
        raise header.error(f"a label image has one band, not {bands}")
    image = stored.read_all()[..., 0]
    image = np.where(image == stored.no_data, 0, image)
    return Labels(image, dict(enumerate(header.names("class names")[1:], 1)), stored.files)


def read_label_file(path: Path, size: tuple[int, ...], place: Geography | None) -> Labels:
    """`size` is the cube's lines and samples."""
    suffix = path.suffix.lower()
    if suffix in OUTLINES:
        shapes = read_outlines(path, size, place)
        with reading(path, OUTLINES[suffix]):
            return Labels(*paint(shapes, *size), (path,))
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
