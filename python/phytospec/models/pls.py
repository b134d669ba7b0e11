"""PLS regression and PLS discriminant analysis."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from phytospec.aliases import Array, Floats, Indices
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Softmax
from phytospec.estimators.base import StagedClassifier, StagedEstimator
from phytospec.estimators.targets import indicators, splits
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import Folds
from phytospec.kernels.partial_least_squares import Problem


class _PartialLeastSquares(StagedEstimator):
    def __init__(
        self, n_components: int | None = None, *, max_components: int = 20, cv: Any = 5
    ) -> None:
        self.n_components = n_components
        self.max_components = max_components
        self.cv = cv

    def _regress(
        self, spectra: Array, targets: Floats, folds: Folds, groups: ArrayLike | None
    ) -> tuple[Problem, Affine]:
        if self.n_components is None:
            most = whole_number("max_components", self.max_components, 1)
            problem = Problem(spectra, targets, 6 * most)
            self.rmsecv_ = problem.cross_validate(most, folds, groups).rmse
            components = int(self.rmsecv_.argmin()) + 1
        else:
            components = whole_number("n_components", self.n_components, 1)
            problem = Problem(spectra, targets, components)
        self.fit_ = problem.fit(components)
        self.n_components_ = len(self.fit_.weights)
        self.vip_ = self.fit_.vip()
        return problem, self.fit_.stage()


class PLS(MultiOutputMixin, RegressorMixin, _PartialLeastSquares):
    """PLS regression for one target or several. It centres the bands, and does not scale them.

    With `n_components=None`, cross-validation picks the count, up to `max_components`, and
    `rmsecv_` holds each count's error. `n_components_` never exceeds the data's rank.
    `vip_` holds each band's importance in projection, and `fit_` the `kernels.PlsFit`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        spectra, targets = validate_data(self, X, y, multi_output=True, y_numeric=True)
        folds = self.cv
        if self.n_components is None:
            folds = splits(self.cv, spectra, targets.reshape(len(targets), -1), groups)
        problem, stage = self._regress(spectra, targets, folds, groups)
        if self.n_components is None:
            held_out = problem.cross_validate(max(1, self.n_components_), folds, groups).predictions
            self.held_out_errors_ = held_out.reshape(targets.shape) - targets
        self._is_one_target = targets.ndim == 1
        self.coef_, self.intercept_ = stage.weights, stage.bias
        self.plan_ = Plan(stage.inputs, [stage])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        values = self._run(X)
        return values[:, 0] if self._is_one_target else values


class PLSDA(StagedClassifier, _PartialLeastSquares):
    """PLS on one-hot classes. The class with the largest score wins.

    Probabilities are a softmax of the scores, whose one `sharpness_` is fitted to held-out
    scores. The other arguments are those of `PLS`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        spectra, numbers = self._classes(X, y)
        targets = indicators(numbers)
        folds = splits(self.cv, spectra, targets, groups)
        problem, stage = self._regress(spectra, targets, folds, groups)
        held_out = problem.cross_validate(max(1, self.n_components_), folds, groups).predictions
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
        """The one-hot scores; with two classes, the second minus the first."""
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
