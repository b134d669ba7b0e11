"""Refusing to learn from counts and reflectance together."""

import numpy as np
import pandas as pd

from phytospec.aliases import Indices
from phytospec.data.bands import MOST_REFLECTANCE
from phytospec.data.spectra import Spectra
from phytospec.diagnostics import first_few

# Shade and dark tissue leave no such gaps in brightness: above reflectance, and among counts.
_GAP_ABOVE_REFLECTANCE, _GAP_AMONG_COUNTS = 8, 60
_LEAST_SHARE = 0.02  # Of a table's rows. Fewer may be dead spectra.


def require_one_scale(spectra: Spectra, bands: Indices) -> None:
    levels = pd.Series(np.abs(spectra.values[:, bands[:: 1 + len(bands) // 16]]).mean(axis=1))
    if are_cubes := spectra.has("cube"):
        levels = levels.groupby(spectra.column("cube").astype(str)).quantile(0.9)
    levels = levels[levels > 0].sort_values()
    dark, bright = levels.to_numpy()[:-1], levels.to_numpy()[1:]
    gaps = np.where(dark <= MOST_REFLECTANCE, _GAP_ABOVE_REFLECTANCE, _GAP_AMONG_COUNTS)
    is_gap = (bright > MOST_REFLECTANCE) & (bright > gaps * dark)
    if not are_cubes:
        below = np.arange(1, len(levels)) / len(levels)
        is_gap &= (below >= _LEAST_SHARE) | (dark <= MOST_REFLECTANCE) & (below * len(levels) > 3)
    if not is_gap.any():
        return
    cut = int(is_gap.argmax()) + 1

    def side(some: "pd.Series[float]") -> str:
        names = sorted(some.index) if are_cubes else np.sort(some.index) + 1
        rows = "cubes" if are_cubes else "rows"
        return f"{len(some)} {rows} ({first_few(names)}) have values of about {some.median():.3g}"

    raise ValueError(
        f"The data are on two scales, such as counts or percent and reflectance: "
        f"{side(levels.iloc[:cut])}, but {side(levels.iloc[cut:])}. Calibrate them all in the same "
        "way (white, dark, panel)."
    )
