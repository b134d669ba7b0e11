"""The `auto` recipe's estimators."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from phytospec.aliases import Array, Floats
from phytospec.auto.blending import calibration
from phytospec.auto.ensemble import Ensemble, fit_ensemble, with_drift
from phytospec.engine.pixels import as_readable
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Softmax
from phytospec.estimators.base import StagedClassifier, StagedEstimator
from phytospec.estimators.targets import indicators
from phytospec.kernels.arrays import whole_number
from phytospec.threads import serial_blas


class _Auto(StagedEstimator):
    def __init__(
        self, budget: int = 400, random_state: int | None = None, drift: bool = False
    ) -> None:
        self.drift = drift
        self.budget = budget
        self.random_state = random_state

    def _search(
        self, x: Array, targets: Floats, strata: Array, groups: ArrayLike | None
    ) -> Ensemble:
        if groups is not None and np.shape(groups) != (len(x),):
            raise ValueError(f"groups must have one entry for each of the {len(x)} samples.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        budget = whole_number("budget", self.budget, 1)
        rows, searchable = np.arange(len(x)), len(x)
        if self.drift:
            x, rows, groups, searchable = with_drift(x, strata, groups, rng)
        found = fit_ensemble(x, targets[rows], strata[rows], groups, budget, rng, searchable)
        self.members_, self.n_fits_ = found.members, found.fits
        return found._replace(rows=rows[found.rows])


class AutoClassifier(StagedClassifier, _Auto):
    """A blend of the best of up to `budget` ridge and kernel models, each on its own preprocessing.

    Each is scored on held-out `groups`, or else held-out rows. Classes count equally, and the
    probabilities are calibrated as if they were equally common. `members_` lists the models in
    words, each with its weight. With `drift`, they are chosen and fitted under small random
    changes of the light, the dark level and the wavelengths.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        spectra, numbers = self._classes(X, y)
        with serial_blas():
            found = self._search(spectra, indicators(numbers), numbers, groups)
            stages, scores, own = found.stages, found.held_out, numbers[found.rows]
            if len(self.classes_) == 2:
                stages.append(Affine.dense(np.array([[-1.0], [1.0]]), [1, 0]))
                scores = np.hstack([1 - scores, scores])
            odds = calibration(scores, own, 1 / np.bincount(own)[own])
        self.plan_ = Plan(spectra.shape[1], [*stages, odds, Softmax(odds.outputs)])
        return self


class AutoRegressor(RegressorMixin, _Auto):
    """As `AutoClassifier`, for a number. It stays within half the targets' range of their ends."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        spectra, values = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        values = values.astype(np.float64)
        centre, spread = values.mean(), values.std() or 1
        standard = (values - centre) / spread
        with serial_blas():
            found = self._search(as_readable(spectra), standard[:, None], standard, groups)
        self.held_out_errors_ = (found.held_out[:, 0] - standard[found.rows]) * spread
        restore = Affine.diagonal(np.array([spread]), centre)
        self.plan_ = Plan(spectra.shape[1], [*found.stages, restore])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._run(X)[:, 0]
