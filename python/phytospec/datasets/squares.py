"""Square regions of interest within leaves."""

from math import isqrt

import numpy as np

from phytospec.aliases import Array, Mask
from phytospec.data.band_images import band_means, bands_between
from phytospec.data.cube import Cube

_LARGEST_SIDE = 15
_VEIN_CONTRAST = 4  # In robust standard deviations of the blade's own texture.


def find_veins(cube: Cube, leaf: Mask) -> Mask:
    """Lines and spots that are brighter or darker than the blade around them, in green light."""
    from scipy import ndimage

    green = bands_between(cube, 535, 565, 40)
    image = band_means(cube.pixels, [np.arange(cube.shape[2]) if green is None else green])[0]
    known = leaf & np.isfinite(image)
    if not known.any():
        return known

    def blurred(radius: float) -> Array:
        weight = ndimage.gaussian_filter(known.astype(np.float32), radius)
        return ndimage.gaussian_filter(np.where(known, image, 0), radius)[known] / weight[known]

    # A broad leaf has broad veins.
    radius = max(0.7, np.sqrt(known.sum()) / 250)
    fine, coarse = blurred(radius), blurred(3 * radius)
    contrast = np.abs(fine - coarse) / np.maximum(np.abs(coarse), np.finfo(np.float32).tiny)
    veins = np.zeros_like(leaf)
    veins[known] = contrast > max(0.01, _VEIN_CONTRAST * 1.48 * np.median(contrast))
    return veins


def draw_regions(
    areas: Array, count: int, side: int | None, veins: Mask | None, rng: np.random.Generator
) -> Array:
    """Draw up to `count` squares that do not overlap in each numbered area, and number them.

    With `veins`, squares keep clear of those and of their area's edge. By default they cover about
    an eighth of it. In an area without room for one, they shrink.
    """
    from scipy import ndimage

    regions, drawn = np.zeros(areas.shape, np.int32), 0
    for number, box in enumerate(ndimage.find_objects(areas), 1):
        if box is None:
            continue
        allowed = areas[box] == number
        size = side or min(max(1, isqrt(int(allowed.sum()) // (8 * count))), _LARGEST_SIDE)
        if veins is not None:
            depth = ndimage.distance_transform_cdt(np.pad(allowed, 1))[1:-1, 1:-1]
            inner = depth > min(max(2, size // 2), depth.max() - 1)
            clear = inner & ~ndimage.binary_dilation(veins[box], np.ones((3, 3)))
            allowed = clear if clear.any() else inner
        room = ndimage.distance_transform_cdt(np.pad(allowed, 1)).max()
        size = min(size, 2 * int(room) - 1) if not _corners(allowed, size).any() else size
        corners = _corners(allowed, size)
        for _ in range(count):
            free = np.flatnonzero(corners)
            if not len(free):
                break
            top, left = divmod(int(rng.choice(free)), corners.shape[1])
            drawn += 1
            regions[box][top : top + size, left : left + size] = drawn
            corners[max(0, top - size + 1) : top + size, max(0, left - size + 1) : left + size] = 0
    return regions


def _corners(allowed: Mask, size: int) -> Mask:
    """Where a square's top left corner can be."""
    from scipy import ndimage

    return ndimage.minimum_filter(allowed, size, mode="constant", origin=-(size // 2))
