"""The successive projections algorithm."""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import check_scoring

from phytospec.aliases import Array, Floats, Indices, Mask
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
    """Keeps the best chain of least collinear bands, from every start (Araujo et al., 2001).

    Chains of `min_bands` to `max_bands` are scored by the RMSECV of linear regression, or by the
    cross-validated `scoring` of `estimator`. That takes a fit for each start, length and fold:
    `shortlist` limits it to the starts that do best by regression, and `max_samples` thins the rows
    that it is fitted to. With `significance`, such as
    0.25, the shortest chain wins that is not significantly worse than the best: by an F-test, or
    for an estimator by the standard error over folds. `cv` and `task` are as in `CARS`.

    After `fit`, `chain_` holds the bands in the order chosen, `rmsecv_` the least error at each
    length from 1, and with an estimator `scores_` the best score at each.
    """

    def __init__(
        self,
        max_bands: int = 30,
        *,
        min_bands: int = 1,
        estimator: Any = None,
        scoring: Any = None,
        shortlist: int | None = None,
        max_samples: int | None = None,
        significance: float | None = None,
        cv: Any = 5,
        task: str | None = None,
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
