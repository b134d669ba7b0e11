"""The automatic mask: green tissue, and the lesions that belong to it."""

from functools import lru_cache

import numpy as np

from phytospec.aliases import Floats, Image, Mask
from phytospec.data.band_images import band_means, bands_between, colour_bands_of
from phytospec.data.cube import Cube
from phytospec.data.quantiles import median, quantile
from phytospec.engine.windows import Windows
from phytospec.notices import warn
from phytospec.segment.by_colour import by_colour
from phytospec.segment.morphology import (
    attached,
    largest_area,
    reaching_border,
    without_specks,
)
from phytospec.segment.survey import Survey, otsu, thinned, without_gaps

_SURELY_GREEN = 0.4  # A vegetation index that soil, cloth and panels do not reach.
_BARELY_GREEN = 0.15
_DEAD_SHARE, _LEAST_DEAD_AREA = 0.2, 50  # Of the largest green piece, and in pixels.


def leaf_mask(cube: Cube, windows: Windows) -> Image:
    """Find the leaves: by red and near-infrared bands, colour, or brightness."""
    red, infrared = bands_between(cube, 660, 690, 40), bands_between(cube, 747, 853, 60)
    colours = colour_bands_of(cube)
    if colours is not None and (red is None or infrared is None):

        @lru_cache(1)
        def read_colours(start: int, stop: int) -> Floats:
            images = band_means(cube.pixels.take_lines(slice(start, stop)), colours)
            return np.nan_to_num(images, copy=False, posinf=0, neginf=0)

        found = by_colour(lambda lines: read_colours(lines.start, lines.stop), windows)
        return without_specks(found, windows)
    if red is None or infrared is None:
        warn(
            f"{cube.name} has no known red and near-infrared bands, so its leaves are found by "
            "brightness alone. Check the mask, or give your own."
        )
        band_sets, find = [np.arange(cube.shape[2])], _by_brightness
    else:
        blue = bands_between(cube, 460, 475, 20)
        band_sets, find = (
            [each for each in (red, infrared, blue) if each is not None],
            _by_vegetation,
        )
    read = without_gaps(lambda lines: band_means(cube.pixels.take_lines(lines), band_sets), windows)
    return without_specks(find(Survey(read, windows)), windows)


def _by_brightness(survey: Survey) -> Image:
    cap = quantile(thinned(survey.values[0]), 0.999)

    def lifted(values: Floats) -> Floats:
        # The root lifts shaded leaf towards lit leaf, and the cap keeps glare from ruling.
        return np.sqrt(np.minimum(values[0], cap).clip(0))

    threshold, dim, bright = otsu(lifted(thinned(survey.values)))
    if bright <= 1.4 * dim:  # Nothing stands out, so the cube is all sample.
        return survey.windows.image(lambda lines: lifted(survey.read(lines)) > 0)
    is_on_white = (lifted(survey.border) > threshold).mean() > 0.9
    return survey.windows.image(
        lambda lines: (lifted(survey.read(lines)) > threshold) != is_on_white
    )


def _vegetation_index(images: Floats, floor: float) -> Floats:
    red, infrared = images[:2]
    return (infrared - red) / (np.abs(infrared) + np.abs(red) + floor)


def _by_vegetation(survey: Survey) -> Image:
    windows = survey.windows

    def nothing() -> Image:
        return windows.image(
            lambda lines: np.zeros((lines.stop - lines.start, windows.shape[1]), bool)
        )

    # The floor keeps the ratio of two noisy near-zeros, on a black background, from looking green.
    floor = 0.08 * quantile(thinned(survey.values[1]), 0.999)
    if floor <= 0:
        return nothing()
    threshold, low, high = otsu(_vegetation_index(thinned(survey.values), floor))
    # Uncalibrated counts shift the whole index, so its spread counts as well as its level.
    if high < _BARELY_GREEN or (high < _SURELY_GREEN and high - low < _BARELY_GREEN):
        threshold = _SURELY_GREEN

    def green_and_not(images: Floats) -> tuple[Mask, Mask]:
        is_green = _vegetation_index(images, floor) > min(threshold, _SURELY_GREEN)
        if len(images) < 3:
            return is_green, ~is_green
        # Blue dyes absorb red and pass infrared, as leaves do. No leaf is that much bluer than red.
        red, infrared, blue = images
        is_undyed = ~(blue > red + 0.4 * infrared + floor)
        return is_green & is_undyed, ~is_green & is_undyed

    green, outside = windows.assemble(green_and_not(survey.read(lines)) for lines in windows)
    if not windows.count(green) or not windows.count(outside):
        return green
    light, noise = thinned(survey.values[1][survey.values_of(green)]), survey.noise
    if len(light) and median(light) < 4 * noise:  # A dark frame is green by chance.
        return nothing()
    if survey.border_of(outside).mean() >= 0.05:
        return _with_lesions(survey, green, outside, floor, noise)
    # The leaf fills the frame. Only what is black, or grey and vast, is a gap in it.
    is_little = windows.count(outside) < 0.2 * windows.shape[0] * windows.shape[1]

    def with_all_tissue(lines: slice) -> Mask:
        images = survey.read(lines)
        is_tissue = (images[1] > 2 * floor) & (
            (_vegetation_index(images, floor) > 0.05) | is_little
        )
        return green[lines] | (outside[lines] & is_tissue)

    return windows.image(with_all_tissue)


def _with_lesions(
    survey: Survey, green: Image, outside: Image, floor: float, noise: float
) -> Image:
    """Add patches that are not green, but are unlike the background and belong to a leaf."""
    windows, border = survey.windows, survey.border[:, survey.border_of(outside)]
    is_ground = survey.values_of(reaching_border(outside, windows))
    ground = survey.values[:, thinned(np.flatnonzero(is_ground))] if is_ground.any() else border

    def rise(images: Floats) -> Floats:
        # Dead tissue still reflects more infrared than red, which paper and panels do not. With a
        # far lower floor, that holds in deep shade too.
        red, infrared = images[:2]
        return (infrared - red) / (np.abs(infrared + red) + (10 * noise + floor / 50))

    level = median(rises := rise(ground))
    over_ground = np.float32(level + max(0.08, 6 * median(np.abs(rises - level))))
    # Black cloth may do so as well, but is far darker in red.
    redder = 1.5 * quantile(border[0], 0.9) + floor / 4
    brighter = 1.5 * median(ground[1]) + floor

    def candidates(lines: slice) -> tuple[Mask, Mask]:
        images, is_outside = survey.read(lines), outside[lines]
        least = np.where(images[0] > redder, over_ground.clip(max=0.12), over_ground)
        is_tissue = is_outside & (images[1] > max(10 * noise, floor / 4)) & (rise(images) > least)
        return is_tissue, is_outside & ~is_tissue & (images[1] > brighter)

    def with_attached(leaf: Image, patches: Image, least_share: float, enough: float) -> Image:
        added = attached(patches, leaf, least_share, windows, enough)
        return windows.image(lambda lines: leaf[lines] | added[lines])

    tissue, bright = windows.assemble(map(candidates, windows))
    # A leaf with no green left lies apart, but is about as large as the others.
    alive = with_attached(
        green, tissue, 0.0, max(_LEAST_DEAD_AREA, _DEAD_SHARE * largest_area(green, windows))
    )
    return with_attached(alive, bright, 0.52, np.inf)
