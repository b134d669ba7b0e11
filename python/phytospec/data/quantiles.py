"""Quantiles as NumPy defines them. Its vectorised sort is quicker than its own `quantile`."""

import numpy as np

from phytospec.aliases import Floats


def quantile(values: Floats, share: float) -> float:
    """Of all the `values`. It is NaN if there are none, or if one of them is."""
    ranked = np.sort(values, axis=None)
    if not len(ranked) or np.isnan(ranked[-1]):
        return np.nan
    below, part = divmod(share * (len(ranked) - 1), 1)
    low = float(ranked[int(below)])
    return low + part * (float(ranked[int(below) + 1]) - low) if part else low


def median(values: Floats) -> float:
    return quantile(values, 0.5)
