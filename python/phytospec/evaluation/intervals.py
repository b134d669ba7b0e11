"""95% intervals for statistics of sums over independent groups."""

from collections.abc import Callable

import numpy as np

from phytospec.aliases import Array, Floats

_DRAWS = 2000
_MOST_GROUPS = 200  # More are merged at random, which keeps the spread of a sum.
_UNSEEN_WEIGHT = 0.75  # With 1, single trials would get Clopper and Pearson's cautious interval.


def bounded_interval(
    sums: Floats,
    worst: Floats,
    best: Floats,
    statistic: Callable[[Floats], Floats],
    seed: int,
    inflations: tuple[float, float],
) -> tuple[Floats, Floats]:
    """A Bayesian bootstrap of the groups' `sums`. `inflations` multiply each end's variance.

    Few groups may all miss what a further one would show. So the lower end is found with one more
    group whose sums are the `worst`, and the upper end with the `best`.
    """
    rng = np.random.default_rng(seed)
    merged = np.zeros((min(len(sums), _MOST_GROUPS), sums.shape[1]))
    np.add.at(merged, rng.permutation(len(sums)) % _MOST_GROUPS, sums)

    def end(unseen: Floats, inflation: float, share: float) -> Floats:
        groups = np.vstack([merged, _UNSEEN_WEIGHT * unseen])
        with np.errstate(all="ignore"):
            drawn = statistic(rng.gamma(1 / inflation, size=(_DRAWS, len(groups))) @ groups)
        return np.quantile(drawn, share, axis=0)

    return end(worst, inflations[0], 0.025), end(best, inflations[1], 0.975)


def ratio_interval(
    above: Array, below: Array, inflations: tuple[float, float]
) -> tuple[float, float]:
    """For the ratio of two sums of positive terms, one of each for each group.

    It is Student's interval of the ratio's logarithm, with the jackknife's standard error.
    """
    from scipy.special import stdtrit

    count, ratio = len(above), above.sum() / below.sum()
    if not ratio > 0:
        return ratio, ratio
    left_out = np.log(
        np.maximum(1 - above / above.sum(), 1e-6) / np.maximum(1 - below / below.sum(), 1e-6)
    )
    variances = np.array(inflations) * (count - 1) * left_out.var()
    down, up = stdtrit(count - 1, 0.975) * np.sqrt(variances)
    return ratio * np.exp(-down), ratio * np.exp(up)
