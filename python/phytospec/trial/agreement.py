"""Agreement between two sets of scores, with intervals from a bootstrap over plants."""

from collections.abc import Callable

import numpy as np

from phytospec.aliases import Floats, Indices

_DRAWS = 1000


def _estimate(
    terms: Floats, plants: Indices, of_means: Callable[[Floats], Floats]
) -> tuple[float, float, float]:
    """A statistic of the means of `terms`, and the central 95% of it under random weights."""
    plants = np.unique(plants, return_inverse=True)[1]
    sums = np.zeros((plants.max() + 1, terms.shape[1] + 1))
    np.add.at(sums, plants, np.c_[terms, np.ones(len(terms))])
    rng = np.random.default_rng(0)
    drawn = [rng.exponential(size=(100, len(sums))) @ sums for _ in range(_DRAWS // 100)]
    totals = np.vstack([sums.sum(axis=0), *drawn])
    with np.errstate(all="ignore"):
        values = of_means(totals[:, :-1] / totals[:, -1:])
    low, high = np.quantile(values[1:], [0.025, 0.975]) if len(sums) > 2 else (np.nan, np.nan)
    return float(values[0]), float(low), float(high)


def concordance(x: Floats, y: Floats, plants: Indices) -> tuple[float, float, float]:
    """Lin's coefficient, with moments over n."""

    def of_means(means: Floats) -> Floats:
        a, b, squares, products = means.T
        return 2 * (products - a * b) / (squares - 2 * a * b)

    x, y = x - x[0], y - x[0]  # Equal scores then give 0 / 0, and not rounding errors.
    return _estimate(np.c_[x, y, x * x + y * y, x * y], plants, of_means)


def weighted_kappa(x: Floats, y: Floats, plants: Indices, power: int) -> tuple[float, float, float]:
    """Cohen's kappa of whole grades. A disagreement weighs its distance to the `power`."""
    grades = np.union1d(x, y)
    distances = np.abs(grades[:, None] - grades) ** power

    def of_means(means: Floats) -> Floats:
        first, second = np.split(means[:, 1:], 2, axis=1)
        return 1 - means[:, 0] / ((first @ distances) * second).sum(axis=1)

    terms = np.c_[np.abs(x - y) ** power, x[:, None] == grades, y[:, None] == grades]
    return _estimate(terms, plants, of_means)
