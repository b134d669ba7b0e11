"""Bringing the spectra of a study's cubes to the bands that they all cover."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from phytospec.aliases import Floats
from phytospec.data.bands import are_covered, are_same_wavelengths, describe_bands
from phytospec.data.capture import BAD_BANDS
from phytospec.data.spectra import Spectra
from phytospec.datasets import pixel_noise
from phytospec.kernels.resampling import resample
from phytospec.notices import warn

_LEAST_SHARED = 0.75  # Of the usual bands. With fewer, the cubes are of different cameras.


def _moved(part: Spectra, known: Floats, common: Floats) -> Spectra:
    nearest = np.abs(known - common[:, None]).argmin(axis=1)
    is_exact = np.abs(known[nearest] - common).max() < 0.01
    target = common.clip(known.min(), known.max())

    def move(rows: Floats) -> Floats:
        return rows[..., nearest] if is_exact else resample(rows, known, target)

    def move_noise(cell: str) -> str:
        own = pixel_noise.PixelNoise.parse(cell, len(known))
        return own._replace(noise=move(own.noise), deviations=move(own.deviations)).text()

    def move_bad_bands(cell: str) -> str:
        is_bad = np.isin(nearest + 1, list(map(int, cell.split())))
        return " ".join(map(str, np.flatnonzero(is_bad) + 1))

    meta = part.meta.copy()
    for name, change in ((pixel_noise.COLUMN, move_noise), (BAD_BANDS, move_bad_bands)):
        if name in meta:
            meta[name] = meta[name].map(change, na_action="ignore")
    return Spectra(move(part.values), common, meta, files=part.files)


def on_common_bands(parts: Sequence[Spectra]) -> Sequence[Spectra]:
    """Parts that cannot be brought to them stay as they are, and joining them says why."""
    grids = [part.wavelengths for part in parts if part.wavelengths is not None]
    if len(grids) < len(parts):
        return parts
    kinds = Counter(tuple(grid.tolist()) for grid in grids)
    usual = np.array(kinds.most_common(1)[0][0])
    if all(are_same_wavelengths(usual, np.array(kind)) for kind in kinds):
        return parts
    step = float(np.median(np.diff(np.unique(usual)))) if np.ptp(usual) else 0.0
    common = usual[np.all([are_covered(usual, np.array(kind), step) for kind in kinds], axis=0)]
    if len(common) < _LEAST_SHARED * len(usual):
        return parts
    bands = describe_bands(len(common), common)
    warn(f"The cubes have {len(kinds)} sets of wavelengths, and are brought to {bands}.")
    moved = [_moved(part, grid, common) for part, grid in zip(parts, grids, strict=True)]
    moved[0].history = (
        f"The cubes had {len(kinds)} sets of wavelengths, and were interpolated to the {bands} "
        "that all of them covered.",
    )
    return moved
