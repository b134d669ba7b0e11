"""P-values that allow for the number of comparisons, and the letters that show them."""

from collections.abc import Callable
from string import ascii_letters

import numpy as np

from phytospec.aliases import Floats, Mask

_NORMAL = np.linspace(-8, 8, 201)
_NORMAL_WEIGHTS = np.exp(-(_NORMAL**2) / 2) / np.exp(-(_NORMAL**2) / 2).sum()
_SCALES, _MOST_EXACT, _TAIL = 128, 300, 1e-14


def _studentised(known_scale: Callable[[Floats], Floats], t: Floats, freedom: int) -> Floats:
    """A chance for a known standard error, averaged over what that error's estimate may be.

    SciPy's own integral takes a hundred times as long, and a screen has thousands of pairs.
    """
    from scipy.special import gammainccinv, gammaincinv

    ends = np.log([each(freedom / 2, _TAIL) for each in (gammaincinv, gammainccinv)])
    logs = np.linspace(ends[0], ends[1], _SCALES)
    density = freedom / 2 * logs - np.exp(logs)
    weights, scales = np.exp(density - density.max()), np.sqrt(2 * np.exp(logs) / freedom)
    nodes = (
        np.unique(t) if len(t) <= _MOST_EXACT else np.quantile(t, np.linspace(0, 1, _MOST_EXACT))
    )
    nodes = nodes if len(t) <= _MOST_EXACT else np.union1d(nodes[::3], np.arange(0, 8, 0.04))
    chances = [known_scale(node * scales[:, None]) @ weights / weights.sum() for node in nodes]
    return np.exp(np.interp(t, nodes, np.log(np.clip(chances, _TAIL, 1))))


def tukey(t: Floats, groups: int, freedom: int) -> Floats:
    """For differences between any two of the groups, by Tukey and Kramer."""
    from scipy.special import ndtr

    def beyond(limits: Floats) -> Floats:
        above = ndtr(-_NORMAL)
        within = above - ndtr(-_NORMAL - np.sqrt(2) * limits)
        return groups * (above ** (groups - 1) - within ** (groups - 1)) @ _NORMAL_WEIGHTS

    return _studentised(beyond, np.abs(t), freedom)


def dunnett(t: Floats, covariance: Floats, freedom: int) -> Floats:
    """For each group's difference from a control. Their correlations are Hsu's one factor."""
    from scipy.special import ndtr

    spreads = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(spreads, spreads) - np.eye(len(t))
    loadings = np.full(len(t), 0.5**0.5)
    for _ in range(50 * (len(t) > 1)):
        others = np.maximum(loadings @ loadings - loadings**2, 1e-9)
        loadings = ((loadings + correlation @ loadings / others) / 2).clip(0, 0.995)
    loadings, counts = np.unique(loadings.round(4 if len(t) < 10 else 2), return_counts=True)

    def beyond(limits: Floats) -> Floats:
        within = np.ones(())
        for loading, count in zip(loadings, counts, strict=True):
            centres, spread = loading * _NORMAL, np.sqrt(1 - loading**2)
            one = ndtr((limits - centres) / spread) - ndtr((-limits - centres) / spread)
            within = within * one**count
        return (1 - within) @ _NORMAL_WEIGHTS

    return _studentised(beyond, np.abs(t), freedom)


def letters(are_alike: Mask) -> list[str]:
    """Groups, in their order of rank, share a letter exactly if they are not shown to differ."""
    unshown, sets = are_alike.copy(), []
    for first in range(len(are_alike)):
        while unshown[first].any():
            members = [first, int(unshown[first].argmax())]
            fits = are_alike[members].all(axis=0)
            for other in np.flatnonzero(fits).tolist():
                if fits[other]:
                    members.append(other)
                    fits &= are_alike[other]
            unshown[np.ix_(members, members)] = False
            sets.append(set(members))
    sets.sort(key=lambda members: (min(members), max(members)))
    count = len(ascii_letters)
    names = [f"{ascii_letters[at % count]}{at // count or ''}" for at in range(len(sets))]
    return [
        "".join(name for name, members in zip(names, sets, strict=True) if group in members)
        for group in range(len(are_alike))
    ]
