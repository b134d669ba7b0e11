"""Choosing and moving bands by wavelength."""

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats, Indices
from phytospec.engine.stages import Affine, Stage
from phytospec.kernels.arrays import known_wavelengths, transform

_FWHM_PER_SIGMA = 2.3548200450309493
_REACH = 4  # Standard deviations.


def bands_within(wavelengths: Floats, low: float | None, high: float | None) -> Indices:
    inside = (wavelengths >= (-np.inf if low is None else low)) & (
        wavelengths <= (np.inf if high is None else high)
    )
    if not inside.any():
        raise ValueError(
            f"No band lies from {low} to {high} nm. "
            f"They cover {wavelengths.min():g}-{wavelengths.max():g} nm."
        )
    return np.flatnonzero(inside)


def crop_stages(
    bands: int, low: float | None, high: float | None, wavelengths: ArrayLike | None
) -> list[Stage]:
    return [Affine.pick(bands, bands_within(known_wavelengths(wavelengths, bands), low, high))]


def crop(
    x: ArrayLike,
    wavelengths: ArrayLike,
    low: float | None = None,
    high: float | None = None,
    *,
    out: Floats | None = None,
) -> Floats:
    """Keep the bands within a range of wavelengths.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    wavelengths : array_like of shape (bands,)
        The wavelength of each band, in nm.
    low, high : float, optional
        The ends of the range, in nm. Both are included. An end that is left out sets no limit.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., kept)
        The bands in the range, in their own order.

    Examples
    --------
    >>> from phytospec.kernels import crop
    >>> crop([0.1, 0.2, 0.3, 0.4], [400, 500, 600, 700], low=500, high=650)
    array([0.2, 0.3])
    """
    return transform(crop_stages, x, out, low, high, curves=(wavelengths,))


def _widths(name: str, fwhm: ArrayLike | None, count: int) -> Floats:
    widths = np.asarray(0 if fwhm is None else fwhm, np.float64)
    if widths.shape not in ((), (count,)) or not (np.isfinite(widths) & (widths >= 0)).all():
        raise ValueError(f"{name} must be one width in nm, or one for each of the {count} bands.")
    return np.broadcast_to(widths, count)


def _response(known: Floats, centre: float, sigma: float) -> tuple[int, Floats]:
    """The first band and the weights that average the interpolated spectrum under a Gaussian."""
    places, shares = np.array([centre]), np.ones(1)
    if sigma > 0:
        low, high = max(known[0], centre - _REACH * sigma), min(known[-1], centre + _REACH * sigma)
        count = 64 + 8 * int(np.ptp(np.searchsorted(known, [low, high])))
        places = low + (np.arange(count) + 0.5) * (high - low) / count
        shares = np.exp(-0.5 * ((places - centre) / sigma) ** 2)
    fractional = np.interp(places, known, np.arange(len(known)))
    below = fractional.astype(np.intp)
    size = below[-1] - below[0] + 2
    weights = np.bincount(below - below[0], shares * (1 + below - fractional), size)
    weights += np.bincount(below - below[0] + 1, shares * (fractional - below), size)
    return int(below[0]), np.trim_zeros(weights, "b") / shares.sum()


def resample_stages(
    bands: int,
    wavelengths: ArrayLike | None,
    target: ArrayLike,
    fwhm: ArrayLike | None = None,
    source_fwhm: ArrayLike | None = None,
) -> list[Stage]:
    source, centres = (
        known_wavelengths(wavelengths, bands),
        np.atleast_1d(np.asarray(target, np.float64)),
    )
    if centres.ndim != 1 or not centres.size or not np.isfinite(centres).all():
        raise ValueError("The target must be a list of one or more wavelengths in nm.")
    known, order = np.unique(source, return_index=True)
    # A band reaches half a step beyond its centre.
    slack = np.diff(known)[[0, -1]] / 2 if len(known) > 1 else (0, 0)
    outside = centres[(centres < known[0] - slack[0]) | (centres > known[-1] + slack[1])]
    if outside.size:
        raise ValueError(
            f"The bands cover {known[0]:g}-{known[-1]:g} nm, which leaves out {outside[0]:g} nm."
        )
    centres = centres.clip(known[0], known[-1])
    # The source's bands have blurred the spectrum already, so only the difference is added.
    blurred = np.interp(centres, known, _widths("source_fwhm", source_fwhm, bands)[order])
    sigmas = (
        np.sqrt((_widths("fwhm", fwhm, len(centres)) ** 2 - blurred**2).clip(0)) / _FWHM_PER_SIGMA
    )
    rows = [_response(known, centre, sigma) for centre, sigma in zip(centres, sigmas, strict=True)]

    # Loading scattered bands pays only if they are few.
    used = np.unique(np.concatenate([first + np.arange(len(row)) for first, row in rows]))
    if 4 * len(used) > np.ptp(used):
        used = np.arange(used[0], used[-1] + 1)
    width = max(len(row) for _, row in rows)
    places = np.searchsorted(used, [first for first, _ in rows])
    starts = np.minimum(places, len(used) - width)
    weights = np.zeros((len(rows), width))
    for padded, shift, (_, row) in zip(weights, places - starts, rows, strict=True):
        padded[shift : shift + len(row)] = row
    return [Affine.pick(bands, order[used]), Affine.banded(len(used), starts, weights)]


def resample(
    x: ArrayLike,
    wavelengths: ArrayLike,
    target: ArrayLike,
    *,
    fwhm: ArrayLike | None = None,
    source_fwhm: ArrayLike | None = None,
    out: Floats | None = None,
) -> Floats:
    """Move spectra to other wavelengths, by linear interpolation or as a camera's bands would.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    wavelengths : array_like of shape (bands,)
        The wavelength of each band in nm, in any order. Of two that are equal, the first counts.
    target : array_like of shape (new_bands,)
        The new wavelengths in nm, in any order. One that the bands do not cover is an error.
    fwhm : float or array_like of shape (new_bands,), optional
        The full width at half maximum of the new bands, in nm. Each is then a Gaussian mean of
        the interpolated spectrum.
    source_fwhm : float or array_like of shape (bands,), optional
        The width that the bands have already, in nm. Only the difference from ``fwhm`` is added.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., new_bands)
        The spectra at the new wavelengths.

    Examples
    --------
    >>> from phytospec.kernels import resample
    >>> resample([0.1, 0.2, 0.6], [500, 600, 700], target=[550, 675]).round(2)
    array([0.15, 0.5 ])
    """
    return transform(resample_stages, x, out, curves=(wavelengths, target, fwhm, source_fwhm))
