"""What the band selectors share."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from phytospec.aliases import Array, Floats, Mask
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine
from phytospec.estimators.base import StagedEstimator, keeping_float32
from phytospec.estimators.targets import (
    Splitter,
    Task,
    indicators,
    infer_task,
    number_classes,
    splits,
)
from phytospec.kernels.folds import Folds


class BandSelector(SelectorMixin, StagedEstimator):
    """Keeps some bands, in their original order. `wavelengths_` are theirs, or None if unknown."""

    def _keep(self, support: Mask) -> None:
        self.support_ = support
        self.wavelengths_ = None if self.wavelengths_in_ is None else self.wavelengths_in_[support]
        self.plan_ = Plan(len(support), [Affine.pick(len(support), np.flatnonzero(support))])

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        return keeping_float32(super().__sklearn_tags__())


class SupervisedSelector(BandSelector):
    """Selects bands for a target: numbers, or classes, which become one-hot columns."""

    cv: Folds | Splitter
    task: Task | None

    def _select(
        self, spectra: Array, targets: Floats, cv: Folds, groups: ArrayLike | None, y: Array
    ) -> Mask:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the bands.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Training spectra.
        y : array_like of shape (samples,) or (samples, targets)
            The classes or numbers to predict.
        groups : array_like of shape (samples,), optional
            Each sample's plant or plot. A group's rows are held out together when bands are scored.

        Returns
        -------
        self
            The fitted estimator.
        """
        spectra, given = validate_data(self, X, y, multi_output=True, ensure_min_samples=2)
        self._note_wavelengths(X)
        if given.ndim == 2 and given.shape[1] == 1:
            given = given[:, 0]
        targets: Floats
        if given.ndim == 2 or infer_task(given, self.task) == "regress":
            targets = np.asarray(given, np.float64).reshape(len(given), -1)
        else:
            targets = indicators(number_classes(given)[1])
        self._keep(
            self._select(spectra, targets, splits(self.cv, spectra, targets, groups), groups, given)
        )
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
