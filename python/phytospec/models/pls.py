"""PLS regression and PLS discriminant analysis."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from phytospec.aliases import Array, Floats, Indices
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Softmax
from phytospec.estimators.base import StagedClassifier, StagedEstimator
from phytospec.estimators.targets import Splitter, indicators, splits
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import Folds
from phytospec.kernels.partial_least_squares import Problem


class _PartialLeastSquares(StagedEstimator):
    def __init__(
        self, n_components: int | None = None, *, max_components: int = 20, cv: Folds | Splitter = 5
    ) -> None:
        self.n_components = n_components
        self.max_components = max_components
        self.cv = cv

    def _regress(
        self, spectra: Array, targets: Floats, folds: Folds, groups: ArrayLike | None
    ) -> tuple[Problem, Affine, Floats | None]:
        """The last result is the held-out predictions, if cross-validation chose the count."""
        held_out = None
        if self.n_components is None:
            most = whole_number("max_components", self.max_components, 1)
            problem = Problem(spectra, targets, 6 * most)
            (self.rmsecv_, _), held_out = problem.cross_validate(most, folds, groups)
            components = int(self.rmsecv_.argmin()) + 1
        else:
            components = whole_number("n_components", self.n_components, 1)
            problem = Problem(spectra, targets, components)
        self.fit_ = problem.fit(components)
        self.n_components_ = len(self.fit_.weights)
        self.vip_ = self.fit_.vip()
        return problem, self.fit_.stage(), held_out


class PLS(MultiOutputMixin, RegressorMixin, _PartialLeastSquares):
    """Partial least squares regression, for one target or several.

    It centres the bands, and does not scale them.

    Parameters
    ----------
    n_components : int, optional
        The number of components. By default, the one with the least cross-validated error.
    max_components : int, default=20
        The most components that cross-validation tries.
    cv : int, scikit-learn splitter or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once. The ``groups`` that are
        given to ``fit`` stay whole.

    Attributes
    ----------
    coef_ : ndarray of shape (targets, bands)
        The weight of each band.
    intercept_ : ndarray of shape (targets,)
        The constant terms.
    n_components_ : int
        The number of components in use. It never exceeds the data's rank.
    rmsecv_ : ndarray of shape (max_components,)
        The cross-validated error with 1, 2, ... components, if their number was not given.
    vip_ : ndarray of shape (bands,)
        Each band's variable importance in projection. Above 1 is more than average.
    fit_ : phytospec.kernels.PlsFit
        The weights and loadings.
    held_out_errors_ : ndarray of the shape of y
        Each sample's prediction minus its target while it was held out, if cross-validation chose
        the number of components.

    References
    ----------
    Dayal and MacGregor (1997), for the improved kernel algorithm.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.models import PLS
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> PLS().fit(x, y).coef_[0, [3, 8]].round(1)
    array([ 1., -2.])
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the regression.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Training spectra.
        y : array_like of shape (samples,) or (samples, targets)
            The numbers to predict.
        groups : array_like of shape (samples,), optional
            Each sample's plant or plot. A group's rows are held out together in cross-validation.

        Returns
        -------
        self
            The fitted estimator.
        """
        spectra, targets = validate_data(self, X, y, multi_output=True, y_numeric=True)
        folds: Folds = ()
        if self.n_components is None:
            folds = splits(self.cv, spectra, targets.reshape(len(targets), -1), groups)
        _, stage, held_out = self._regress(spectra, targets, folds, groups)
        if held_out is not None:
            self.held_out_errors_ = held_out.reshape(targets.shape) - targets
        self._is_one_target = targets.ndim == 1
        self.coef_, self.intercept_ = stage.weights, stage.bias
        self.plan_ = Plan(stage.inputs, [stage])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the targets.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples,) or (samples, targets)
            In the unit of the training targets.
        """
        values = self._run(X)
        return values[:, 0] if self._is_one_target else values


