"""The folds of an evaluation, and the pooling of what their models answer."""

from typing import NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.capture import PLACE_COLUMNS
from phytospec.datasets.groups import numbered
from phytospec.datasets.kinds.base import pooled
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import deal_folds
from phytospec.model.model import Model
from phytospec.notices import warn
from phytospec.training.samples import Samples


class Fold(NamedTuple):
    training: Indices
    held_out: Indices


def make_folds(samples: Samples, count: int, seed: int) -> list[Fold]:
    """No group is split, and no pixel or spectrum is on both sides. Few groups give few folds."""
    groups, data = samples.groups, samples.data
    if not samples.target:
        raise ValueError("This recipe learns without a target, so there is nothing to score.")
    if np.ptp(groups.scoring) == 0:
        raise ValueError(
            f"Evaluation needs 2 groups or more. There is one, by {groups.description}."
        )
    count = whole_number("folds", count, 2)
    folds = []
    for held_out in deal_folds(samples.y, groups.scoring, count, np.random.default_rng(seed)):
        training = np.delete(np.arange(len(samples.y)), held_out)
        training = training[~np.isin(groups.twins[training], groups.twins[held_out])]
        training = data.kind.apart(data, training, held_out)
        if len(training) < 2:
            raise ValueError(
                f"With groups by {groups.description}, a fold has too little left to train on. "
                "Give more groups, or for patches a smaller size."
            )
        folds.append(Fold(training, held_out))
    if samples.classes is not None:
        _check_classes(samples, samples.classes, folds)
    return folds


def _check_classes(samples: Samples, classes: Array, folds: list[Fold]) -> None:
    seen = [np.unique(samples.y[fold.training]) for fold in folds]
    for present in seen:
        if len(present) < 2:
            raise ValueError(
                f"With groups by {samples.groups.description}, one fold would train on the "
                f"single class {present[0]}. Each class needs at least two groups."
            )
    lone = [str(name) for name in classes if not all(name in present for present in seen)]
    if lone:
        warn(f"All of {', '.join(lone)} lies in or beside one fold, whose model cannot learn it.")


def held_out_answer(model: Model, samples: Samples, fold: Fold) -> Floats:
    """A column for each of the data's classes, even one that the model never saw."""
    answer = model.answer_samples(samples.data.take(fold.held_out))
    classes = samples.classes
    if samples.has_leaf_scores:
        return 100 * np.heaviside(answer[:, :1] - answer[:, 1:], 1)
    if classes is None or model.classes is None:
        return answer
    widened = np.zeros((len(answer), len(classes)))
    widened[:, np.searchsorted(classes, model.classes)] = answer
    return widened


class HeldOut(NamedTuple):
    """A row for each thing that is scored: a spectrum, a series, or a cube for all its patches."""

    samples: Samples
    answer: Floats
    fold: Indices  # From 1.
    classes: Array | None  # Those of the answer's columns.
    noun: str


def pool_folds(samples: Samples, folds: list[Fold], answers: list[Floats]) -> HeldOut:
    classes = samples.classes
    rows = np.concatenate([fold.held_out for fold in folds])
    order = rows.argsort()
    numbers = np.repeat(np.arange(1, len(folds) + 1), list(map(len, answers)))[order]
    samples = samples.take(rows[order])
    answer: Floats = np.concatenate(answers, dtype=np.float64)[order]
    if samples.has_leaf_scores:
        kept, answer = pooled(answer, numbered(samples.spectra, "cube"))
    else:
        kept, answer = samples.data.kind.pool(samples.data, answer, samples.groups.scoring)
    answered = np.isfinite(answer).all(axis=1)
    if not answered.all():
        warn(f"{(~answered).sum()} spectra get no answer, and are not scored.")
    scored, noun = samples.take(kept[answered]), samples.data.kind.noun
    if len(kept) < len(rows):
        noun = "cubes" if samples.spectra.column("cube").iloc[kept].is_unique else "tiles"
        # The place of a cube's first patch says nothing.
        scored.spectra.meta = scored.spectra.meta.drop(columns=list(PLACE_COLUMNS), errors="ignore")
    return HeldOut(scored, answer[answered], numbers[kept[answered]], classes, noun)
