"""From the held-out answers of many models to their weights, and to probabilities."""

from typing import Any

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax

from phytospec.aliases import Floats, Indices
from phytospec.engine.stages import Affine

# Choosing among many models on few samples overfits, so weights are spread the more, the fewer
# samples there are. At this many, using the best model alone would double its cost.
_SPREADING = 150
_MOST_COUNTED = 300  # More rows mostly come from the same few groups.
_LEAST_WEIGHT = 0.005
_STIFFNESS = 0.1
_LEAST_GAIN = 0.04  # In log loss. Less is mostly chance.


def blend_weights(errors: Floats, weights: Floats) -> Floats:
    """Shares that add up to 1, and about minimise the blend's error.

    `errors` are (models, rows, targets), and `weights` the rows'.
    """
    flat = (errors * np.sqrt(weights)[:, None]).reshape(len(errors), -1)
    products = flat @ flat.T
    products /= max(products.diagonal().min(), 1e-9 * products.diagonal().max()) or 1
    products += _SPREADING / min(len(weights), _MOST_COUNTED) * np.eye(len(errors))
    return least_shares(products)


def least_shares(products: Floats) -> Floats:
    """The shares `a` that minimise `a @ products @ a`, without the very small ones."""
    # The least of a P a - 2 sum(a), rescaled, is the least of a P a among shares.
    root = np.linalg.cholesky(products)
    shares = nnls(root.T, np.linalg.solve(root, np.ones(len(root))), maxiter=30 * len(root))[0]
    shares[shares < min(_LEAST_WEIGHT * shares.sum(), shares.max())] = 0
    return np.asarray(shares / shares.sum())


def calibration(scores: Floats, numbers: Indices, weights: Floats) -> Affine:
    """The map from held-out one-hot scores to log odds that minimises log loss.

    The scores lose their mean, which leans towards common classes. They are then multiplied by a
    sharpness and, where that clearly helps, by a matrix that is held near the identity. As in Platt
    scaling, the targets stop short of certainty.
    """
    rows, classes = scores.shape
    doubt, shares = 1 / (rows + 2), weights / weights.sum()
    wanted = (numbers[:, None] == np.arange(classes)) * (1 - doubt) + doubt / classes
    mean = shares @ scores
    # A class that lies between two others needs an offset to win anywhere.
    given = np.column_stack([scores - mean, np.ones(rows)])
    start = np.eye(classes + 1, classes)

    def matrix_of(free: Floats) -> Floats:
        return np.asarray(np.exp(free[0]) * (start + free[1:].reshape(start.shape)))

    def loss(free: Floats) -> tuple[float, Floats]:
        odds = given @ matrix_of(free)
        logs = log_softmax(odds, axis=1)
        slope, change = (np.exp(logs) - wanted) * shares[:, None], free[1:]
        by_change = np.exp(free[0]) * (given.T @ slope).ravel() + 2 * _STIFFNESS * change
        value = _STIFFNESS * change @ change - shares @ (wanted * logs).sum(axis=1)
        return value, np.append((slope * odds).sum(), by_change)

    def best_within(reach: float) -> Any:
        first, bounds = np.append(1.5, 0 * start), [(-3, 4), *[(-reach, reach)] * start.size]
        return minimize(loss, first, jac=True, bounds=bounds, method="L-BFGS-B")

    # No matrix may turn scores round: without a signal, held-out ones point backwards.
    plain, mixed = best_within(0), best_within(0.45 * (classes > 2))
    matrix = matrix_of((mixed if mixed.fun < plain.fun - _LEAST_GAIN else plain).x)
    return Affine.dense(matrix[:-1].T, matrix[-1] - mean @ matrix[:-1])
