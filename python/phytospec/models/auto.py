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
    """Try many ridge and kernel classifiers, each with its own preprocessing, and blend the best.

    Each is scored on held-out ``groups``, which ``fit`` takes, or else on held-out rows. Classes
    count equally, and the probabilities are calibrated as if they were equally common.

    Parameters
    ----------
    budget : int, default=400
        The most models to try.
    random_state : int, optional
        The seed. Give one to get the same result each time.
    drift : bool, default=False
        Choose and fit the models under small random changes of the light, the dark level and the
        wavelengths, so that they hold up better on another day.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The class names, sorted.
    members_ : list of (str, float)
        The models in the blend, each in words and with its weight.
    n_fits_ : int
        How many models were tried.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.models import AutoClassifier
    >>> rng = np.random.default_rng(0)
    >>> healthy, diseased = [0.05, 0.12, 0.05, 0.5], [0.08, 0.12, 0.15, 0.3]
    >>> x = rng.normal([healthy, diseased] * 20, 0.01)
    >>> y = ["healthy", "diseased"] * 20
    >>> AutoClassifier(budget=10, random_state=0).fit(x, y).predict([diseased]).tolist()
    ['diseased']
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search for models, and blend them.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Training spectra.
        y : array_like of shape (samples,)
            Each sample's class.
        groups : array_like of shape (samples,), optional
            Each sample's plant or plot. A group stays whole when models are scored.

        Returns
        -------
        self
            The fitted estimator.
        """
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
    """Try many ridge and kernel regressions, each with its own preprocessing, and blend the best.

    Each is scored on held-out ``groups``, which ``fit`` takes, or else on held-out rows. A
    prediction goes beyond the training targets by at most half of their range.

    Parameters
    ----------
    budget : int, default=400
        The most models to try.
    random_state : int, optional
        The seed. Give one to get the same result each time.
    drift : bool, default=False
        Choose and fit the models under small random changes of the light, the dark level and the
        wavelengths, so that they hold up better on another day.

    Attributes
    ----------
    members_ : list of (str, float)
        The models in the blend, each in words and with its weight.
    n_fits_ : int
        How many models were tried.
    held_out_errors_ : ndarray of shape (rows,)
        The prediction minus the target, for each row while it was held out.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.models import AutoRegressor
    >>> x = np.random.default_rng(0).uniform(0.1, 0.5, (60, 4))
    >>> severity = 100 * x[:, 2]
    >>> model = AutoRegressor(budget=10, random_state=0).fit(x, severity)
    >>> model.predict([[0.3, 0.3, 0.2, 0.3]]).round()
    array([20.])
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search for models, and blend them.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Training spectra.
        y : array_like of shape (samples,)
            The numbers to predict.
        groups : array_like of shape (samples,), optional
            Each sample's plant or plot. A group stays whole when models are scored.

        Returns
        -------
        self
            The fitted estimator.
        """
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
        """Predict the target.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples,)
            In the unit of the training targets.
        """
        return self._run(X)[:, 0]
