"""Steps that change a spectrum's baseline or unit."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import StagedTransformer
from phytospec.kernels.corrections import absorbance_stages, detrend_stages, splice_stages


class Detrend(OneToOneFeatureMixin, StagedTransformer):
    """Remove a sloping or curved baseline, by subtracting each spectrum's best-fitting polynomial.

    Parameters
    ----------
    order : int, default=2
        The degree of the polynomial: 1 for a straight line, and 2 for a parabola.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra``. Without them,
        the bands count as evenly spaced.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    References
    ----------
    Barnes, Dhanoa and Lister (1989), Applied Spectroscopy 43, 772-777.

    Examples
    --------
    >>> from phytospec.preprocess import Detrend
    >>> Detrend(order=1).fit_transform([[0.1, 0.2, 0.8, 0.4, 0.5]]).round(2)
    array([[-0.1, -0.1,  0.4, -0.1, -0.1]])
    """

    _reads_column_names = False

    def __init__(self, order: int = 2, *, wavelengths: ArrayLike | None = None) -> None:
        self.order = order
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        return detrend_stages(spectra.shape[1], self.order, self.wavelengths_in_)


class Splice(OneToOneFeatureMixin, StagedTransformer):
    """Close the steps where a spectrometer changes from one detector to the next.

    The second detector stays as it is, and the bands of the others are shifted to meet it.

    Parameters
    ----------
    joins : float or array_like of shape (joins,), default=()
        The last wavelength of each detector but the final one, in nm.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra`` or from a
        DataFrame's column names.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    Examples
    --------
    >>> from phytospec.preprocess import Splice
    >>> step = Splice(joins=1000, wavelengths=[999, 1000, 1001, 1002])
    >>> step.fit_transform([[0.40, 0.41, 0.52, 0.53]]).round(2)
    array([[0.5 , 0.51, 0.52, 0.53]])
    """

    def __init__(self, joins: ArrayLike = (), *, wavelengths: ArrayLike | None = None) -> None:
        self.joins = joins
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        joins = tuple(np.ravel(self.joins).tolist())
        return splice_stages(spectra.shape[1], joins, self.wavelengths_in_)


class Absorbance(OneToOneFeatureMixin, StagedTransformer):
    """Turn reflectance, as a fraction, into apparent absorbance: ``log10(1 / reflectance)``.

    Parameters
    ----------
    floor : float, default=1e-5
        Reflectance below this, as in noisy dark bands, counts as this.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    Examples
    --------
    >>> from phytospec.preprocess import Absorbance
    >>> Absorbance().fit_transform([[0.1, 0.01, 0.0]]).round(2)
    array([[1., 2., 5.]])
    """

    def __init__(self, *, floor: float = 1e-5) -> None:
        self.floor = floor

    def _stages(self, spectra: Array) -> list[Stage]:
        return absorbance_stages(spectra.shape[1], self.floor)
