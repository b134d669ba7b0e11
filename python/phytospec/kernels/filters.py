"""Filters along the bands."""

from math import factorial

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats
from phytospec.engine.stages import Affine, Stage
from phytospec.kernels.arrays import as_wavelengths, transform, whole_number


def check_savgol(window: int, order: int, derivative: int) -> None:
    if whole_number("window", window, 1) % 2 == 0:
        raise ValueError(f"window must be odd, not {window}.")
    if whole_number("order", order, 0) >= window:
        raise ValueError(f"order ({order}) must be less than window ({window}).")
    if whole_number("derivative", derivative, 0) > order:
        raise ValueError(f"derivative ({derivative}) must not exceed order ({order}).")


def savgol_stage(
    bands: int, window: int, order: int, derivative: int, wavelengths: ArrayLike | None = None
) -> Affine:
    """Each band's value on the polynomial fitted to its window. Windows stop at the ends."""
    if window > bands:
        raise ValueError(f"window ({window}) is longer than the spectra ({bands} bands).")
    starts = np.clip(np.arange(bands) - window // 2, 0, bands - window)
    known = as_wavelengths(wavelengths, bands)
    if known is None:  # One fit for each place in the window serves every band.
        offsets, fit_of_band = (
            np.arange(window) - np.arange(window)[:, None],
            np.arange(bands) - starts,
        )
    else:
        offsets, fit_of_band = (
            known[starts[:, None] + np.arange(window)] - known[:, None],
            np.arange(bands),
        )
    # Offsets are scaled to keep the fit well conditioned.
    reach = np.abs(offsets).max(axis=1, keepdims=True)
    reach = np.where(reach > 0, reach, 1.0)
    fits = np.linalg.pinv((offsets / reach)[..., None] ** np.arange(order + 1))
    taps = fits[:, derivative] * factorial(derivative) / reach**derivative
    # Smoothing keeps a constant and derivatives remove it. The runner relies on that being exact.
    taps += ((derivative == 0) - taps.sum(axis=1, keepdims=True)) / window
    return Affine.banded(bands, starts, taps[fit_of_band])


def _savgol_stages(
    bands: int, window: int, order: int, derivative: int, wavelengths: Floats | None = None
) -> list[Stage]:
    check_savgol(window, order, derivative)
    return [savgol_stage(bands, window, order, derivative, wavelengths)]


def savgol(
    x: ArrayLike,
    window: int,
    order: int,
    derivative: int = 0,
    *,
    wavelengths: ArrayLike | None = None,
    out: Floats | None = None,
) -> Floats:
    """Smooth spectra, or take their derivative, with a Savitzky-Golay filter.

    A polynomial is fitted to the bands around each band. The ends are handled as in
    ``scipy.signal.savgol_filter`` with ``mode="interp"``.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    window : int
        The number of bands in each fit. It is odd.
    order : int
        The degree of the polynomial. It is less than ``window``.
    derivative : int, default=0
        0 smooths, 1 gives the slope, and 2 the curvature. It is at most ``order``.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. They may be uneven or descending.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        The filtered spectra. Derivatives are per nm with ``wavelengths``, and per band without.

    References
    ----------
    Savitzky and Golay (1964).

    Examples
    --------
    >>> from phytospec.kernels import savgol
    >>> spectrum = [0.1, 0.2, 0.3, 0.4, 0.5]
    >>> savgol(spectrum, 3, 1, derivative=1, wavelengths=[700, 705, 710, 715, 720]).round(3)
    array([0.02, 0.02, 0.02, 0.02, 0.02])
    """
    return transform(
        _savgol_stages,
        x,
        out,
        window,
        order,
        derivative,
        curves=() if wavelengths is None else (wavelengths,),
    )


def moving_average_stages(bands: int, window: int) -> list[Stage]:
    firsts = np.arange(bands) - whole_number("window", window, 1) // 2
    return [Affine.means(bands, firsts.clip(0), np.minimum(firsts + window, bands))]


def moving_average(x: ArrayLike, window: int, *, out: Floats | None = None) -> Floats:
    """Smooth spectra, by replacing each band with the mean of the bands around it.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    window : int
        The number of bands in each mean. An even window reaches one band further back than
        forward.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        The smoothed spectra. Near the ends, each value is the mean of the bands that exist.

    Examples
    --------
    >>> from phytospec.kernels import moving_average
    >>> moving_average([1.0, 2.0, 6.0, 4.0], 3).round(2)
    array([1.5, 3. , 4. , 5. ])
    """
    return transform(moving_average_stages, x, out, window)
