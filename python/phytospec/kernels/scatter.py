"""Scatter corrections."""

from typing import Literal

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


def snv(x: ArrayLike, *, ddof: Literal[0, 1] = 1, out: Floats | None = None) -> Floats:
    """Scale each spectrum to zero mean and unit standard deviation: the standard normal variate.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    ddof : {0, 1}, default=1
        The variance is divided by ``bands - ddof``.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        ``(x - mean) / std`` within each spectrum. A flat spectrum becomes 0.

    References
    ----------
    Barnes, Dhanoa and Lister (1989), Applied Spectroscopy 43, 772-777.

    Examples
    --------
    >>> from phytospec.kernels import snv
    >>> snv([1.0, 2.0, 3.0])
    array([-1.,  0.,  1.])
    """
    return transform(snv_stages, x, out, ddof)


def msc(x: ArrayLike, reference: ArrayLike, *, out: Floats | None = None) -> Floats:
    """Undo each spectrum's gain and offset, by multiplicative scatter correction (MSC).

    It fits ``x = k * reference + b`` to each spectrum, and returns ``(x - b) / k``.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    reference : array_like of shape (bands,)
        The spectrum to match, which is usually the mean of the training spectra.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        The spectra on the reference's scale. A flat one becomes the reference's mean.

    References
    ----------
    Geladi et al. (1985).

    Examples
    --------
    >>> from phytospec.kernels import msc
    >>> msc([0.3, 0.5, 1.1], reference=[0.1, 0.2, 0.5]).round(2)
    array([0.1, 0.2, 0.5])
    """
    return transform(msc_stages, x, out, curves=(reference,))