class PLSDA(StagedClassifier, _PartialLeastSquares):
    """Partial least squares discriminant analysis: PLS on a column of 0 and 1 for each class.

    The class with the largest score wins. Probabilities are a softmax of the scores.

    Parameters
    ----------
    n_components : int, optional
        The number of components. By default, the one with the least cross-validated error.
    max_components : int, default=20
        The most components that cross-validation tries.
    cv : int, scikit-learn splitter or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once. The ``groups`` that are
        given to ``fit`` stay whole.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The class names, sorted.
    coef_ : ndarray of shape (classes, bands)
        The weight of each band in each class's score.
    intercept_ : ndarray of shape (classes,)
        The constant terms.
    sharpness_ : float
        The factor on the scores in the softmax, which is fitted to held-out scores.
    n_components_ : int
        The number of components in use. It never exceeds the data's rank.
    rmsecv_ : ndarray of shape (max_components,)
        The cross-validated error with 1, 2, ... components, if their number was not given.
    vip_ : ndarray of shape (bands,)
        Each band's variable importance in projection. Above 1 is more than average.
    fit_ : phytospec.kernels.PlsFit
        The weights and loadings.

    References
    ----------
    Dayal and MacGregor (1997), for the improved kernel algorithm.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.models import PLSDA
    >>> rng = np.random.default_rng(0)
    >>> healthy, diseased = [0.05, 0.12, 0.05, 0.5], [0.08, 0.12, 0.15, 0.3]
    >>> x = rng.normal([healthy, diseased] * 20, 0.01)
    >>> y = ["healthy", "diseased"] * 20
    >>> PLSDA().fit(x, y).predict([healthy, diseased]).tolist()
    ['healthy', 'diseased']
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Training spectra.
        y : array_like of shape (samples,)
            Each sample's class.
        groups : array_like of shape (samples,), optional
            Each sample's plant or plot. A group's rows are held out together in cross-validation.

        Returns
        -------
        self
            The fitted estimator.
        """
        spectra, numbers = self._classes(X, y)
        targets = indicators(numbers)
        folds = splits(self.cv, spectra, targets, groups)
        problem, stage, held_out = self._regress(spectra, targets, folds, groups)
        if held_out is None:
            (_, held_out), _ = problem.cross_validate(max(1, self.n_components_), folds, groups)
        self.coef_, self.intercept_ = stage.weights, stage.bias
        if len(self.classes_) == 2:
            self.coef_ = np.vstack([-stage.weights, stage.weights])
            self.intercept_ = np.concatenate([1 - stage.bias, stage.bias])
            held_out = np.hstack([1 - held_out, held_out])
        self.sharpness_ = _sharpness(held_out, numbers)
        logits = Affine.dense(self.coef_ * self.sharpness_, self.intercept_ * self.sharpness_)
        self.plan_ = Plan(logits.inputs, [logits, Softmax(logits.outputs)])
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Give each class's score.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples, classes) or (samples,)
            With two classes, the second's score minus the first's.
        """
        check_is_fitted(self, "plan_")
        plan = Plan(self.n_features_in_, [Affine.dense(self.coef_, self.intercept_)])
        scores = plan.transform(self._spectra(X, reset=False))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores


def _sharpness(scores: Floats, numbers: Indices) -> float:
    """The factor on `scores` that minimises log loss, by Newton's method.

    As in Platt scaling, the targets stop just short of certainty, so the factor stays finite.
    """
    samples = len(scores)
    scores = np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).T)
    doubt = 2 / (samples + 2)
    wanted = (1 - doubt) * scores[numbers, np.arange(samples)].mean() + doubt * scores.mean()
    factor = 1.0
    for _ in range(50):
        weights = np.exp(factor * scores)
        weights /= weights.sum(axis=0)
        expected = (weights * scores).sum(axis=0)
        spread = ((weights * scores * scores).sum(axis=0) - expected**2).mean()
        step = (wanted - expected.mean()) / max(spread, 1e-12)
        previous, factor = (
            factor,
            float(np.clip(factor + step, max(0.1, factor / 2), min(100, factor * 4))),
        )
        if abs(factor - previous) < 1e-6 * factor:
            break
    return factor
