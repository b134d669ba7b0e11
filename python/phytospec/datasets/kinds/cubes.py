"""What the layouts that read cubes share."""

from typing import TYPE_CHECKING

import numpy as np

from phytospec.aliases import Mask
from phytospec.data.cube import Cube
from phytospec.segment.leaf_mask import MaskChoice, is_auto, mask_or_warning

if TYPE_CHECKING:
    from phytospec.data.study import Study


def as_in_training(mask: MaskChoice, masked: bool) -> MaskChoice:
    """A model that learnt from whole cubes is not given the automatic mask."""
    return None if is_auto(mask) and not masked else mask


def wanted_pixels(cube: Cube, mask: MaskChoice) -> Mask:
    inside = mask_or_warning(cube, mask)
    return np.ones(cube.shape[:2], bool) if inside is None else inside


def bounding_box(inside: Mask) -> tuple[slice, slice]:
    """That of the whole image if nothing is inside."""
    lines, samples = (np.flatnonzero(inside.any(axis=axis) | ~inside.any()) for axis in (1, 0))
    return slice(lines[0], lines[-1] + 1), slice(samples[0], samples[-1] + 1)


def usual_side(study: "Study") -> int:
    """The median of the cubes' shorter sides."""
    return int(np.median([min(capture.stored().shape[:2]) for capture in study]))
