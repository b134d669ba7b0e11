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
    """A fit with one row for each component. There are no more components than the data's rank."""

    x_mean: Floats
    y_mean: Floats
    weights: Floats  # (components, bands)
    rotations: Floats  # (components, bands): scores = (x - x_mean) @ rotations.T
    loadings: Floats  # (components, bands)
    y_loadings: Floats  # (components, targets)
    score_squares: Floats  # (components,)

    def stage(self, n_components: int | None = None) -> Affine:
        """The regression on the first `n_components`, or on all."""
        used = slice(n_components)
        matrix = np.einsum("ct,cb->tb", self.y_loadings[used], self.rotations[used])
        return Affine.dense(matrix, self.y_mean - (matrix * self.x_mean).sum(axis=1))

    def coefficients(self, n_components: int | None = None) -> tuple[Floats, Floats]:
        """The (targets, bands) coefficients and the intercepts."""
        stage = self.stage(n_components)
        return stage.weights, stage.bias

    def vip(self, n_components: int | None = None) -> Floats:
        """Each band's importance in projection. The mean of the squares is 1."""
        used = slice(n_components)
        explained = self.score_squares[used] * (self.y_loadings[used] ** 2).sum(axis=1)
        shares = explained / (explained.sum() or 1)
        return np.sqrt(len(self.x_mean) * (shares[:, None] * self.weights[used] ** 2).sum(axis=0))


class PlsValidation(NamedTuple):
    rmse: Floats  # For 1, 2, ... components, pooled over samples and targets.
    predictions: Floats  # (samples, targets): held out, with all the components.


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

    def cross_validate(self, components: int, cv: Folds, groups: ArrayLike | None) -> PlsValidation:
        folds = held_out_rows(cv, self.targets, groups)
        rmse, residuals = self.data.cross_validate(components, folds, get_threads())
        return PlsValidation(rmse, self.targets - residuals)

    def score_subsets(
        self, masks: Mask, components: int, folds: list[Indices], threads: int | None = None
    ) -> Floats:
        """Each subset's RMSECV at its best component count."""
        return self.data.cross_validate_subsets(
            components, folds, masks, threads or get_threads()
        ).min(axis=1)


def pls(x: ArrayLike, y: ArrayLike, n_components: int) -> PlsFit:
    """Fit (samples, bands) to (samples,) or (samples, targets), in float64."""
    components = whole_number("n_components", n_components, 1)
    return Problem(x, y, components).fit(components)


def pls_cross_validate(
    x: ArrayLike, y: ArrayLike, n_components: int, cv: Folds = 5, *, groups: ArrayLike | None = None
) -> PlsValidation:
    """Cross-validate every component count up to `n_components` at once.

    Each fold is centred on its own training samples. With a number of folds, the samples, or the
    `groups`, are sorted by target and dealt to the folds in turn.
    """
    components = whole_number("n_components", n_components, 1)
    planned = components * (cv if isinstance(cv, int) else 5)
    return Problem(x, y, max(planned, 0)).cross_validate(components, cv, groups)
