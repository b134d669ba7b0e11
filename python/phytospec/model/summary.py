"""What a model keeps of its training data, to doubt its own answers and to move instruments."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from phytospec.aliases import Array, Floats, Mask
from phytospec.auto.ridge import Axes
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine

LEVELS = np.array([0.5, 0.8, 0.9, 0.95, 0.99])
_MOST_ROWS, _MOST_AXES, _PROBED_ROWS, _MOST_WATCHED = 200, 40, 4, 8
_RANGES = 0, 2, 4, 7, 11, 17, 28, _MOST_ROWS  # Of the principal axes.
_BEYOND_TRAINING = 1.5  # Times the most that the training rows add to an answer from one range.
_LEAST_EFFECT = 0.5  # In the answers' standard deviation. A smaller one is never flagged.


class Spread(NamedTuple):
    """Of the bands that the model reads."""

    axes: Floats  # (axes, bands), each as long as the standard deviation along it.
    by_answer: Floats  # The mean spectrum of each class; or at a target of 0, and for each 1 more.
    usual_answer: Floats  # The classes' shares; or 1 and the target's mean.

    @property
    def mean(self) -> Floats:
        return self.usual_answer @ self.by_answer


def answer_terms(y: Array, classes: Array | None) -> Floats:
    """As `Spread.usual_answer`, for each row."""
    return (
        np.column_stack([np.ones(len(y)), y]) if classes is None else 1.0 * (y[:, None] == classes)
    )


def normal_reach(level: float) -> float:
    """The standard deviations to each side that hold that share."""
    return NormalDist().inv_cdf((1 + level) / 2)


def error_limits(errors: Floats) -> list[float]:
    """For each of `LEVELS`, from held-out errors, as in conformal prediction."""
    sizes = np.abs(errors[np.isfinite(errors)])
    return np.quantile(sizes, np.minimum(LEVELS * (1 + 1 / len(sizes)), 1)).tolist()


def _watch(plan: Plan, x: Floats, axes: Axes, scaled: Floats, is_classifier: bool) -> Plan | None:
    """Splits an answer into what each range of principal axes adds, in units of its limit.

    Another instrument moves spectra along minor axes, where the training rows hardly varied.
    """
    read = plan.bands_read

    def answers(rows: Floats) -> Floats:
        whole = np.zeros((len(rows), plan.inputs))
        whole[:, read] = rows
        found = plan.transform(whole)[:, :_MOST_WATCHED]
        return np.log(found + 1e-4) - np.log(1 - found + 1e-4) if is_classifier else found

    usual = answers(x)
    # A classifier's answers are flat where it is sure.
    doubt = np.abs(usual).min(axis=1) if is_classifier else np.arange(len(x))
    probed = x[np.argsort(doubt)[:_PROBED_ROWS]]
    ends = (
        answers((probed[:, None] + sign * scaled).reshape(-1, x.shape[1])) for sign in (0.5, -0.5)
    )
    slopes = np.subtract(*ends).reshape(len(probed), len(scaled), -1).mean(axis=0)
    gradients = slopes[..., None] * (scaled / (scaled**2).sum(axis=1, keepdims=True))[:, None]
    parts = np.vstack([gradients[slice(*ends)].sum(axis=0) for ends in pairwise(_RANGES)])
    largest = np.quantile(np.abs((x - axes.mean) @ parts.T), 0.99, axis=0)
    least = _LEAST_EFFECT * np.resize(usual.std(axis=0), len(parts))
    parts /= np.maximum(np.maximum(_BEYOND_TRAINING * largest, least), 1e-12)[:, None]
    if not np.isfinite(parts).all():
        return None
    return Plan(
        plan.inputs, [Affine.pick(plan.inputs, read), Affine.dense(parts, -parts @ axes.mean)]
    )


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """Files before format 4 have none of this."""

    spread: Spread | None = None
    watch: Plan | None = None  # An output beyond -1 or 1 marks a row as unfamiliar.
    error_limits: list[float] | None = None  # A regressor's, for each of `LEVELS`.

    @classmethod
    def of(
        cls, plan: Plan, x: Floats, terms: Floats, is_classifier: bool, is_watched: bool
    ) -> Self:
        """`terms` are each row's `answer_terms`."""
        some = np.random.default_rng(0).permutation(len(x))
        x, terms = x[some[:20_000]][:, plan.bands_read].astype(np.float64), terms[some[:20_000]]
        by_answer = np.linalg.pinv(terms.T @ terms) @ terms.T @ x
        x = x[:_MOST_ROWS]
        axes = Axes.of(x, np.ones(len(x)))
        scaled = axes.directions.T * np.sqrt(axes.squares / len(x))[:, None]
        if not len(scaled):
            return cls()
        watch = _watch(plan, x, axes, scaled, is_classifier) if is_watched else None
        return cls(Spread(scaled[:_MOST_AXES], by_answer, terms.mean(axis=0)), watch)

    def unfamiliar(self, x: Floats) -> Mask:
        if self.watch is None:
            return np.zeros(len(x), bool)
        return np.asarray((np.abs(self.watch.transform(x)) > 1).any(axis=1))

    def reach(self, level: float) -> float:
        """Half the width of a prediction interval."""
        if self.error_limits is None:
            raise ValueError(
                "This model has no prediction intervals. Those of numbers do, unless they are "
                "networks, are from before 0.4.0, or were moved without standards or answers."
            )
        if not LEVELS[0] <= level <= LEVELS[-1]:
            raise ValueError(f"level must be from {LEVELS[0]} to {LEVELS[-1]}, not {level}.")
        return float(
            np.interp(normal_reach(level), list(map(normal_reach, LEVELS)), self.error_limits)
        )
