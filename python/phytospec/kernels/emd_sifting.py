"""Empirical mode decomposition."""

import numpy as np
from numpy.typing import ArrayLike

from phytospec import _core
from phytospec.aliases import Floats
from phytospec.kernels.arrays import as_rows, as_spectra, whole_number, write_result
from phytospec.threads import get_threads


def emd(
    x: ArrayLike,
    max_imfs: int | None = None,
    *,
    thresholds: tuple[float, float, float] = (0.05, 0.5, 0.05),
    max_sifts: int = 1000,
    out: tuple[Floats, Floats] | None = None,
) -> tuple[Floats, Floats]:
    """Split each spectrum into waves from fast to slow, by empirical mode decomposition (EMD).

    The waves are called intrinsic mode functions (IMFs). With the residue, they add up to the
    spectrum.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    max_imfs : int, optional
        The number of IMFs to return, k. By default, the most that any of the spectra has.
    thresholds : tuple of three floats, default=(0.05, 0.5, 0.05)
        ``(a, b, share)``. An IMF is finished when the mean of its envelopes, relative to their
        amplitude, is at most ``b`` on every band, and above ``a`` on at most that share of them.
        Its numbers of zero crossings and of extrema must also differ by at most one.
    max_sifts : int, default=1000
        The most rounds of sifting for one IMF.
    out : tuple of two ndarrays, optional
        Arrays to write the two results into. This needs ``max_imfs``.

    Returns
    -------
    imfs : ndarray of shape (..., k, bands)
        The fastest comes first. A spectrum with fewer than k has zeros for the rest.
    residue : ndarray of shape (..., bands)
        The trend that is left.

    Notes
    -----
    Envelopes are natural cubic splines through the extrema, mirrored at the ends. A plateau counts
    once, at its middle. The decomposition stops when fewer than three extrema are left.

    References
    ----------
    Huang et al. (1998). The stopping rule is that of Rilling, Flandrin and Goncalves (2003).

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import emd
    >>> spectrum = np.linspace(0.1, 0.5, 100) + 0.02 * np.sin(np.arange(100))
    >>> imfs, residue = emd(spectrum, max_imfs=2)
    >>> imfs.shape, np.allclose(imfs.sum(axis=0) + residue, spectrum)
    ((2, 100), True)
    """
    spectra = as_spectra(x)
    rows, bands = as_rows(spectra), spectra.shape[-1]
    usual, most, share = thresholds
    if not (0 < usual <= most and 0 <= share <= 1):
        raise ValueError(f"thresholds must be (a, b, share) with 0 < a <= b, not {thresholds!r}.")
    sifts = whole_number("max_sifts", max_sifts, 1)
    if out is not None and max_imfs is None:
        raise ValueError("out needs max_imfs, which fixes its shape.")
    # Each IMF has about half the extrema of the one before.
    room = 2 * bands.bit_length() if max_imfs is None else whole_number("max_imfs", max_imfs, 1)
    imfs, residue = np.zeros((len(rows), room, bands), rows.dtype), np.empty_like(rows)
    found = _core.emd(rows, imfs, residue, usual, share, most, sifts, get_threads())
    if max_imfs is None:
        imfs = np.ascontiguousarray(imfs[:, :found])
    imfs, residue = (
        imfs.reshape(*spectra.shape[:-1], *imfs.shape[1:]),
        residue.reshape(spectra.shape),
    )
    if out is not None:
        write_result(imfs.shape, spectra, out[0], lambda result: np.copyto(result, imfs))
        write_result(residue.shape, spectra, out[1], lambda result: np.copyto(result, residue))
    return out or (imfs, residue)
