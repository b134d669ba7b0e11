"""Images that are means over a few bands. Only those bands are read."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.data.bands import MOST_REFLECTANCE
from phytospec.data.cube import Cube
from phytospec.data.quantiles import median
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Plan, read_pixels
from phytospec.engine.stages import Affine

_PIXELS_AT_ONCE = 1 << 20


def are_fractions(cube: Cube, values: Floats) -> bool:
    """Whether some `values` of the cube are reflectance, and not counts or percentages."""
    if cube.calibrated:
        return True
    known = values[np.isfinite(values)]
    return not len(known) or median(known) <= MOST_REFLECTANCE


def bands_between(cube: Cube, low: float, high: float, slack: float) -> Indices | None:
    """The bands from `low` to `high` nm, or else the nearest one within `slack` nm of them."""
    if (centres := cube.band_centres) is None:
        return None
    distance = np.maximum(np.maximum(low - centres, centres - high), 0)
    return np.flatnonzero(distance == distance.min()) if distance.min() <= slack else None


def colour_bands_of(cube: Cube) -> list[Indices] | None:
    """Its red, green and blue, if it has them all."""
    if cube.is_photograph:
        return list(np.arange(3)[:, None])
    found = [bands_between(cube, centre - 10, centre + 10, 30) for centre in (640, 550, 465)]
    return None if any(each is None for each in found) else found  # type: ignore[return-value]


def false_colour_bands(cube: Cube) -> list[Indices]:
    """Three evenly spaced bands, to stand for red, green and blue."""
    return [np.array([cube.shape[2] * sixths // 6]) for sixths in (5, 3, 1)]


@lru_cache(maxsize=8)
def _averaging(sizes: tuple[int, ...]) -> tuple[Floats, Plan]:
    """Which bands are in each set, as 0 and 1, and the plan that gives the sets' means."""
    weights = np.eye(len(sizes)).repeat(sizes, axis=1)
    return weights, Plan(sum(sizes), [Affine.dense(weights / weights.sum(axis=1, keepdims=True))])


def band_means(pixels: Pixels, band_sets: Sequence[Indices], step: int = 1) -> Floats:
    """Return (band_sets, lines, samples), of every `step`th line and sample.

    A pixel that lacks some bands gets the mean of the rest.
    """
    bands = np.concatenate(band_sets)
    weights, plan = _averaging(tuple(map(len, band_sets)))
    pixels = pixels.take_bands(bands)
    lines, samples, _ = pixels.shape
    images = np.empty((len(band_sets), -(-lines // step), -(-samples // step)), pixels.dtype)
    height = max(1, _PIXELS_AT_ONCE // samples // step)
    for top in range(0, images.shape[1], height):
        part = pixels.take_lines(slice(top * step, (top + height) * step))
        means = plan.run(part).values
        _mend(means, part, weights)
        images[:, top : top + height] = np.moveaxis(means[::step, ::step], -1, 0)
    return images


def _mend(means: Floats, pixels: Pixels, weights: Floats) -> None:
    if np.isfinite(means).all():
        return
    broken = ~np.isfinite(means[..., 0])
    for block in pixels.line_blocks():
        if broken[block].any():
            values = read_pixels(pixels.take_lines(block), broken[block])[broken[block]]
            finite = np.isfinite(values)
            with np.errstate(invalid="ignore"):
                means[block][broken[block]] = (
                    np.where(finite, values, 0) @ weights.T / (finite @ weights.T)
                )
