"""Scatter corrections."""

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats
from phytospec.engine.stages import NormalVariate, ScatterCorrection, Stage
from phytospec.kernels.arrays import transform


def snv_stages(bands: int, ddof: int) -> list[Stage]:
    if ddof not in (0, 1):
        raise ValueError(f"ddof must be 0 or 1, not {ddof!r}.")
    return [NormalVariate(bands, int(ddof))]


def msc_stages(bands: int, reference: ArrayLike) -> list[Stage]:
    spectrum = np.array(reference, np.float64)
    if spectrum.shape != (bands,):
        raise ValueError(
            f"The reference has shape {spectrum.shape}, but the spectra have {bands} bands."
        )
    if not np.isfinite(spectrum).all():
        raise ValueError("The reference spectrum holds NaN or infinity.")
    return [ScatterCorrection(bands, spectrum)]


def snv(x: ArrayLike, *, ddof: int = 1, out: Floats | None = None) -> Floats:
    """Standard normal variate: `(x - mean) / std` within each spectrum. Flat spectra become 0."""
    return transform(snv_stages, x, out, ddof)


def msc(x: ArrayLike, reference: ArrayLike, *, out: Floats | None = None) -> Floats:
    """Multiplicative scatter correction: `(x - b) / k` for the fit `x = k * reference + b`.

    A flat spectrum becomes the reference's mean.
    """
    return transform(msc_stages, x, out, curves=(reference,))
