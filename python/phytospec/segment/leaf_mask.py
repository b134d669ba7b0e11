"""The leaf mask: green tissue, and the lesions that belong to it."""

import warnings
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Mask, PathLike
from phytospec.data.band_images import band_means, bands_between
from phytospec.data.cube import Cube
from phytospec.data.labels import image_for

# "auto", "none" or None, or an image whose non-zero pixels are wanted.
MaskChoice: TypeAlias = ArrayLike | PathLike | None
NEIGHBOURS = np.ones((3, 3), bool)

_SURELY_GREEN = 0.4  # A vegetation index that soil, cloth and panels do not reach.
_BARELY_GREEN = 0.15
_SMALLEST_LEAF = 0.005  # As a share of the largest.


class EmptyMaskError(ValueError):
    """A cube in which no pixel is wanted."""


def resolve_mask(cube: Cube, choice: MaskChoice) -> Mask | None:
    """Return the wanted pixels, or None for all of them."""
    if choice is None or is_unmasked(choice):
        return None
    if is_auto(choice):
        return leaf_mask(cube)
    return np.nan_to_num(image_for("mask", choice, cube).image) != 0


def mask_or_warning(cube: Cube, choice: MaskChoice) -> Mask | None:
    """As `resolve_mask`, and a cube whose mask is empty is named."""
    inside = resolve_mask(cube, choice)
    if inside is not None and not inside.any():
        warnings.warn(f"{cube.name} has an empty mask: no leaf was found.", stacklevel=3)
    return inside


def is_unmasked(choice: MaskChoice) -> bool:
    return choice is None or (isinstance(choice, str) and choice.lower() == "none")


def is_auto(choice: MaskChoice) -> bool:
    return isinstance(choice, str) and choice.lower() == "auto"


def leaf_mask(cube: Cube) -> Mask:
    """Find the leaves: by red and near-infrared bands, a photograph's colour, or brightness."""
    red, infrared = bands_between(cube, 660, 690, 40), bands_between(cube, 747, 853, 60)
    if cube.is_photograph:
        return _without_specks(_by_colour(cube.read()))
    if red is None or infrared is None:
        warnings.warn(
            f"{cube.name} has no known red and near-infrared bands, so its leaves are found by "
            "brightness alone. Check the mask, or give your own.",
            stacklevel=2,
        )
        images = band_means(cube, [np.arange(cube.shape[2])])
    else:
        blue = bands_between(cube, 460, 475, 20)
        images = band_means(cube, [red, infrared, *([] if blue is None else [blue])])
    known = np.logical_and.reduce(np.isfinite(images[:2]))
    if not known.any():
        return np.zeros(cube.shape[:2], bool)
    if not known.all():
        images = _fill_from_neighbours(images, known)
    mask = _by_brightness(images[0]) if len(images) == 1 else _by_vegetation(*images)
    return _without_specks(mask)


def _fill_from_neighbours(images: Floats, known: Mask) -> Floats:
    """A dead column must not cut a leaf in two. Wider gaps become black."""
    from scipy import ndimage

    distance, (lines, samples) = ndimage.distance_transform_edt(~known, return_indices=True)
    return np.where(distance < 3, images[:, lines, samples], 0)


