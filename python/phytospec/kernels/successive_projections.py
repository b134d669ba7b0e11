"""Band selection by the successive projections algorithm (SPA; Araujo et al., 2001)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats, Indices, Mask
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import Folds, held_out_rows
from phytospec.kernels.partial_least_squares import Problem
from phytospec.threads import get_threads

MOST_BANDS = 10_000  # The Gram matrix of that many takes 800 MB.


class SpaResult(NamedTuple):
    """What ``spa`` found from each starting band.

    Attributes
    ----------
    chains : ndarray of int, of shape (bands, max_bands)
        The band numbers in each chain. They are -1 once no band adds anything new.
    rmsecv : ndarray of shape (bands, max_bands)
        The cross-validated error of each chain's first 1, 2, ... bands. It is infinite for a
        length that cannot be chosen.
    selected : ndarray of int, of shape (kept,)
        The best chain, cut at its best length.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import spa
    >>> x = np.random.default_rng(0).normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8]
    >>> found = spa(x, y, max_bands=4)
    >>> found.chains.shape, found.support.shape
    ((12, 4), (12,))
    """

    chains: Indices
    rmsecv: Floats
    selected: Indices

    @property
    def support(self) -> Mask:
        """A mask of the selected bands."""
        return np.isin(np.arange(len(self.chains)), self.selected)


def shortest_within(chains: Indices, losses: Floats, limit: float) -> Indices:
    """The best of the shortest chains whose loss is at most `limit`."""
    length = int((losses.min(axis=0) <= limit).argmax()) + 1
    return chains[losses[:, length - 1].argmin(), :length]


def spa(
    x: ArrayLike,
    y: ArrayLike,
    max_bands: int = 30,
    cv: Folds = 5,
    *,
    min_bands: int = 1,
    significance: float | None = None,
    groups: ArrayLike | None = None,
) -> SpaResult:
    """Select bands that repeat each other least, by the successive projections algorithm (SPA).

    A chain starts from every band. It grows by the centred band that those already taken explain
    least. Every chain is scored at every length by the cross-validated error (RMSECV) of linear
    regression, and the best wins. There may be at most 10,000 bands.

    Parameters
    ----------
    x : array_like of shape (samples, bands)
        Spectra, without NaN or infinity.
    y : array_like of shape (samples,) or (samples, targets)
        The numbers to predict. For classes, give a column of 0 and 1 for each class.
    max_bands : int, default=30
        The most bands to keep.
    cv : int or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once.
    min_bands : int, default=1
        The fewest bands to keep.
    significance : float, optional
        A level up to 0.5, such as 0.25. The shortest chain then wins that a one-sided F-test at
        that level does not find worse than the best.
    groups : array_like of shape (samples,), optional
        Each sample's plant or plot. With a number of folds, no group is split between folds.

    Returns
    -------
    SpaResult
        The chosen bands are its ``selected``, or as a mask its ``support``.

    References
    ----------
    Araujo et al. (2001).

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import spa
    >>> x = np.random.default_rng(0).normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8]
    >>> spa(x, y, max_bands=6).support[[3, 8]]
    array([ True,  True])
    """
    least = whole_number("min_bands", min_bands, 1)
    most = whole_number("max_bands", max_bands, least)
    if significance is not None and not 0 < significance <= 0.5:
        raise ValueError(f"significance must be above 0 and at most 0.5, not {significance!r}.")
    problem = Problem(x, y, 0)
    if problem.bands > MOST_BANDS:
        raise ValueError(
            f"SPA takes at most {MOST_BANDS} bands, not {problem.bands}. Resample first."
        )
    folds = held_out_rows(cv, problem.targets, groups)
    chains, errors = problem.data.spa(
        min(most, problem.bands, problem.samples - 1), folds, get_threads()
    )
    longest = int((chains >= 0).sum(axis=1).max())
    if longest == 0:
        raise ValueError("Every band is constant, so there is nothing to select.")
    errors[:, : min(least, longest) - 1] = np.inf
    # Errors within rounding of each other tie, and the shorter chain wins.
    limit = errors.min() + 1e-7 * np.sqrt(problem.data.y_squares / problem.targets.size)
    if significance is not None:
        from scipy.special import fdtri

        limit *= np.sqrt(fdtri(problem.samples, problem.samples, 1 - significance))
    return SpaResult(chains, errors, shortest_within(chains, errors, limit))
