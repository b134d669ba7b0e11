"""Labels for pixels, from no more than each cube's diseased share."""

import numpy as np

from phytospec.aliases import Array, Floats, Indices, Mask
from phytospec.kernels import snv
from phytospec.models.pls import PLS, PLSDA

CLASSES = np.array(["diseased", "healthy"])
_ROUNDS = 3


def check_scores(y: Floats, cubes: Indices, target: str) -> None:
    first = np.unique(cubes, return_index=True)[1]
    if len(first) < 4 or (y != y[first][np.searchsorted(cubes[first], cubes)]).any():
        raise ValueError(f"leaf_scores needs 4 cubes or more, each with one value of {target}.")
    are_grades = (y % 1 == 0).all() and y.max() < 10
    if y.min() < 0 or not 1 < y.max() <= 100 or are_grades:
        raise ValueError(
            f"With leaf_scores, {target} is the diseased share of each cube's leaves, in percent. "
            f"It runs from {y.min():g} to {y.max():g}. Give grades as the middles of their ranges."
        )


def _worst(scores: Floats, member: Indices, shares: Floats) -> Mask:
    """In each cube, its share of the pixels, by their scores."""
    sizes = np.bincount(member)
    ranks = np.lexsort((-scores, member)).argsort() - (np.cumsum(sizes) - sizes)[member]
    return np.asarray(ranks + 0.5 < shares * sizes[member])


def pixel_labels(x: Floats, percent: Floats, cubes: Indices) -> Array:
    """A linear model's answer for a mean is the mean of its answers for the pixels.

    So one that is fitted to the cubes' means ranks the pixels. Each cube's worst are then called
    diseased, and ranked again by a model of those labels.
    """
    _, first, member = np.unique(cubes, return_index=True, return_inverse=True)
    x, shares = snv(x), percent / 100
    means = np.zeros((len(first), x.shape[1]))
    np.add.at(means, member, x)
    # Few components, since more would pick up what only pixels have: their noise.
    start = PLS(max_components=3).fit(means / np.bincount(member)[:, None], shares[first])
    diseased = _worst(start.predict(x), member, shares)
    if not 0 < diseased.sum() < len(diseased):
        raise ValueError("The scores are too low or too high to give both kinds of pixel.")
    for _ in range(_ROUNDS):
        diseased = _worst(PLSDA(5).fit(x, diseased, member).decision_function(x), member, shares)
    return CLASSES[1 - diseased]
