"""A whole plant as one sample: its mean spectrum, and its image in RGB and CIELAB."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from phytospec.aliases import Floats, Mask
from phytospec.data.band_images import band_means, bands_between, false_colour_bands
from phytospec.data.cube import Cube
from phytospec.datasets.dataset import Dataset, Request
from phytospec.datasets.kinds.cubes import (
    CubeKind,
    as_in_training,
    bounding_box,
    usual_side,
    wanted_pixels,
)
from phytospec.engine.plan import Plan
from phytospec.kernels.arrays import whole_number
from phytospec.nn.catalogue import Takes
from phytospec.nn.feed import ArrayFeed, Feed
from phytospec.notices import warn
from phytospec.progress import track
from phytospec.segment.regions import is_unmasked

if TYPE_CHECKING:
    from phytospec.data.study import Study

_RED_GREEN_BLUE = 698, 548, 461
_USUAL_SIZE = 64
_GAMMA = 2.2


def _light(cube: Cube) -> Floats:
    """(3, lines, samples) of red, green and blue, in proportion to the light."""
    if cube.is_photograph:
        return np.abs(np.moveaxis(cube.read(), -1, 0)) ** _GAMMA
    found = [bands_between(cube, centre, centre, 50) for centre in _RED_GREEN_BLUE]
    band_sets = [each for each in found if each is not None]
    if len(band_sets) < 3:
        warn(
            "The cubes have no known bands near 698, 548 and 461 nm, so their images are in false "
            "colour, from three evenly spaced bands."
        )
        band_sets = false_colour_bands(cube)
    return band_means(cube.pixels, band_sets)


def _portrait(cube: Cube, inside: Mask, size: int) -> Floats:
    """The plant on black, stretched to fill (size, size, 3)."""
    from PIL import Image

    light = _light(cube)
    shown = np.where(inside & np.isfinite(light), light, 0)[:, *bounding_box(inside)]
    channels = (Image.fromarray(channel) for channel in shown.astype(np.float32))
    resized = (each.resize((size, size), Image.Resampling.BILINEAR) for each in channels)
    return np.dstack(list(map(np.asarray, resized)))


@dataclass(frozen=True)
class Plant(CubeKind):
    """`size` is the image's side: by default 64, or the cubes' own if that is less."""

    noun = "cubes"
    converts_bands = False  # Its image does not pass through the steps.
    size: int | None = None
    masked: bool = True
    white: float = 1.0  # The light that shows as full brightness.

    def read_study(self, study: "Study", request: Request) -> Dataset:
        from phytospec.data.spectra import join_spectra

        size = min(_USUAL_SIZE, usual_side(study)) if self.size is None else self.size
        size, mask = (
            whole_number("size", size, 1),
            as_in_training(request.options.mask, self.masked),
        )
        parts, images = [], np.empty((len(study), size, size, 3), np.float32)
        for capture, image in zip(track(study.captures, "Reading plants"), images, strict=True):
            cube = study.open(capture)
            inside = wanted_pixels(cube, mask)
            image[:] = _portrait(cube, inside, size)
            mean = np.full((1, cube.shape[2]), np.nan, np.float32)
            if inside.any():
                mean = cube.pixels.area_means(inside)
            parts.append(capture.describe(mean, cube, {}))
        settled = (
            replace(self, size=size, masked=not is_unmasked(mask)) if request.is_training else self
        )
        return Dataset(join_spectra(parts), settled, images)

    def fitted(self, data: Dataset) -> Self:
        lit = data.detail[data.detail > 0]
        sample = lit[:: 1 + len(lit) // 200_000]
        return replace(self, white=float(np.quantile(sample, 0.995)) if len(lit) else 1.0)

    def colours(self, light: Floats) -> Floats:
        """(..., 6): sRGB from 0 to 1, then L, a and b under D65."""
        from skimage.color import rgb2lab

        linear = np.clip(light / np.float32(self.white), 0, 1)
        rgb = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
        return np.concatenate([rgb, rgb2lab(rgb)], axis=-1)

    def colour_image(self, data: Dataset, row: int) -> Floats:
        return self.colours(data.detail[row])

    def feed(self, data: Dataset, steps: Plan, rows: Floats, takes: Takes) -> Feed:
        return ArrayFeed(
            rows if Takes.SPECTRUM in takes else None,
            self.colours(data.detail) if Takes.IMAGE in takes else None,
        )
