"""Images that go with a cube: class labels, and masks."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, PathLike
from phytospec.io.images import read_label_image


class Labels(NamedTuple):
    image: Array  # (lines, samples) of whole numbers; 0 is unlabelled
    names: dict[int, str]
    files: tuple[Path, ...]

    def named(self, values: Array) -> Array:
        if not self.names:
            return values
        distinct, which = np.unique(values, return_inverse=True)
        return np.array([self.names.get(v, str(v)) for v in distinct.tolist()], object)[which]


def image_for(kind: str, source: ArrayLike | PathLike, shape: tuple[int, ...]) -> Array:
    """Read or take an image, which must be the size of the cube that has `shape`."""
    if isinstance(source, str | os.PathLike):
        image, kind = read_label_image(Path(source)), f"{kind} {source}"
    else:
        image = np.asarray(source)
    if image.shape != shape[:2]:
        raise ValueError(
            f"The {kind} has shape {image.shape}, but the cube has {shape[0]} lines and "
            f"{shape[1]} samples."
        )
    return image


def read_labels(source: ArrayLike | PathLike, shape: tuple[int, ...]) -> Labels:
    """A `classes.csv` (`class`, `name`) beside a label image names its values."""
    image = image_for("label image", source, shape)
    if (
        image.dtype.kind not in "biuf"
        or not (image >= 0).all()
        or (image != image.astype(int)).any()
    ):
        raise ValueError("A label image holds whole numbers from 0 up, with 0 for unlabelled.")
    image = image.astype(np.int64)
    if not isinstance(source, str | os.PathLike):
        return Labels(image, {}, ())
    legend = Path(source).with_name("classes.csv")
    if not legend.is_file():
        return Labels(image, {}, (Path(source),))
    return Labels(image, _read_names(legend), (Path(source), legend))


def _read_names(path: Path) -> dict[int, str]:
    from phytospec.io.table import read_sheet

    sheet = read_sheet(path, ["class", "name"])[["class", "name"]].dropna().drop_duplicates()
    if sheet["class"].duplicated().any():
        raise ValueError(f"{path} gives one class two names.")
    try:
        return dict(zip(map(int, sheet["class"]), map(str, sheet["name"]), strict=True))
    except ValueError:
        raise ValueError(f"{path}: the column 'class' must hold whole numbers.") from None
