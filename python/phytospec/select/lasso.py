"""Band selection by scikit-learn's LASSO."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from phytospec.aliases import Array, Floats, Mask
from phytospec.kernels.folds import Folds, fold_pairs
from phytospec.select.base import SupervisedSelector

_MOST_STEPS = 100  # Each adds or drops one band.


class LASSO(SupervisedSelector):
    """Keeps the standardised bands that LASSO gives a weight, for any class or target.

    Cross-validation picks each one's penalty. `cv` and `task` are as in `CARS`. After `fit`,
    `coefficients_` is (targets, bands).
    """

    def __init__(
        self, cv: Any = 5, *, task: str | None = None, wavelengths: ArrayLike | None = None
    ) -> None:
        self.cv = cv
        self.task = task
        self.wavelengths = wavelengths

    def _select(
        self, spectra: Array, targets: Floats, cv: Folds, groups: ArrayLike | None, y: Array
    ) -> Mask:
        from sklearn.linear_model import LassoLarsCV
        from sklearn.preprocessing import StandardScaler

        x = StandardScaler().fit_transform(spectra.astype(np.float64))
        pairs = fold_pairs(cv, targets, groups)
        with warnings.catch_warnings():
            # The path ends early where bands repeat each other, which spectra do.
            warnings.simplefilter("ignore", ConvergenceWarning)
            # Coordinate descent would stop with its weight still spread over neighbouring bands.
            fits = [
                LassoLarsCV(cv=pairs, max_iter=_MOST_STEPS).fit(x, column) for column in targets.T
            ]
        self.coefficients_ = np.array([fit.coef_ for fit in fits])
        support = np.count_nonzero(self.coefficients_, axis=0) > 0
        support[np.abs(x.T @ targets).max(axis=1).argmax()] |= not support.any()
        return support
