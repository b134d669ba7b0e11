"""Where the leaves are, however they were found: an image of numbers, and a table of them."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Image, Mask, PathLike
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.data.labels import MOST_LEAVES, image_for, numbers_for
from phytospec.engine.windows import Windows
from phytospec.notices import warn
from phytospec.options.declaring import takes
from phytospec.options.maps import FindLeavesOptions, LeafOptions
from phytospec.segment.arrangement import Extents, reading_order
from phytospec.segment.leaf_mask import leaf_mask
from phytospec.segment.numbering import number_leaves

if TYPE_CHECKING:
    from phytospec.data.layout import Layout

# "auto", "none" or None, an image whose non-zero pixels are wanted, or a function that gives one.
type MaskChoice = ArrayLike | PathLike | Callable[[Cube], ArrayLike] | None


class Regions:
    """The leaves of `mask`, which is None for the whole image. They are numbered when asked for."""

    layout: "Layout | None" = None
    places = 0  # The numbers up to this keep their rows, though they have no leaf.
    _known_extents: Extents | None = None

    def __init__(self, windows: Windows, mask: Image | None = None, split: bool = True) -> None:
        self.windows, self.mask, self._split = windows, mask, split

    @cached_property
    def _numbered(self) -> tuple[Image, int]:
        """The image, and its highest number."""
        if self.mask is None:
            return np.broadcast_to(np.int32(1), self.windows.shape), 1
        image, count = number_leaves(self.mask, self.windows, self._split)
        if count > 1:
            extents = Extents.of(image, self.windows, count)
            order = reading_order(extents)
            self._known_extents = extents.take(order)
            numbers = np.append(0, order.argsort() + 1).astype(np.int32)
            return self.windows.image(lambda lines: numbers.take(image[lines])), count
        return image, count

    @cached_property
    def extents(self) -> Extents:
        image, highest = self._numbered  # Putting leaves in order measures them.
        return self._known_extents or Extents.of(image, self.windows, highest)

    @property
    def image(self) -> Image:
        """Each pixel's leaf number, or 0."""
        return self._numbered[0]

    @cached_property
    def table(self) -> dict[str, Array]:
        """Columns with a row for each leaf, in the order of `leaf`. They lead its measurements."""
        areas = self.extents.areas
        rows = np.flatnonzero((areas > 0) | (np.arange(len(areas)) < self.places))
        return {"leaf": rows + 1, "area_px": areas[rows]}

    @property
    def highest_number(self) -> int:
        return self._numbered[1]

    @cached_property
    def is_empty(self) -> bool:
        mask = self.mask
        return mask is not None and not any(mask[lines].any() for lines in self.windows)

    def mask_or_none(self, lines: slice) -> Mask | None:
        return None if self.mask is None else self.mask[lines]

    def mask_of(self, lines: slice) -> Mask:
        """Even where every pixel is wanted."""
        if self.mask is None:
            return np.broadcast_to(True, self.windows.shape)[lines]
        return self.mask[lines]

    def placed(self, lines: slice) -> Array:
        """As `image`, without the leaves that have no place in the layout."""
        numbers = self.image[lines]
        return numbers * (numbers <= self.places)

    def warn_if_empty(self, cube: Cube) -> None:
        if self.is_empty:
            warn(f"{cube.name} has an empty mask: no leaf was found.")


class NumberedRegions(Regions):
    """Leaves whose numbers are given. Very high ones, such as colours, are put in their order."""

    def __init__(self, windows: Windows, numbers: Image) -> None:
        super().__init__(windows, windows.image(lambda lines: numbers[lines] != 0))
        self._given = numbers

    @cached_property
    def _numbered(self) -> tuple[Image, int]:
        windows, given = self.windows, self._given
        highest = max(int(given[lines].max()) for lines in windows)
        if highest > MOST_LEAVES:
            used = np.union1d(0, np.concatenate([np.unique(given[lines]) for lines in windows]))
            image = windows.image(
                lambda lines: np.searchsorted(used, given[lines]).astype(np.int32)
            )
            return image, len(used) - 1
        return windows.image(lambda lines: given[lines].astype(np.int32)), highest


def is_unmasked(choice: MaskChoice) -> bool:
    return choice is None or (isinstance(choice, str) and choice.lower() == "none")


def is_auto(choice: MaskChoice) -> bool:
    return isinstance(choice, str) and choice.lower() == "auto"


def mask_files(mask: MaskChoice) -> list[Path]:
    return [Path(mask)] if isinstance(mask, str | os.PathLike) and Path(mask).is_file() else []


def _has_leaf_numbers(image: Array) -> bool:
    """A mask of 0 and 255 has only one."""
    highest = image.max() if image.dtype.kind in "iu" and image.size else 0
    return bool(highest > 1 and image.min() >= 0 and ((image != 0) & (image != highest)).any())


def find_regions(
    cube: Cube,
    mask: MaskChoice,
    options: LeafOptions = LeafOptions(),
    leaf_image: ArrayLike | PathLike | None = None,
) -> Regions:
    """`leaf_image` stands in for `mask`."""
    windows = Windows.for_passes(cube.pixels, options.window)
    if leaf_image is None and callable(mask):
        mask = np.asarray(mask(cube))
        leaf_image = mask if _has_leaf_numbers(mask) else None
    if leaf_image is not None:
        return NumberedRegions(windows, numbers_for("leaf image", leaf_image, cube).image)
    if mask is None or is_unmasked(mask):
        return Regions(windows)
    if is_auto(mask):
        return Regions(windows, leaf_mask(cube, windows), options.split)
    assert not callable(mask)
    image = image_for("mask", mask, cube).image
    inside = windows.image(lambda lines: np.nan_to_num(image[lines]) != 0)
    return Regions(windows, inside, options.split)


@takes(FindLeavesOptions)
def find_leaves(cube: Cube | PathLike | ArrayLike, options: FindLeavesOptions) -> Array:
    """Find and number the leaves of a cube, as a map does by default. It needs no model.

    Parameters
    ----------
    cube : Cube, path or array_like of shape (lines, samples, bands)
        It works best as reflectance, with its wavelengths.

    Returns
    -------
    ndarray of shape (lines, samples)
        Each pixel's leaf number, from 1 in reading order, and 0 elsewhere.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> scene = np.full((20, 30, 2), 0.05)
    >>> scene[5:15, 2:12, 1] = scene[5:15, 18:28, 1] = 0.5
    >>> ps.find_leaves(ps.Cube(scene, [670, 800]))[10, ::5]
    array([0, 1, 1, 0, 2, 2], dtype=int32)
    """
    return find_regions(Capture.of(cube).with_defaults(options).open(), "auto", options).image[:]
