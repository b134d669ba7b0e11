"""Averaging a map's answers over each pixel's neighbours."""

import numpy as np

from phytospec.aliases import Floats, Mask


def smoothing_radius(smooth: float) -> int:
    """How many pixels away a neighbour still counts."""
    return int(4 * smooth + 0.5)


def smoothed(values: Floats, answered: Mask, trusted: Mask, smooth: float) -> Floats:
    """A Gaussian mean, `smooth` pixels in standard deviation, of the answers that are `trusted`.

    `values` are (lines, samples, outputs). Pixels that are not `answered` get NaN.
    """
    from scipy import ndimage

    # An untrusted pixel still counts a little, so that one among its like keeps an answer.
    weights = (answered * np.where(trusted, np.float32(1), np.float32(1e-6)))[..., None]
    sums = np.concatenate([np.where(answered[..., None], values, 0) * weights, weights], axis=2)
    radius = smoothing_radius(smooth)
    sums = ndimage.gaussian_filter(sums, smooth, mode="constant", radius=radius, axes=(0, 1))
    means = np.full_like(values, np.nan)
    return np.divide(sums[..., :-1], sums[..., -1:], out=means, where=answered[..., None])
