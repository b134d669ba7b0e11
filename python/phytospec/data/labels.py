"""Images that go with a cube: class labels, and masks."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, PathLike
from phytospec.data.cube import Cube
from phytospec.data.drawn import is_format_1
from phytospec.engine.windows import MOST_PIXELS_AT_ONCE
from phytospec.io.atomic import file_digest
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.cubes.formats.tiff import TIFF_SUFFIXES
from phytospec.io.cubes.opening import read_cube
from phytospec.io.cubes.raw import RawFile
from phytospec.io.images import oriented
from phytospec.io.label_files import OUTLINES, Labels, read_label_file
from phytospec.io.outlines.shapes import Canvas

LEGEND = "classes.csv"
MOST_LEAVES = 65_535  # What a PNG holds.
_FIRST_CLASS = 1 << 24  # Above every colour.
ROLES = "healthy", "diseased", "ignored", "background"
_NO_CLASS = re.compile(
    r"_*(un|not?[ _-]?)(label+(ed)?|classified|class|annotated|assigned|defined|known|data)_*"
    r"|_*(none|void|ignored?)_*",
    re.IGNORECASE,
)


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
    size = cube.shape[:2]
    is_large_tiff = size[0] * size[1] > MOST_PIXELS_AT_ONCE and path.suffix.lower() in TIFF_SUFFIXES
    if is_large_tiff and (source := read_cube(path).data).shape[2] == 1:
        return Labels(_StoredImage(source), {}, (path,))
    found = read_label_file(path, Canvas(size, cube.geography, next(iter(cube.files), None)))
    # Some programs show a photograph as it is stored, and so did the viewer for format 1.
    if cube.orientation != 1 and (found.image.shape != size or is_format_1(path)):
        return found._replace(image=oriented(found.image[:], cube.orientation))
    return found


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
            f"{size[1]} samples.{' It may be turned.' * (found.image.shape == size[::-1])}"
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


def _with_legend(labels: Labels, legend: Path) -> Labels:
    """0 stands for unlabelled from here on, so a class of that number gets another."""
    image, names = labels.image, labels.names | read_class_names(legend)
    if 0 in names and not _NO_CLASS.fullmatch(names[0]):
        names[_FIRST_CLASS] = names.pop(0)
        if isinstance(image, _StoredImage):
            image = replace(image, convert=partial(_with_first_class, image.convert))
        else:
            image = _with_first_class(np.asarray, image[:])
    return Labels(image, names, (*labels.files, legend))


def _with_first_class(convert: Callable[[Array], Array], stored: Array) -> Array:
    return np.where((image := convert(stored)) == 0, _FIRST_CLASS, image)


def read_labels(source: ArrayLike | PathLike | Labels, cube: Cube) -> Labels:
    """A `classes.csv` beside a label image, or in the folder above, names its values or colours."""
    if isinstance(source, Labels):
        return source
    _, names, files = labels = numbers_for("label image", source, cube)
    is_named = any(not name.startswith("#") for name in names.values())
    if not files or is_named or files[0].suffix.lower() in OUTLINES:
        return labels
    if (legend := files[0].with_name(LEGEND)).is_file():
        return _with_legend(labels, legend)
    if (legend := files[0].resolve().parent.parent / LEGEND).is_file():
        with suppress(ValueError):  # Up there, a file of that name may be about something else.
            return _with_legend(labels, legend)
    return labels


def read_roles(path: Path) -> dict[str, str]:
    """The roles that a legend gives, by the classes' names in lower case."""
    from phytospec.io.column_names import find_column
    from phytospec.io.table import read_sheet

    sheet = read_sheet(path, ["class", "name"])
    if (column := find_column(sheet.columns, "role")) is None:
        return {}
    cells = (map(str.casefold, map(str, sheet[name])) for name in ("name", column))
    return {name: role for name, role in zip(*cells, strict=True) if role in ROLES}


def roles_in(files: Iterable[Path]) -> dict[str, str]:
    """Those that any legends among `files` give."""
    legends = dict.fromkeys(path for path in files if path.name == LEGEND)
    return {name: role for path in legends for name, role in read_roles(path).items()}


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
