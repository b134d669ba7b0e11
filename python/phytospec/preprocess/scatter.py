"""Scatter corrections."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import StagedTransformer
from phytospec.kernels.scatter import msc_stages, snv_stages


class SNV(OneToOneFeatureMixin, StagedTransformer):
    """Standard normal variate (Barnes et al., 1989): zero mean and unit spread in each spectrum.

    `ddof=1` uses the sample standard deviation. A flat spectrum becomes zero.
    """

    def __init__(self, *, ddof: int = 1) -> None:
        self.ddof = ddof

    def _stages(self, spectra: Array) -> list[Stage]:
        return snv_stages(spectra.shape[1], self.ddof)


class MSC(OneToOneFeatureMixin, StagedTransformer):
    """Multiplicative scatter correction (Geladi et al., 1985).

    Fits `x = k * reference + b` to each spectrum and returns `(x - b) / k`. The reference is the
    mean of the finite training spectra, unless one is given. A flat spectrum becomes its mean.
    """

    def __init__(self, *, reference: ArrayLike | None = None) -> None:
        self.reference = reference

    def _stages(self, spectra: Array) -> list[Stage]:
        reference = _mean_spectrum(spectra) if self.reference is None else self.reference
        self.reference_ = np.array(reference, np.float64)
        return msc_stages(spectra.shape[1], reference)


def _mean_spectrum(spectra: Array) -> Array:
    with np.errstate(invalid="ignore"):
        mean: Array = spectra.mean(axis=0, dtype=np.float64)
    if np.isfinite(mean).all():
        return mean
    finite = np.isfinite(spectra).all(axis=1)
    if not finite.any():
        raise ValueError("Every spectrum holds NaN or infinity, so there is no mean for MSC.")
    return spectra[finite].mean(axis=0, dtype=np.float64)
