"""Images that are means over a few bands. Only those bands are read."""

from collections.abc import Sequence

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.data.cube import Cube
from phytospec.plan.plan import Plan, read_pixels
from phytospec.plan.stages import Affine


def bands_between(cube: Cube, low: float, high: float, slack: float) -> Indices | None:
    """The bands from `low` to `high` nm, or else the nearest one within `slack` nm of them."""
    if cube.wavelengths is None:
        return None
    distance = np.maximum(np.maximum(low - cube.wavelengths, cube.wavelengths - high), 0)
    return np.flatnonzero(distance == distance.min()) if distance.min() <= slack else None


def false_colour_bands(cube: Cube) -> list[Indices]:
    """Three evenly spaced bands, to stand for red, green and blue."""
    return [np.array([cube.shape[2] * sixths // 6]) for sixths in (5, 3, 1)]


def band_means(cube: Cube, windows: Sequence[Indices]) -> Floats:
    """Return (windows, lines, samples). A pixel that lacks some bands gets the mean of the rest."""
    bands = np.concatenate(windows)
    member = np.repeat(np.arange(len(windows)), [len(window) for window in windows])
    weights = (member == np.arange(len(windows))[:, None]).astype(np.float64)
    pixels = cube.pixels.take_bands(bands)
    plan = Plan(len(bands), [Affine.dense(weights / weights.sum(axis=1, keepdims=True))])
    means = plan.run(pixels).values
    broken = ~np.isfinite(means[..., 0])
    for block in pixels.line_blocks() if broken.any() else []:
        if broken[block].any():
            values = read_pixels(pixels.take_lines(block), broken[block])[broken[block]]
            finite = np.isfinite(values)
            with np.errstate(invalid="ignore"):
                means[block][broken[block]] = (
                    np.where(finite, values, 0) @ weights.T / (finite @ weights.T)
                )
    return np.ascontiguousarray(np.moveaxis(means, -1, 0))
