"""Band selection by scikit-learn's LASSO."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from phytospec.aliases import Array, Floats, Mask
from phytospec.kernels.folds import Folds, fold_pairs
from phytospec.select.base import SupervisedSelector

_PENALTIES = np.geomspace(1, 1e-3, 30)  # As shares of the least one that keeps no band.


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
        from sklearn.linear_model import LassoCV
        from sklearn.preprocessing import StandardScaler

        x = StandardScaler().fit_transform(spectra.astype(np.float64))
        pairs = fold_pairs(cv, targets, groups)
        likeness = np.abs(x.T @ (targets - targets.mean(axis=0))) / len(x)
        with warnings.catch_warnings():
            # Neighbouring bands trade weight for a long time after the fit has settled.
            warnings.simplefilter("ignore", ConvergenceWarning)
            fits = [
                LassoCV(alphas=_PENALTIES * (largest or 1), cv=pairs, tol=1e-3).fit(x, column)
                for column, largest in zip(targets.T, likeness.max(axis=0), strict=True)
            ]
        self.coefficients_ = np.array([fit.coef_ for fit in fits])
        support = np.count_nonzero(self.coefficients_, axis=0) > 0
        support[likeness.max(axis=1).argmax()] |= not support.any()
        return support
