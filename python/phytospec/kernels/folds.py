"""Cross-validation folds that never split a group."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Indices
from phytospec.kernels.arrays import whole_number

# A number of folds, or (training rows, held-out rows) pairs such as a splitter yields.
type Folds = int | Iterable[tuple[ArrayLike, ArrayLike]]


def deal_folds(
    strata: Array, groups: ArrayLike | None, count: int, rng: "np.random.Generator | None" = None
) -> list[Indices]:
    """Return the held-out rows of up to `count` folds, each with a like spread of `strata`.

    Groups are sorted by their mean stratum if `strata` are floats, else by their rarest class,
    and then dealt to the folds in turn.
    """
    if groups is not None and np.shape(groups) != (len(strata),):
        raise ValueError(f"groups must have one entry for each of the {len(strata)} samples.")
    member = np.arange(len(strata)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(member)
    count = min(count, len(sizes))
    if count < 2:
        raise ValueError(
            "Cross-validation needs at least 2 groups or samples, but there is 1 sample or group."
        )
    ties = np.arange(len(sizes)) if rng is None else rng.permutation(len(sizes))
    if strata.dtype.kind == "f":
        order = np.lexsort((ties, np.bincount(member, strata) / sizes))
        if rng is not None:
            order = order[np.lexsort((ties, np.arange(len(sizes)) // count))]
    else:
        _, classes, frequencies = np.unique(strata, return_inverse=True, return_counts=True)
        rarity = frequencies.argsort(kind="stable").argsort()
        rarest = np.full(len(sizes), len(rarity))
        np.minimum.at(rarest, member, rarity[classes])
        order = np.lexsort((ties, rarest))
    fold_of_group = np.empty(len(sizes), np.intp)
    fold_of_group[order] = np.arange(len(sizes)) % count
    fold_of_row = fold_of_group[member]
    return [np.flatnonzero(fold_of_row == fold) for fold in range(count)]


def evenly_by_class(strata: Array, count: int, rng: "np.random.Generator") -> Indices:
    """About `count` random rows, in order. Classes take turns, so rare ones keep all theirs."""
    order = rng.permutation(len(strata))
    if strata.dtype.kind != "f":
        _, classes, sizes = np.unique(strata[order], return_inverse=True, return_counts=True)
        turns = classes.argsort(kind="stable").argsort() - (np.cumsum(sizes) - sizes)[classes]
        order, count = order[turns.argsort(kind="stable")], max(count, 2 * len(sizes))
    return np.sort(order[:count])


def held_out_rows(cv: Folds, targets: Array, groups: ArrayLike | None) -> list[Indices]:
    """Resolve a `cv` argument for `targets`, which are (samples, targets)."""
    if not isinstance(cv, Iterable):
        is_one_hot = targets.shape[1] > 1 and ((targets == 0) | (targets == 1)).all()
        strata = targets.argmax(axis=1) if is_one_hot else targets[:, 0]
        return deal_folds(strata, groups, whole_number("cv", cv, 2))
    pairs = [(np.size(train), np.asarray(test, np.intp)) for train, test in cv]
    folds = [test for _, test in pairs]
    samples = len(targets)
    if (
        len(folds) < 2
        or not np.array_equal(np.sort(np.concatenate(folds)), np.arange(samples))
        or any(trained + len(test) != samples for trained, test in pairs)
    ):
        raise ValueError("cv must hold out each sample once, and train on all the others.")
    return folds


def validation_rows(
    targets: Array, groups: ArrayLike | None, share: float, rng: "np.random.Generator"
) -> Indices:
    """The rows of about `share` of the groups. None, if they would take a class with them."""
    nothing = np.empty(0, np.intp)
    if not share or (len(targets) if groups is None else len(np.unique(groups))) < 3:
        return nothing
    count = round(1 / share)
    folds = deal_folds(targets, groups, count, rng)
    if targets.dtype.kind == "f":
        return folds[-1]
    classes = len(np.unique(targets))
    harmless = (rows for rows in folds if len(np.unique(np.delete(targets, rows))) == classes)
    return next(harmless, nothing)


def fold_pairs(
    cv: Folds, targets: Array, groups: ArrayLike | None
) -> list[tuple[Indices, Indices]]:
    """As `held_out_rows`, with each fold's training rows first."""
    everything = np.arange(len(targets))
    return [(np.delete(everything, rows), rows) for rows in held_out_rows(cv, targets, groups)]
