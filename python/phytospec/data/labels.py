"""Images that go with a cube: class labels, and masks."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, PathLike
from phytospec.data.cube import Cube
from phytospec.engine.windows import MOST_PIXELS_AT_ONCE
from phytospec.io.atomic import file_digest
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.cubes.formats.tiff import TIFF_SUFFIXES
from phytospec.io.cubes.opening import read_cube
from phytospec.io.cubes.raw import RawFile
from phytospec.io.label_files import Labels, read_label_file

LEGEND = "classes.csv"
MOST_LEAVES = 65_535  # What a PNG holds.


@dataclass(frozen=True)
class _StoredImage:
    """The one band of a large file, read by its lines."""

    source: RawFile | ChunkedSource
    convert: Callable[[Array], Array] = np.asarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape[:2]

    def __getitem__(self, lines: slice) -> Array:
        start, stop, _ = lines.indices(self.shape[0])
        window = slice(start, stop), slice(0, self.shape[1]), slice(0, 1)
        return self.convert(self.source.read(window)[..., 0])


def _from_file(path: Path, cube: Cube) -> Labels:
    lines, samples, _ = cube.shape
    is_large_tiff = lines * samples > MOST_PIXELS_AT_ONCE and path.suffix.lower() in TIFF_SUFFIXES
    if is_large_tiff and (source := read_cube(path).data).shape[2] == 1:
        return Labels(_StoredImage(source), {}, (path,))
    return read_label_file(path, (lines, samples), cube.geography)


def image_for(kind: str, source: ArrayLike | PathLike, cube: Cube) -> Labels:
    """Read or take an image, which must be the size of `cube`."""
    size = cube.shape[:2]
    if isinstance(source, str | os.PathLike):
        found, kind = _from_file(Path(source), cube), f"{kind} {source}"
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


def numbers_for(kind: str, source: ArrayLike | PathLike, cube: Cube) -> Labels:
    """As `image_for`, for an image of whole numbers."""
    image, names, files = image_for(kind, source, cube)
    if isinstance(image, _StoredImage):
        return Labels(replace(image, convert=partial(_whole_numbers, kind)), names, files)
    return Labels(_whole_numbers(kind, image[:]), names, files)


def read_labels(source: ArrayLike | PathLike, cube: Cube) -> Labels:
    """A `classes.csv` beside a label image, or in the folder above, names its values or colours."""
    image, names, files = labels = numbers_for("label image", source, cube)
    if not files or any(not name.startswith("#") for name in names.values()):
        return labels
    if (legend := files[0].with_name(LEGEND)).is_file():
        return Labels(image, names | read_class_names(legend), (*files, legend))
    if (legend := files[0].resolve().parent.parent / LEGEND).is_file():
        with suppress(ValueError):  # Up there, a file of that name may be about something else.
            return Labels(image, names | read_class_names(legend), (*files, legend))
    return labels


def read_class_names(path: Path) -> dict[int, str]:
    return _class_names(path, file_digest(path))


@lru_cache(maxsize=8)
def _class_names(path: Path, _: str) -> dict[int, str]:
    """Every label image of a study asks for the same file."""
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
