"""Steps that find their bands by wavelength.

They take the wavelengths from their `wavelengths` argument, from `Spectra`, or from a DataFrame's
column names. `train` and `evaluate` supply them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array
from phytospec.engine.stages import Affine, Stage
from phytospec.estimators.base import NamingTransformer
from phytospec.kernels.arrays import known_wavelengths
from phytospec.kernels.indices import index_names, index_stages
from phytospec.kernels.resampling import bands_within, resample_stages


class Resample(NamingTransformer):
    """Move spectra to other wavelengths, by linear interpolation or as a camera's bands would.

    With neither ``target`` nor ``step``, the new bands are evenly spaced, and as many as before.
    Bands of unknown wavelength then stay as they are.

    Parameters
    ----------
    target : array_like of shape (new_bands,), optional
        The new wavelengths, in nm. One that the bands do not cover is an error.
    step : float, optional
        In place of ``target``: a new band at every multiple of this many nm.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra`` or from a
        DataFrame's column names.
    fwhm : float or array_like of shape (new_bands,), optional
        The full width at half maximum of the new bands, in nm. Each is then a Gaussian mean of
        the interpolated spectrum.
    source_fwhm : float or array_like of shape (bands,), optional
        The width that the bands have already, in nm. Only the difference from ``fwhm`` is added.

    Attributes
    ----------
    wavelengths_ : ndarray of shape (new_bands,) or None
        The new wavelengths in nm, if they are known.

    Examples
    --------
    >>> from phytospec.preprocess import Resample
    >>> step = Resample(step=50, wavelengths=[500, 600, 700])
    >>> step.fit_transform([[0.1, 0.2, 0.6]]).round(2)
    array([[0.1 , 0.15, 0.2 , 0.4 , 0.6 ]])
    """

    def __init__(
        self,
        target: ArrayLike | None = None,
        *,
        step: float | None = None,
        wavelengths: ArrayLike | None = None,
        fwhm: ArrayLike | None = None,
        source_fwhm: ArrayLike | None = None,
    ) -> None:
        self.target = target
        self.step = step
        self.wavelengths = wavelengths
        self.fwhm = fwhm
        self.source_fwhm = source_fwhm

    def _stages(self, spectra: Array) -> list[Stage]:
        bands = spectra.shape[1]
        if self.wavelengths_in_ is None and self.target is self.step is self.fwhm is None:
            return []
        known = known_wavelengths(self.wavelengths_in_, bands)
        target = (
            np.linspace(known.min(), known.max(), bands) if self.target is None else self.target
        )
        if self.step is not None:
            if self.target is not None or not self.step > 0:
                raise ValueError("Give either a target or a step above 0.")
            first, last = np.ceil(known.min() / self.step), np.floor(known.max() / self.step)
            target = np.arange(first, last + 1) * self.step
        self.wavelengths_ = np.atleast_1d(np.array(target, np.float64))
        return resample_stages(bands, known, target, self.fwhm, self.source_fwhm)


class Crop(NamingTransformer):
    """Keep the bands within a range of wavelengths.

    Parameters
    ----------
    low, high : float, optional
        The ends of the range, in nm. Both are included. An end that is left out sets no limit.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra`` or from a
        DataFrame's column names.

    Attributes
    ----------
    wavelengths_ : ndarray of shape (kept,) or None
        The wavelengths that are kept, in nm, if they are known.

    Examples
    --------
    >>> from phytospec.preprocess import Crop
    >>> Crop(500, 650, wavelengths=[400, 500, 600, 700]).fit_transform([[0.1, 0.2, 0.3, 0.4]])
    array([[0.2, 0.3]])
    """

    def __init__(
        self,
        low: float | None = None,
        high: float | None = None,
        *,
        wavelengths: ArrayLike | None = None,
    ) -> None:
        self.low = low
        self.high = high
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        if self.wavelengths_in_ is None and self.low is self.high is None:
            return []
        known = known_wavelengths(self.wavelengths_in_, spectra.shape[1])
        kept = bands_within(known, self.low, self.high)
        self.wavelengths_ = known[kept]
        return [Affine.pick(len(known), kept)]


class SpectralIndices(NamingTransformer):
    """Turn reflectance, as a fraction, into vegetation and disease indices: one column for each.

    Parameters
    ----------
    names : str or sequence of str
        One or more of the names in ``phytospec.kernels.INDICES``. An index that the bands do not
        cover is an error.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra`` or from a
        DataFrame's column names.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    Examples
    --------
    >>> from phytospec.preprocess import SpectralIndices
    >>> step = SpectralIndices(["NDVI", "SR"], wavelengths=[550, 670, 800])
    >>> step.fit_transform([[0.12, 0.05, 0.45]]).round(2)
    array([[0.8, 9. ]])
    """

    def __init__(self, names: str | Sequence[str], *, wavelengths: ArrayLike | None = None) -> None:
        self.names = names
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        return index_stages(spectra.shape[1], index_names(self.names), self.wavelengths_in_)

    def _output_names(self) -> list[str]:
        return list(index_names(self.names))
