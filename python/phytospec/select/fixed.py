"""Bands that were chosen beforehand."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from phytospec.select.base import BandSelector


class FixedBands(BandSelector):
    """Keep bands that were chosen beforehand, in their original order.

    Parameters
    ----------
    indices : array_like of int or bool, default=(0,)
        The band numbers, counted from 0, or a mask with one entry for each band.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra`` or from a
        DataFrame's column names.

    Attributes
    ----------
    support_ : ndarray of bool, of shape (bands,)
        Which bands are kept.
    wavelengths_ : ndarray of shape (kept,) or None
        Their wavelengths in nm, if these are known.

    Examples
    --------
    >>> from phytospec.select import FixedBands
    >>> FixedBands([0, 2]).fit_transform([[0.1, 0.2, 0.3]])
    array([[0.1, 0.3]])
    """

    _allows_nan = True

    def __init__(self, indices: ArrayLike = (0,), *, wavelengths: ArrayLike | None = None) -> None:
        self.indices = indices
        self.wavelengths = wavelengths

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Check that the spectra have the bands.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Training spectra.
        y : None
            It is ignored.

        Returns
        -------
        self
            The fitted selector.
        """
        bands = self._spectra(X, reset=True).shape[1]
        self._note_wavelengths(X)
        indices = np.atleast_1d(np.asarray(self.indices))
        if indices.dtype == bool and indices.shape == (bands,):
            indices = np.flatnonzero(indices)
        if indices.size == 0 or indices.dtype.kind not in "iu":
            raise ValueError(f"indices must be one or more whole numbers, not {self.indices!r}.")
        outside = indices[(indices < -bands) | (indices >= bands)]
        if outside.size:
            raise ValueError(f"There is no band {outside[0]}: X has {bands} feature(s), or bands.")
        support = np.zeros(bands, bool)
        support[indices] = True
        self._keep(support)
        return self
