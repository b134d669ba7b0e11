"""PLS regression, for one target (PLS1) or several (PLS2). It centres, and does not scale."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phytospec import _core
from phytospec.aliases import Floats, Indices, Mask
from phytospec.engine.pixels import as_readable
from phytospec.engine.stages import Affine
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import Folds, held_out_rows
from phytospec.threads import get_threads


class PlsFit(NamedTuple):
    """A fitted PLS regression, from ``pls``. It has no more components than the data's rank.

    Attributes
    ----------
    x_mean : ndarray of shape (bands,)
        The mean spectrum.
    y_mean : ndarray of shape (targets,)
        The mean of each target.
    weights : ndarray of shape (components, bands)
        Each component's direction, of length 1.
    rotations : ndarray of shape (components, bands)
        The scores are ``(x - x_mean) @ rotations.T``.
    loadings : ndarray of shape (components, bands)
        The change in the spectrum for one unit of each score.
    y_loadings : ndarray of shape (components, targets)
        The change in the targets for one unit of each score.
    score_squares : ndarray of shape (components,)
        The sum of each component's squared scores.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import pls
    >>> x = np.random.default_rng(0).normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8]
    >>> pls(x, y, 3).loadings.shape
    (3, 12)
    """

    x_mean: Floats
    y_mean: Floats
    weights: Floats
    rotations: Floats
    loadings: Floats
    y_loadings: Floats
    score_squares: Floats

    def stage(self, n_components: int | None = None) -> Affine:
        """The regression on the first ``n_components``, or on all.

        :meta private:
        """
        used = slice(n_components)
        matrix = np.einsum("ct,cb->tb", self.y_loadings[used], self.rotations[used])
        return Affine.dense(matrix, self.y_mean - (matrix * self.x_mean).sum(axis=1))

    def coefficients(self, n_components: int | None = None) -> tuple[Floats, Floats]:
        """Give the regression as ``y = x @ coefficients.T + intercepts``.

        Parameters
        ----------
        n_components : int, optional
            How many components to use. By default, all.

        Returns
        -------
        coefficients : ndarray of shape (targets, bands)
            The weight of each band.
        intercepts : ndarray of shape (targets,)
            The constant terms.
        """
        stage = self.stage(n_components)
        return stage.weights, stage.bias

    def vip(self, n_components: int | None = None) -> Floats:
        """Give each band's variable importance in projection (VIP).

        Parameters
        ----------
        n_components : int, optional
            How many components to use. By default, all.

        Returns
        -------
        ndarray of shape (bands,)
            The mean of the squares is 1, so a band above 1 matters more than the average.
        """
        used = slice(n_components)
        explained = self.score_squares[used] * (self.y_loadings[used] ** 2).sum(axis=1)
        shares = explained / (explained.sum() or 1)
        return np.sqrt(len(self.x_mean) * (shares[:, None] * self.weights[used] ** 2).sum(axis=0))


class PlsValidation(NamedTuple):
    """What ``pls_cross_validate`` found.

    Attributes
    ----------
    rmse : ndarray of shape (n_components,)
        The root mean squared error with 1, 2, ... components, over all samples and targets.
    predictions : ndarray of shape (samples, targets)
        Each sample's prediction while it was held out, with all the components.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import pls_cross_validate
    >>> x = np.random.default_rng(0).normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8]
    >>> found = pls_cross_validate(x, y, 4)
    >>> found.rmse.shape, found.predictions.shape
    ((4,), (60, 1))
    """

    rmse: Floats
    predictions: Floats


class Problem:
    """Checked, centred data that several fits share."""

    def __init__(self, x: ArrayLike, y: ArrayLike, planned_components: int) -> None:
        spectra, targets = as_readable(x), np.asarray(as_readable(y), np.float64)
        if spectra.ndim != 2 or spectra.size == 0:
            raise ValueError(f"x must be (samples, bands), not of shape {spectra.shape}.")
        if targets.ndim not in (1, 2) or len(targets) != len(spectra) or targets.size == 0:
            raise ValueError(f"y has shape {targets.shape}, but x has {len(spectra)} samples.")
        self.samples, self.bands = spectra.shape
        self.targets = targets.reshape(self.samples, -1)
        self.data = _core.PlsData(spectra, self.targets, planned_components, get_threads())
        for name, squares in (("x", self.data.x_squares), ("y", self.data.y_squares)):
            if not np.isfinite(squares):
                raise ValueError(f"{name} holds NaN or infinity. Leave those samples out.")

    def fit(self, components: int) -> PlsFit:
        return PlsFit(**self.data.fit(components))

    def cross_validate(
        self, components: int, cv: Folds, groups: ArrayLike | None
    ) -> tuple[PlsValidation, Floats]:
        """Also returns the held-out predictions with the component count of least error."""
        folds = held_out_rows(cv, self.targets, groups)
        rmse, (with_all, with_best) = self.data.cross_validate(components, folds, get_threads())
        return PlsValidation(rmse, self.targets - with_all), self.targets - with_best

    def score_subsets(
        self, masks: Mask, components: int, folds: list[Indices], threads: int | None = None
    ) -> Floats:
        """Each subset's RMSECV at its best component count."""
        return self.data.cross_validate_subsets(
            components, folds, masks, threads or get_threads()
        ).min(axis=1)


def pls(x: ArrayLike, y: ArrayLike, n_components: int) -> PlsFit:
    """Fit a partial least squares (PLS) regression, for one target or several.

    It centres the data, does not scale them, and works in float64.

    Parameters
    ----------
    x : array_like of shape (samples, bands)
        Spectra, without NaN or infinity.
    y : array_like of shape (samples,) or (samples, targets)
        The numbers to predict. For classes, give a column of 0 and 1 for each class.
    n_components : int
        The number of components. The fit also gives the regression for every smaller number.

    Returns
    -------
    PlsFit
        The components, with methods for the coefficients and the importance of each band.

    References
    ----------
    Dayal and MacGregor (1997), for the improved kernel algorithm.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import pls
    >>> x = np.random.default_rng(0).normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8]
    >>> coefficients, intercepts = pls(x, y, 6).coefficients()
    >>> coefficients[0, [3, 8]].round(1)
    array([ 1., -2.])
    """
    components = whole_number("n_components", n_components, 1)
    return Problem(x, y, components).fit(components)


def pls_cross_validate(
    x: ArrayLike, y: ArrayLike, n_components: int, cv: Folds = 5, *, groups: ArrayLike | None = None
) -> PlsValidation:
    """Cross-validate PLS with every number of components up to a limit, all at once.

    Each fold is centred on its own training samples. With a number of folds, the samples or groups
    are sorted by target, and dealt to the folds in turn.

    Parameters
    ----------
    x : array_like of shape (samples, bands)
        Spectra, without NaN or infinity.
    y : array_like of shape (samples,) or (samples, targets)
        The numbers to predict. For classes, give a column of 0 and 1 for each class.
    n_components : int
        The most components to try.
    cv : int or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once.
    groups : array_like of shape (samples,), optional
        Each sample's plant or plot. With a number of folds, no group is split between folds.

    Returns
    -------
    PlsValidation
        The error for each number of components, in the unit of ``y``, and the predictions.

    References
    ----------
    Dayal and MacGregor (1997), for the improved kernel algorithm.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import pls_cross_validate
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> pls_cross_validate(x, y, 4).rmse.round(1)
    array([0.8, 0.4, 0.3, 0.2])
    """
    components = whole_number("n_components", n_components, 1)
    planned = components * (cv if isinstance(cv, int) else 5)
    return Problem(x, y, max(planned, 0)).cross_validate(components, cv, groups)[0]
