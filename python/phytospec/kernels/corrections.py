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
    """Subtract each spectrum's least-squares polynomial in wavelength, or else in band number."""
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
    """Shift each detector's bands to close the steps at `joins`, their last wavelengths."""
    return transform(splice_stages, x, out, tuple(np.ravel(joins).tolist()), curves=(wavelengths,))


def absorbance_stages(bands: int, floor: float) -> list[Stage]:
    if not 1e-30 <= floor < np.inf:
        raise ValueError(f"floor must be at least 1e-30, not {floor!r}.")
    return [Absorbance(bands, float(floor))]


def absorbance(x: ArrayLike, *, floor: float = 1e-5, out: Floats | None = None) -> Floats:
    """`log10(1 / x)`. Reflectance below `floor`, as in noisy dark bands, counts as `floor`."""
    return transform(absorbance_stages, x, out, floor)
