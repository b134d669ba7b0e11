"""Agreement between two sets of scores, with intervals from a bootstrap over plants."""

from collections.abc import Callable

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.evaluation.intervals import bounded_interval

_INFLATIONS = 1.2, 4  # Of each end's variance. Few plants mostly give too low a value.


def _estimate(
    terms: Floats, plants: Indices, by_chance: Callable[[Floats], Floats]
) -> tuple[float, float, float]:
    """1 less the share of the disagreement `by_chance` that is seen, and its 95% interval.

    The first of `terms` is each pair's disagreement. `by_chance` takes the means of the others.
    """

    def agreement(sums: Floats) -> Floats:
        means = sums[:, :-1] / sums[:, -1:]
        return 1 - means[:, 0] / by_chance(means[:, 1:])

    plants = np.unique(plants, return_inverse=True)[1]
    sums = np.zeros((plants.max() + 1, terms.shape[1] + 1))
    np.add.at(sums, plants, np.c_[terms, np.ones(len(terms))])
    usual = sums.mean(axis=0)
    with np.errstate(all="ignore"):
        value = float(agreement(usual[None])[0])
    if len(sums) <= 2:
        return value, np.nan, np.nan
    # The worst plant's scores agree only by chance.
    most = usual[-1] * by_chance(usual[None, 1:-1] / usual[-1])[0]
    low, high = bounded_interval(
        sums, np.r_[most, usual[1:]], np.r_[0, usual[1:]], agreement, 0, _INFLATIONS
    )
    return value, float(low), float(high)


def concordance(x: Floats, y: Floats, plants: Indices) -> tuple[float, float, float]:
    """Lin's coefficient, with moments over n."""

    def by_chance(means: Floats) -> Floats:
        a, b, squares = means.T
        return squares - 2 * a * b

    x, y = x - x[0], y - x[0]  # Equal scores then give 0 / 0, and not rounding errors.
    return _estimate(np.c_[(x - y) ** 2, x, y, x * x + y * y], plants, by_chance)


def weighted_kappa(x: Floats, y: Floats, plants: Indices, power: int) -> tuple[float, float, float]:
    """Cohen's kappa of whole grades. A disagreement weighs its distance to the `power`."""
    grades = np.union1d(x, y)
    distances = np.abs(grades[:, None] - grades) ** power

    def by_chance(means: Floats) -> Floats:
        first, second = np.split(means, 2, axis=1)
        return ((first @ distances) * second).sum(axis=1)

    terms = np.c_[np.abs(x - y) ** power, x[:, None] == grades, y[:, None] == grades]
    return _estimate(terms, plants, by_chance)
