"""Images that go with a cube: class labels, and masks."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, PathLike
from phytospec.data.cube import Cube
from phytospec.io.label_files import Labels, read_label_file

MOST_LEAVES = 65_535  # What a PNG holds.


def image_for(kind: str, source: ArrayLike | PathLike, cube: Cube) -> Labels:
    """Read or take an image, which must be the size of `cube`."""
    size = cube.shape[:2]
    if isinstance(source, str | os.PathLike):
        found, kind = read_label_file(Path(source), size, cube.geography), f"{kind} {source}"
    else:
        found = Labels(np.asarray(source), {}, ())
    if found.image.shape != size:
        raise ValueError(
            f"The {kind} has shape {found.image.shape}, but the cube has {size[0]} lines and "
            f"{size[1]} samples."
        )
    return found


def _whole_numbers(kind: str, image: Array) -> Array:
    if (
        image.dtype.kind not in "biuf"
        or not ((image >= 0) & (image < 2**53)).all()
        or (image.dtype.kind == "f" and (image % 1).any())
    ):
        raise ValueError(f"A {kind} holds whole numbers from 0 up, with 0 for unlabelled.")
    return image.astype(np.int64)


def read_leaf_image(source: ArrayLike | PathLike, cube: Cube) -> Array:
    """Each pixel's leaf number. Colours are numbered in their order."""
    image = _whole_numbers("leaf image", image_for("leaf image", source, cube).image)
    if image.max() > MOST_LEAVES:
        image = np.searchsorted(np.union1d(0, image), image)
    return image.astype(np.int32)


def read_labels(source: ArrayLike | PathLike, cube: Cube) -> Labels:
    """A `classes.csv` (`class`, `name`) beside a label image names its values or its colours."""
    image, names, files = image_for("label image", source, cube)
    image = _whole_numbers("label image", image)
    is_named = any(not name.startswith("#") for name in names.values())
    if not files or is_named or not (legend := files[0].with_name("classes.csv")).is_file():
        return Labels(image, names, files)
    return Labels(image, names | read_class_names(legend), (*files, legend))


def read_class_names(path: Path) -> dict[int, str]:
    from phytospec.io.table import read_sheet

    sheet = read_sheet(path, ["class", "name"])[["class", "name"]].dropna().drop_duplicates()
    if sheet["class"].duplicated().any():
        raise ValueError(f"{path} gives one class two names.")
    try:
        values = (
            int(str(each)[1:], 16) if str(each)[0] == "#" else int(each) for each in sheet["class"]
        )
        return dict(zip(values, map(str, sheet["name"]), strict=True))
    except ValueError:
        raise ValueError(
            f"{path}: the column 'class' must hold whole numbers, or colours such as #ff0000."
        ) from None
