"""Scatter corrections."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import StagedTransformer
from phytospec.kernels.scatter import msc_stages, snv_stages


class SNV(OneToOneFeatureMixin, StagedTransformer):
    """Scale each spectrum to zero mean and unit standard deviation: the standard normal variate.

    A flat spectrum becomes 0.

    Parameters
    ----------
    ddof : {0, 1}, default=1
        The variance is divided by ``bands - ddof``.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    References
    ----------
    Barnes, Dhanoa and Lister (1989), Applied Spectroscopy 43, 772-777.

    Examples
    --------
    >>> from phytospec.preprocess import SNV
    >>> SNV().fit_transform([[1.0, 2.0, 3.0]])
    array([[-1.,  0.,  1.]])
    """

    def __init__(self, *, ddof: Literal[0, 1] = 1) -> None:
        self.ddof = ddof

    def _stages(self, spectra: Array) -> list[Stage]:
        return snv_stages(spectra.shape[1], self.ddof)


class MSC(OneToOneFeatureMixin, StagedTransformer):
    """Undo each spectrum's gain and offset, by multiplicative scatter correction.

    It fits ``x = k * reference + b`` to each spectrum, and returns ``(x - b) / k``. A flat spectrum
    becomes the reference's mean.

    Parameters
    ----------
    reference : array_like of shape (bands,), optional
        The spectrum to match. By default, the mean of the finite training spectra.

    Attributes
    ----------
    reference_ : ndarray of shape (bands,)
        The reference in use.

    References
    ----------
    Geladi et al. (1985).

    Examples
    --------
    >>> from phytospec.preprocess import MSC
    >>> MSC().fit_transform([[0.1, 0.2, 0.5], [0.3, 0.5, 1.1]]).round(2)
    array([[0.2 , 0.35, 0.8 ],
           [0.2 , 0.35, 0.8 ]])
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
