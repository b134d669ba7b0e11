"""Band selection by scikit-learn's LASSO."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from phytospec.aliases import Array, Floats, Mask
from phytospec.estimators.targets import Splitter, Task
from phytospec.kernels.folds import Folds, fold_pairs
from phytospec.select.base import SupervisedSelector

_MOST_STEPS = 100  # Each adds or drops one band.


class LASSO(SupervisedSelector):
    """Keep the bands to which a LASSO regression gives a weight, for any class or target.

    The bands are standardised first. Cross-validation picks the penalty for each class or target,
    within the first 100 steps of the LASSO path.

    Parameters
    ----------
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
    coefficients_ : ndarray of shape (targets, bands)
        The weights of the standardised bands.

    References
    ----------
    The fits are those of ``sklearn.linear_model.LassoLarsCV``.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.select import LASSO
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> np.flatnonzero(abs(LASSO().fit(x, y).coefficients_[0]) > 0.1)
    array([3, 8])
    """

    def __init__(
        self,
        cv: Folds | Splitter = 5,
        *,
        task: Task | None = None,
        wavelengths: ArrayLike | None = None,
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
