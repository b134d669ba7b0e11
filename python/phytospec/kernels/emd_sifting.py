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
    """Split spectra into `imfs` (..., k, bands) and a `residue` (..., bands) that add up to them.

    The fastest IMF comes first, and a spectrum with fewer than k has zeros. k is `max_imfs`, or
    else the most that any spectrum has. Envelopes are natural cubic splines through the extrema,
    mirrored at the ends; a plateau counts once, at its middle.

    With `thresholds` (a, b, share), sifting stops when |mean envelope| / amplitude is at most a
    on all but that share of the bands and at most b everywhere, and there are as many zero
    crossings as extrema, give or take one (Rilling et al., 2003); or after `max_sifts`.
    Decomposition stops when fewer than three extrema are left.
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
