"""Scores of held-out predictions, and their intervals. Each row counts as often as its weight."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from phytospec.aliases import Array, Floats, Indices
from phytospec.evaluation.intervals import bounded_interval, ratio_interval

# Each fold's model learns from the others' groups, so held-out errors are not independent. It also
# has fewer groups than the final model, so the better end of an interval needs more room. These
# factors of each end's variance reach the coverage that bench/interval_coverage.py measures.
_INFLATIONS, _RMSE_INFLATIONS, _UNEXPLAINED_INFLATIONS = (1.7, 3.5), (4, 2.5), (6, 3)


def _mean_of_known(values: Floats) -> Floats:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmean(values, axis=-1)


def _each_class(right: Array, true: Array, called: Array) -> dict[str, Floats]:
    """From counts with classes last. A class without a true sample has no score."""
    true = np.where(true > 0, true, np.nan)
    return {
        "precision": right / np.where(called > 0, called, 1) + 0 * true,
        "recall": right / true,
        "f1": 2 * right / (true + called),
    }


def _over_classes(right: Array, true: Array, called: Array) -> dict[str, Floats]:
    means = {name: _mean_of_known(each) for name, each in _each_class(right, true, called).items()}
    accuracy = right.sum(axis=-1) / true.sum(axis=-1)
    return {"balanced_accuracy": means["recall"], "accuracy": accuracy, **means}


def _terms(truth: Floats, predicted: Floats, weights: Floats) -> Floats:
    """Each row's weight, its squared distance from the mean, and its squared error."""
    centred = truth - np.average(truth, weights=weights) if np.ptp(truth) else 0 * truth
    return weights * np.array([np.ones(len(truth)), centred**2, (predicted - truth) ** 2])


def _auc(is_member: Array, scores: Floats, weights: Floats) -> float:
    place = np.unique(scores, return_inverse=True)[1]
    members, others = (np.bincount(place, weights * each) for each in (is_member, ~is_member))
    pairs = members.sum() * others.sum()
    return float(members @ (np.cumsum(others) - others / 2) / pairs) if pairs else np.nan


def class_scores(
    truth: Indices, probability: Floats, classes: Array, weights: Floats
) -> tuple[dict[str, float], pd.DataFrame, Array]:
    """Return the overall scores, each class's scores, and the confusion matrix.

    Precision, recall, F1 and AUC are means over the classes, each against the rest.
    """
    count = len(classes)
    pairs = truth * count + probability.argmax(axis=1)
    confusion = np.bincount(pairs, weights, count * count).reshape(count, count)
    counts = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    auc = np.array([_auc(truth == i, probability[:, i], weights) for i in range(count)])
    table = pd.DataFrame(
        {
            "class": classes,
            "spectra": np.bincount(truth, minlength=count),
            **_each_class(*counts),
            "auc": auc,
        }
    )
    overall = _over_classes(*counts) | {"auc": _mean_of_known(auc)}
    return (
        {name: float(value) for name, value in overall.items()},
        table,
        confusion.round().astype(int),
    )


def number_scores(truth: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
    count, spread, errors = _terms(truth, predicted, weights).sum(axis=1).tolist()
    return {"rmse": (errors / count) ** 0.5, "r2": 1 - errors / spread if spread else np.nan}


def _number_intervals(
    truth: Floats, predicted: Floats, weights: Floats, member: Indices
) -> dict[str, tuple[float, float]]:
    count, spread, errors = (np.bincount(member, t) for t in _terms(truth, predicted, weights))
    with np.errstate(all="ignore"):
        low, high = np.sqrt(ratio_interval(errors, count, _RMSE_INFLATIONS))
        least, most = ratio_interval(errors, spread, _UNEXPLAINED_INFLATIONS)
    return {"rmse": (float(low), float(high)), "r2": (float(1 - most), float(1 - least))}


def _class_intervals(
    truth: Indices, predicted: Indices, weights: Floats, member: Indices, seed: int
) -> tuple[dict[str, tuple[float, float]], pd.DataFrame]:
    count = max(int(truth.max()), int(predicted.max()), 1) + 1
    tallies = (truth == predicted, truth), (truth >= 0, truth), (truth >= 0, predicted)
    right, true, called = (
        csr_array((weights * hit, (member, at)), (member.max() + 1, count)).toarray()
        for hit, at in tallies
    )

    def ends(
        scores: Callable[..., dict[str, Floats]], unseen: Floats
    ) -> dict[str, tuple[Floats, ...]]:
        """`unseen` are the true classes of the one more group."""

        def statistic(sums: Floats) -> Floats:
            return np.stack(list(scores(*np.split(sums, 3, axis=1)).values()), axis=1)

        mistaken = (unseen.sum() - unseen) / (count - 1)
        worst, best = np.r_[0 * unseen, unseen, mistaken], np.tile(unseen, 3)
        sums = np.hstack([right, true, called])
        found = bounded_interval(sums, worst, best, statistic, seed, _INFLATIONS)
        return dict(zip(scores(unseen, unseen, unseen), zip(*found, strict=True), strict=True))

    usual = true.sum(axis=0) / np.maximum(
        1, (true > 0).sum(axis=0)
    )  # In a group that has the class.
    overall, by_class = ends(_over_classes, usual / 2), ends(_each_class, usual)
    columns = {
        f"{name}_{end}": values
        for name, each in by_class.items()
        for end, values in zip(("low", "high"), each, strict=True)
    }
    return {k: (float(low), float(high)) for k, (low, high) in overall.items()}, pd.DataFrame(
        columns
    )


def intervals(
    truth: Array, predicted: Array, weights: Floats, groups: Indices, seed: int
) -> tuple[dict[str, tuple[float, float]], pd.DataFrame]:
    """A 95% interval of each score but AUC, from whole groups.

    `truth` and `predicted` are floats, or else the classes' numbers. Each class's come in a
    table, as NAME_low and NAME_high.
    """
    member = np.unique(groups, return_inverse=True)[1]
    if truth.dtype.kind == "f":
        return _number_intervals(truth, predicted, weights, member), pd.DataFrame()
    return _class_intervals(truth, predicted, weights, member, seed)


def reliability(probability: Floats, is_right: Array, weights: Floats) -> pd.DataFrame:
    """Up to ten bins of like size, each with at least 20 answers."""
    parts = np.array_split(probability.argsort(), np.clip(len(probability) // 20, 1, 10))
    rows = [
        (
            *np.average([probability[part], is_right[part]], 1, weights[part]),
            round(weights[part].sum()),
        )
        for part in parts
    ]
    return pd.DataFrame(rows, columns=["probability", "right", "count"])