def _sample(values: Array) -> Array:
    """Enough values for a threshold or a median."""
    flat = values.ravel()
    return flat[:: 1 + 2 * (flat.size // 100_000)]


def _otsu(values: Floats) -> tuple[float, float, float]:
    """Otsu's threshold, and the medians below and above it."""
    from skimage.filters import threshold_otsu

    values = _sample(values).astype(np.float64)
    if np.ptp(values) <= 1e-9 * np.abs(values).max():
        return float(values[0]), float(values[0]), float(values[0])
    threshold = threshold_otsu(values)
    below, above = np.median(values[values <= threshold]), np.median(values[values > threshold])
    return float(threshold), float(below), float(above)


def _by_brightness(brightness: Floats) -> Mask:
    # The root lifts shaded leaf towards lit leaf, and the cap keeps glare from setting the scale.
    brightness = np.sqrt(np.minimum(brightness, np.quantile(_sample(brightness), 0.999)).clip(0))
    threshold, dim, bright = _otsu(brightness)
    if bright <= 1.4 * dim:  # Nothing stands out, so the cube is all sample.
        return brightness > 0
    mask: Mask = brightness > threshold
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return ~mask if border.mean() > 0.9 else mask


def _by_colour(rgb: Floats) -> Mask:
    """On paper or cloth, a leaf is what lacks blue: green, yellow and brown all do."""
    from scipy import ndimage

    red, green, blue = np.moveaxis(np.nan_to_num(rgb), -1, 0)
    warm = np.maximum(red, green)
    index = (warm - blue) / (np.abs(warm) + np.abs(blue) + (0.08 * np.abs(warm).max() or 1))
    threshold, low, _ = _otsu(index)
    return ndimage.binary_fill_holes(index > (threshold if low < _BARELY_GREEN else -1))


def _by_vegetation(red: Floats, infrared: Floats, blue: Floats | None = None) -> Mask:
    # The floor keeps the ratio of two noisy near-zeros, on a black background, from looking green.
    floor = 0.08 * float(np.quantile(_sample(infrared), 0.999))
    if floor <= 0:
        return np.zeros(red.shape, bool)
    index = (infrared - red) / (np.abs(infrared) + np.abs(red) + floor)
    threshold, low, high = _otsu(index)
    # Uncalibrated counts shift the whole index, so its spread counts as well as its level.
    if high < _BARELY_GREEN or (high < _SURELY_GREEN and high - low < _BARELY_GREEN):
        threshold = _SURELY_GREEN
    # Blue dyes absorb red and pass infrared, as leaves do. No leaf is that much bluer than red.
    dyed = np.zeros(red.shape, bool) if blue is None else blue > red + 0.4 * infrared + floor
    green: Mask = (index > min(threshold, _SURELY_GREEN)) & ~dyed
    if green.all() or not green.any():
        return green
    noise = np.median(np.abs(_sample(np.diff(infrared.ravel()))))
    if np.median(_sample(infrared[green])) < 4 * noise:  # A dark frame is green by chance.
        return np.zeros(red.shape, bool)
    return green | _lesions(green, dyed, (red, infrared, index), floor, float(noise))


def _lesions(
    green: Mask, dyed: Mask, images: tuple[Floats, ...], floor: float, noise: float
) -> Mask:
    """Patches that have lost their green, but are unlike the background and belong to a leaf."""
    from scipy import ndimage

    (red, infrared, index), outside = images, ~green & ~dyed
    border = np.ones_like(green)
    border[1:-1, 1:-1] = False
    if (outside & border).sum() < 0.05 * border.sum():
        # The leaf fills the frame. Only what is black, or grey and vast, is a gap in it.
        return outside & (infrared > 2 * floor) & ((index > 0.05) | (outside.mean() < 0.2))
    patches, _ = ndimage.label(outside)
    open_ground = np.isin(np.arange(patches.max() + 1), patches[border & outside])[patches]
    light_level = np.median(_sample(infrared[open_ground]))
    # Dead tissue still reflects more infrared than red, which paper and panels do not. With a far
    # lower floor, that holds in deep shade too.
    rise = (infrared - red) / (np.abs(infrared + red) + (10 * noise + floor / 50))
    ground_rise = _sample(rise[open_ground])
    level = np.median(ground_rise)
    over_ground = np.float32(level + max(0.08, 6 * np.median(np.abs(ground_rise - level))))
    # Black cloth may do so as well, but is far darker in red.
    is_redder = red > 1.5 * np.quantile(red[border & outside], 0.9) + floor / 4
    least = np.where(is_redder, over_ground.clip(max=0.12), over_ground)
    is_lit = infrared > max(10 * noise, floor / 4)
    tissue = outside & is_lit & (rise > least)
    bright = outside & ~tissue & (infrared > 1.5 * light_level + floor)
    lesions = _attached(tissue, green, 0.0)
    return lesions | _attached(bright, green | lesions, 0.52)


def _attached(candidates: Mask, leaf: Mask, least_share: float) -> Mask:
    """The patches of `candidates` with more than `least_share` of their outline against `leaf`."""
    from scipy import ndimage

    patches, count = ndimage.label(candidates)
    frame = np.concatenate([patches[0], patches[-1], patches[:, 0], patches[:, -1]])
    outline, contact = np.bincount(frame, minlength=count + 1), np.zeros(count + 1, np.intp)
    for lines, leaves in ((patches, leaf), (patches.T, leaf.T)):
        for here, there in ((slice(1, None), slice(-1)), (slice(-1), slice(1, None))):
            edge = lines[here] > lines[there]
            outline += np.bincount(lines[here][edge], minlength=count + 1)
            contact += np.bincount(lines[here][edge & leaves[there]], minlength=count + 1)
    return (contact > least_share * outline)[patches]


def _without_specks(mask: Mask) -> Mask:
    from scipy import ndimage

    pieces, count = ndimage.label(mask, NEIGHBOURS)
    if count == 0:
        return mask
    areas = np.bincount(pieces.ravel())
    areas[0] = 0
    return (areas >= max(_SMALLEST_LEAF * areas.max(), min(9, mask.size / 16)))[pieces]
