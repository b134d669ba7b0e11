"""Steps that change a spectrum's baseline or unit."""

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats
from phytospec.engine.stages import Absorbance, Affine, Detrending, Stage, Sum
from phytospec.kernels.arrays import as_wavelengths, known_wavelengths, transform, whole_number


def detrend_stages(bands: int, order: int, wavelengths: ArrayLike | None) -> list[Stage]:
    known = as_wavelengths(wavelengths, bands)
    places = np.arange(bands, dtype=np.float64) if known is None else known
    order = min(whole_number("order", order, 0), len(np.unique(places)) - 1)
    scaled = 2 * (places - places.min()) / (np.ptp(places) or 1) - 1
    basis = np.linalg.qr(np.polynomial.legendre.legvander(scaled, order)).Q
    return [Detrending(bands, basis[:, 1:].T.copy())]


def detrend(
    x: ArrayLike, order: int = 2, *, wavelengths: ArrayLike | None = None, out: Floats | None = None
) -> Floats:
    """Remove a sloping or curved baseline, by subtracting each spectrum's best-fitting polynomial.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    order : int, default=2
        The degree of the polynomial: 1 for a straight line, and 2 for a parabola.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. Without them, the bands count as evenly spaced.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        What the least-squares polynomial leaves, in the unit of ``x``.

    References
    ----------
    Barnes, Dhanoa and Lister (1989), Applied Spectroscopy 43, 772-777.

    Examples
    --------
    >>> from phytospec.kernels import detrend
    >>> detrend([0.1, 0.2, 0.8, 0.4, 0.5], order=1).round(2)
    array([-0.1, -0.1,  0.4, -0.1, -0.1])
    """
    return transform(detrend_stages, x, out, order, curves=(wavelengths,))


def splice_stages(
    bands: int, joins: tuple[float, ...], wavelengths: ArrayLike | None
) -> list[Stage]:
    if not joins:
        return []
    nm = known_wavelengths(wavelengths, bands)
    firsts = np.unique(np.searchsorted(nm, joins, "right"))
    if (np.diff(nm) <= 0).any() or (np.diff([0, *firsts, bands]) < 2).any():
        raise ValueError(
            f"Splicing at {joins} needs rising wavelengths, and two bands on each side."
        )
    steps = np.zeros((len(firsts), bands))
    for step, first in zip(steps, firsts, strict=True):
        # The difference across the join, less what the slopes on its two sides explain.
        before, gap, after = np.diff(nm[first - 2 : first + 2])
        left, right = gap / before / 2, gap / after / 2
        step[first - 2 : first + 2] = left, -1 - left, 1 + right, -right
    shifts = -1.0 * (np.arange(bands)[:, None] >= firsts)
    shifts[:, 0] += 1  # The second detector is the steadiest, so the first moves to meet it.
    unchanged = Affine.diagonal(np.ones(bands))
    return [Sum(bands, [[unchanged], [Affine.dense(steps), Affine.dense(shifts)]])]


def splice(
    x: ArrayLike, wavelengths: ArrayLike, joins: ArrayLike, *, out: Floats | None = None
) -> Floats:
    """Close the steps where a spectrometer changes from one detector to the next.

    The second detector stays as it is, and the bands of the others are shifted to meet it.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    wavelengths : array_like of shape (bands,)
        The wavelength of each band, in nm, in rising order.
    joins : float or array_like of shape (joins,)
        The last wavelength of each detector but the final one, in nm. Each detector needs at
        least two bands.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        The spectra without the steps.

    Examples
    --------
    >>> from phytospec.kernels import splice
    >>> splice([0.40, 0.41, 0.52, 0.53], [999, 1000, 1001, 1002], joins=1000).round(2)
    array([0.5 , 0.51, 0.52, 0.53])
    """
    return transform(splice_stages, x, out, tuple(np.ravel(joins).tolist()), curves=(wavelengths,))


def absorbance_stages(bands: int, floor: float) -> list[Stage]:
    if not 1e-30 <= floor < np.inf:
        raise ValueError(f"floor must be at least 1e-30, not {floor!r}.")
    return [Absorbance(bands, float(floor))]


def absorbance(x: ArrayLike, *, floor: float = 1e-5, out: Floats | None = None) -> Floats:
    """Turn reflectance into apparent absorbance, ``log10(1 / x)``.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Reflectance, as a fraction.
    floor : float, default=1e-5
        Reflectance below this, as in noisy dark bands, counts as this.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        The absorbance, which has no unit.

    Examples
    --------
    >>> from phytospec.kernels import absorbance
    >>> absorbance([0.1, 0.01, 0.0]).round(2)
    array([1., 2., 5.])
    """
    return transform(absorbance_stages, x, out, floor)
