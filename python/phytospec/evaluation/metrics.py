"""Scores of held-out predictions, and their intervals. Each row counts as often as its weight."""

import warnings

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from phytospec.aliases import Array, Floats, Indices

_RESAMPLES = 1000
_ENDS = 0.025, 0.975
_MOST_RESAMPLED = 2000  # More groups are merged at random, which keeps the spread of a sum.


def _mean_of_known(values: Floats) -> Floats:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmean(values, axis=-1)


def _each_class(right: Array, true: Array, called: Array) -> dict[str, Floats]:
    """From counts with classes last. A class without a true sample has no score."""
    true = np.where(true > 0, true, np.nan)
    return {
        "precision": right / np.maximum(called, 1) + 0 * true,
        "recall": right / true,
        "f1": 2 * right / (true + called),
    }


def _over_classes(right: Array, true: Array, called: Array) -> dict[str, Floats]:
    means = {name: _mean_of_known(each) for name, each in _each_class(right, true, called).items()}
    accuracy = right.sum(axis=-1) / true.sum(axis=-1)
    return {"balanced_accuracy": means["recall"], "accuracy": accuracy, **means}


def _from_sums(count: Array, total: Array, squares: Array, errors: Array) -> dict[str, Floats]:
    spread = squares - total**2 / count
    r2 = 1 - errors / np.where(spread > 1e-12 * squares, spread, np.nan)
    return {"rmse": np.sqrt(errors / count), "r2": r2}


def _terms(truth: Floats, predicted: Floats, weights: Floats) -> Floats:
    centred = truth - truth.mean()
    return weights * np.array([np.ones(len(truth)), centred, centred**2, (predicted - truth) ** 2])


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
    scores = _from_sums(*_terms(truth, predicted, weights).sum(axis=1))
    return {name: float(value) for name, value in scores.items()}


def intervals(
    truth: Array, predicted: Array, weights: Floats, groups: Indices, seed: int
) -> tuple[dict[str, tuple[float, float]], pd.DataFrame]:
    """The central 95% of each score but AUC, by a Bayesian bootstrap of whole groups.

    `truth` and `predicted` are floats, or else the classes' numbers. Each class's come in a
    table, as NAME_low and NAME_high.
    """
    rng = np.random.default_rng(seed)
    member = np.unique(groups, return_inverse=True)[1]
    member = (rng.permutation(member.max() + 1) % _MOST_RESAMPLED)[member]
    count = member.max() + 1
    # Random weights, unlike draws, never lose a rare class. This shape gives an unbiased variance.
    uses = rng.gamma(max(1 - 2 / count, 0.2), size=(_RESAMPLES, count))
    by_class: dict[str, Floats] = {}
    if truth.dtype.kind == "f":
        scores = _from_sums(
            *(uses @ np.bincount(member, term) for term in _terms(truth, predicted, weights))
        )
    else:
        shape = count, max(truth.max(), predicted.max()) + 1
        tallies = (truth == predicted, truth), (truth >= 0, truth), (truth >= 0, predicted)
        counts = [
            uses @ csr_array((weights * hit, (member, at)), shape).toarray() for hit, at in tallies
        ]
        scores, by_class = _over_classes(*counts), _each_class(*counts)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        overall = {
            name: tuple(np.nanquantile(each, _ENDS).tolist()) for name, each in scores.items()
        }
    columns = {
        f"{name}_{end}": values
        for name, each in by_class.items()
        for end, values in zip(("low", "high"), np.quantile(each, _ENDS, axis=0), strict=True)
    }
    return overall, pd.DataFrame(columns)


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
