"""The successive projections algorithm."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import check_scoring

from phytospec.aliases import Array, Floats, Indices, Mask
from phytospec.estimators.targets import Splitter, Task
from phytospec.kernels import SpaResult, spa
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import Folds, fold_pairs
from phytospec.kernels.successive_projections import shortest_within
from phytospec.select.base import SupervisedSelector
from phytospec.threads import map_on_threads


def _thinned(rows: Indices, y: Array, most: int) -> Indices:
    """At most `most` of `rows`, with the same spread of targets."""
    shuffled = np.random.default_rng(0).permutation(rows)
    by_target = shuffled[y.reshape(len(y), -1)[shuffled, 0].argsort(kind="stable")]
    return np.sort(by_target[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)])


class SPA(SupervisedSelector):
    """Select bands that repeat each other least, by the successive projections algorithm.

    A chain starts from every band, and grows by the band that those already taken explain least.
    Every chain is scored at every length, and the best wins.

    Parameters
    ----------
    max_bands : int, default=30
        The most bands to keep.
    min_bands : int, default=1
        The fewest bands to keep.
    estimator : scikit-learn estimator, optional
        The model that scores the chains, at one fit for each start, length and fold. By default,
        the score is the cross-validated error (RMSECV) of linear regression, which is far faster.
    scoring : str or callable, optional
        A scikit-learn scorer for ``estimator``. By default, its own ``score``.
    shortlist : int, optional
        Give ``estimator`` only this many starts: those that do best by linear regression.
    max_samples : int, optional
        The most rows that ``estimator`` is fitted to, and scored on, in each fold.
    significance : float, optional
        A level up to 0.5, such as 0.25. The shortest chain then wins that is not significantly
        worse than the best: by an F-test, or for ``estimator`` by the standard error over folds.
    cv : int, scikit-learn splitter or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once. The ``groups`` that are
        given to ``fit`` stay whole.
    task : {"classify", "regress"}, optional
        Whether ``y`` holds classes or numbers. By default, text is classes, and so are whole
        numbers with at most 10 distinct values.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra`` or from a
        DataFrame's column names.

    Attributes
    ----------
    support_ : ndarray of bool, of shape (bands,)
        Which bands are kept.
    wavelengths_ : ndarray of shape (kept,) or None
        Their wavelengths in nm, if these are known.
    chain_ : ndarray of int, of shape (kept,)
        The band numbers, in the order in which they were chosen.
    rmsecv_ : ndarray of shape (max_bands,)
        The least error of linear regression with 1, 2, ... bands.
    scores_ : ndarray of shape (max_bands,)
        The best score at each length, if there is an ``estimator``.

    References
    ----------
    Araujo et al. (2001).

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.select import SPA
    >>> x = np.random.default_rng(0).normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8]
    >>> SPA(max_bands=6).fit(x, y).support_[[3, 8]]
    array([ True,  True])
    """

    def __init__(
        self,
        max_bands: int = 30,
        *,
        min_bands: int = 1,
        estimator: BaseEstimator | None = None,
        scoring: str | Callable[..., float] | None = None,
        shortlist: int | None = None,
        max_samples: int | None = None,
        significance: float | None = None,
        cv: Folds | Splitter = 5,
        task: Task | None = None,
        wavelengths: ArrayLike | None = None,
    ) -> None:
        self.max_bands = max_bands
        self.min_bands = min_bands
        self.estimator = estimator
        self.scoring = scoring
        self.shortlist = shortlist
        self.max_samples = max_samples
        self.significance = significance
        self.cv = cv
        self.task = task
        self.wavelengths = wavelengths

    def _select(
        self, spectra: Array, targets: Floats, cv: Folds, groups: ArrayLike | None, y: Array
    ) -> Mask:
        pairs = fold_pairs(cv, targets, groups)
        found = spa(
            spectra,
            targets,
            self.max_bands,
            pairs,
            min_bands=self.min_bands,
            significance=self.significance,
        )
        self.rmsecv_ = found.rmsecv.min(axis=0)
        self.chain_ = (
            found.selected
            if self.estimator is None
            else self._best_for_estimator(found, spectra, y, pairs)
        )
        return np.isin(np.arange(spectra.shape[1]), self.chain_)

    def _best_for_estimator(
        self, found: SpaResult, spectra: Array, y: Array, pairs: list[tuple[Indices, Indices]]
    ) -> Indices:
        count = None if self.shortlist is None else whole_number("shortlist", self.shortlist, 1)
        starts = np.sort(found.rmsecv.min(axis=1).argsort(kind="stable")[:count])
        chains, eligible = found.chains[starts], np.isfinite(found.rmsecv[starts])
        subsets = [tuple(np.sort(chains[row, : last + 1])) for row, last in np.argwhere(eligible)]
        scorer = check_scoring(self.estimator, self.scoring)
        if self.max_samples is not None:
            most = whole_number("max_samples", self.max_samples, 2)
            pairs = [(_thinned(seen, y, most), _thinned(held, y, most)) for seen, held in pairs]

        def validate(bands: tuple[int, ...]) -> list[float]:
            x = spectra[:, bands]
            with config_context(assume_finite=True, skip_parameter_validation=True):
                return [
                    scorer(clone(self.estimator).fit(x[seen], y[seen]), x[held], y[held])
                    for seen, held in pairs
                ]

        distinct = list(dict.fromkeys(subsets))
        scored = dict(
            zip(distinct, map_on_threads(validate, distinct, "Scoring chains"), strict=True)
        )
        by_fold = np.array([scored[bands] for bands in subsets])
        means = by_fold.mean(axis=1)
        if not np.isfinite(means).any():
            raise ValueError("The estimator's score is not a number for any chain.")
        losses = np.full(eligible.shape, np.inf)
        losses[eligible] = np.where(np.isfinite(means), -means, np.inf)
        self.scores_, limit = -losses.min(axis=0), losses.min()
        if self.significance is not None:
            error = by_fold[np.nanargmax(means)].std(ddof=1) / np.sqrt(len(pairs))
            limit += NormalDist().inv_cdf(1 - self.significance) * error
        return shortest_within(chains, losses, limit)
