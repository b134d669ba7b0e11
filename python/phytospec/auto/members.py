"""The models that the search tries: ridge regression on pretreated spectra, or on their kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from phytospec.aliases import Floats, Indices
from phytospec.auto import ridge
from phytospec.auto.pretreatments import Pretreatment
from phytospec.auto.ridge import Axes
from phytospec.engine.learners import GaussianKernel
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Stage

# As shares of the features' sum of squares.
_LINEAR_PENALTIES = 10.0 ** np.arange(-9, -0.4, 0.5)
_KERNEL_PENALTIES = 10.0 ** np.array([-6, -5, -4, -3.5, -3, -2.5, -2, -1.3])
MOST_AXES = 64
_BLOCK_ROWS = 4096


class Kernel(NamedTuple):
    """Axes that hold more than the share `whitening` of the variance count about equally."""

    whitening: float | None
    sharpness: float  # The likeness of two spectra at the mean distance is exp(-sharpness).

    def describe(self) -> str:
        whitened = "" if self.whitening is None else f", whitened to {self.whitening:g}"
        return f"Gaussian kernel ridge (sharpness {self.sharpness:g}{whitened})"


class Rows(NamedTuple):
    x: Floats
    targets: Floats
    weights: Floats  # Their mean is 1.


def likeness(points: Floats, centres: Floats, gamma: float) -> Floats:
    """The Gaussian kernel, as (points, centres)."""
    exponents = 2 * gamma * points @ centres.T
    exponents -= gamma * (points**2).sum(axis=1, keepdims=True)
    exponents -= gamma * (centres**2).sum(axis=1)
    # The floor avoids subnormal numbers, which are very slow.
    return np.exp(exponents.clip(-100, 0, out=exponents), out=exponents)


class _Likeness:
    """Features whose dot products are the kernel: exactly at the centres, and nearly elsewhere."""

    def __init__(self, centres: Floats, gamma: float) -> None:
        self._centres, self._gamma = centres, gamma
        root = np.linalg.cholesky(likeness(centres, centres, gamma) + 1e-9 * np.eye(len(centres)))
        self._mixing: Floats = dtrtri(root.T)[0]

    def __call__(self, points: Floats) -> Floats:
        return likeness(points, self._centres, self._gamma) @ self._mixing

    def stage(self, slopes: Floats, bias: Floats) -> Stage:
        values = self._mixing @ slopes
        return GaussianKernel(self._centres.shape[1], values, self._centres, self._gamma, bias)


@dataclass(eq=False)
class Pretreated:
    """The rows of the search, as one pretreatment shows them."""

    rows: Rows
    stages: list[Stage]
    axes: Axes
    scores: Floats

    @classmethod
    def of(cls, pretreatment: Pretreatment, rows: Rows) -> "Pretreated":
        stages, x = pretreatment.fit(rows.x)
        axes = Axes.of(x, rows.weights)
        return cls(rows, stages, axes, axes.scores(x))

    @property
    def rank(self) -> int:
        return len(self.axes.squares)

    def _space(self, kernel: Kernel) -> tuple[Floats, float]:
        """The factor on each axis that the kernel keeps, and its gamma."""
        squares = self.axes.squares / self.axes.squares.sum()
        factors = (squares + kernel.whitening) ** -0.5 if kernel.whitening else squares**0
        shares = np.cumsum(squares * factors**2)
        count = min(MOST_AXES, int(np.searchsorted(shares, 0.9995 * shares[-1])) + 1)
        variance = shares[count - 1] * self.axes.squares.sum() / len(self.scores)
        return factors[:count] / np.sqrt(2 * variance), kernel.sharpness

    def axes_kept(self, kernel: Kernel) -> int:
        return len(self._space(kernel)[0])

    def held_out(
        self, kernel: Kernel | None, folds: list[Indices] | None, centres: Indices
    ) -> tuple[Floats, Floats]:
        """The penalties, and the held-out answers for each."""
        _, targets, weights = self.rows
        scores, axes, penalties = self.scores, self.axes, _LINEAR_PENALTIES
        if kernel is not None:
            factors, gamma = self._space(kernel)
            points = scores[:, : len(factors)] * factors
            features = _Likeness(points[centres], gamma)(points)
            axes, penalties = Axes.of(features, weights), _KERNEL_PENALTIES
            scores = axes.scores(features)
        penalties = penalties * (axes.squares.sum() or 1)
        return penalties, ridge.held_out_answers(
            scores, axes.squares, targets, weights, folds, penalties
        )

    def fit(
        self, kernel: Kernel | None, penalty: float, rows: Rows, centres: Indices
    ) -> list[Stage]:
        """The stages of one model, fitted to `rows`, which may be more than the search's."""
        factors, gamma = (np.ones(self.rank), 0.0) if kernel is None else self._space(kernel)
        matrix = (self.axes.directions[:, : len(factors)] * factors).T
        bias = -matrix @ self.axes.mean
        plan = Plan(rows.x.shape[1], self.stages)

        def points(which: Indices | slice) -> Floats:
            return plan.transform(rows.x[which].astype(np.float64)) @ matrix.T + bias

        def blocks(features: Callable[[Floats], Floats]) -> Iterator[tuple[Floats, Floats, Floats]]:
            for start in range(0, len(rows.x), _BLOCK_ROWS):
                block = slice(start, start + _BLOCK_ROWS)
                yield features(points(block)), rows.targets[block], rows.weights[block]

        # More rows need less shrinking, but not in proportion: rows of one group are alike.
        penalty *= np.sqrt(len(rows.x) / len(self.scores))
        if kernel is None:
            slopes, intercepts = ridge.solve(blocks(np.asarray), penalty)
            return [*self.stages, Affine.dense(slopes.T @ matrix, bias @ slopes + intercepts)]
        features = _Likeness(points(centres), gamma)
        last = features.stage(*ridge.solve(blocks(features), penalty))
        return [*self.stages, Affine.dense(matrix, bias), last]
