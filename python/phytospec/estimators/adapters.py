"""Describing any fitted scikit-learn estimator as stages, ours or not."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import (
    OneToOneFeatureMixin,
    is_classifier,
    is_clusterer,
    is_outlier_detector,
)
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import StandardScaler

from phytospec.aliases import Array, Floats
from phytospec.engine.stages import Affine, BlockStage, Stage
from phytospec.estimators.base import StagedEstimator
from phytospec.estimators.sklearn_models import SKLEARN_MODELS, has_stages


def classes_found(estimator: Any) -> Array | None:
    """Those of a fitted estimator that learns without a target, or None for any other."""
    if is_outlier_detector(estimator):
        return np.array(["anomalous", "healthy"])
    return np.arange(1, estimator.labels_.max() + 2) if is_clusterer(estimator) else None


@dataclass(eq=False)
class Foreign(BlockStage):
    """A fitted estimator that has no stages. It runs through its own methods, and is not saved."""

    inputs: int
    n_outputs: int
    estimator: Any
    is_last: bool

    @property
    def outputs(self) -> int:
        return self.n_outputs

    @property
    def step_name(self) -> str:
        return type(self.estimator).__name__

    def __call__(self, rows: Floats) -> Floats:
        if not self.is_last:
            answer = self.estimator.transform(rows)
        elif (found := classes_found(self.estimator)) is not None:
            # An outlier detector answers -1 or 1, and a clusterer counts from 0.
            codes = [-1, 1] if is_outlier_detector(self.estimator) else np.arange(len(found))
            answer = self.estimator.predict(rows)[:, None] == codes
        elif not is_classifier(self.estimator):
            answer = self.estimator.predict(rows)
        elif hasattr(self.estimator, "predict_proba"):
            answer = self.estimator.predict_proba(rows)
        else:
            answer = self.estimator.predict(rows)[:, None] == self.estimator.classes_
        return np.asarray(answer, rows.dtype).reshape(len(rows), -1)


def stages_of(estimator: Any, example: Floats, is_last: bool) -> list[Stage]:
    """Describe a fitted estimator. `example` is a row or two of what it takes."""
    if isinstance(estimator, StagedEstimator):
        return list(estimator.plan_.stages)
    if isinstance(estimator, SelectorMixin):
        return [Affine.pick(example.shape[1], estimator.get_support(indices=True))]
    if is_last and has_stages(estimator):
        return SKLEARN_MODELS[type(estimator)](estimator)
    if type(estimator) not in (StandardScaler, PCA):
        foreign = Foreign(example.shape[1], 0, estimator, is_last)
        foreign.n_outputs = foreign(example).shape[1]
        return [foreign]
    if isinstance(estimator, StandardScaler):
        scale = 1 / estimator.scale_ if estimator.with_std else np.ones(example.shape[1])
        return [Affine.diagonal(scale, -estimator.mean_ * scale if estimator.with_mean else 0)]
    matrix = estimator.components_.astype(np.float64)
    if estimator.whiten:
        spread = np.sqrt(estimator.explained_variance_)
        matrix /= np.maximum(spread, np.finfo(spread.dtype).eps)[:, None]
    return [Affine.dense(matrix, -matrix @ estimator.mean_)]


def wavelengths_after(estimator: Any, wavelengths: Floats | None) -> Floats | None:
    """The wavelengths of a fitted transformer's outputs, given those of its inputs."""
    if isinstance(estimator, OneToOneFeatureMixin):
        return wavelengths
    if wavelengths is not None and hasattr(estimator, "get_support"):
        return wavelengths[estimator.get_support()]
    return getattr(estimator, "wavelengths_", None)
