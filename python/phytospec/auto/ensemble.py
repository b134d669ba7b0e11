"""Search, blend and refit: from training data to stages."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Indices
from phytospec.auto.blending import blend_weights
from phytospec.auto.drift import bearable, drifted
from phytospec.auto.members import Pretreated, Rows
from phytospec.auto.pretreatments import binning
from phytospec.auto.pruning import Pruned, pruned, with_fewer_centres
from phytospec.auto.search import Search
from phytospec.engine.learners import Activation, GaussianKernel
from phytospec.engine.merge import merge
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Stage, Sum
from phytospec.kernels.folds import deal_folds, evenly_by_class
from phytospec.threads import map_on_threads

_MOST_SEARCHED = 1500
_SEARCH_CENTRES, _FINAL_CENTRES = 400, 1000
_MOST_MATCHED = 3000  # Rows on which a kernel with fewer centres must answer as before.
_MOST_FOLDS = 20
_DRIFT_OF_FEW, _DRIFT_OF_MANY = 0.25, 0.5  # Few rows cannot learn to bear much, and stay accurate.


class Ensemble(NamedTuple):
    stages: list[Stage]  # They end in the blend of the targets.
    members: list[tuple[str, float]]  # In words, each with its weight; the heaviest first.
    fits: int
    rows: Indices  # Those that were searched,
    held_out: Floats  # and their answers from blends that did not see them.


def _weights(strata: Array) -> Floats:
    """Each class counts equally."""
    weights = np.ones(len(strata)) if strata.dtype.kind == "f" else 1 / np.bincount(strata)[strata]
    return weights / weights.mean()


def _inner_folds(strata: Array, groups: Array | None) -> list[Indices] | None:
    """None, to hold out single rows, if there are no groups that could be learnt from."""
    if groups is None or len(np.unique(groups)) in (1, len(groups)):
        return None
    folds = deal_folds(strata, groups, _MOST_FOLDS)
    if strata.dtype.kind == "f":
        return folds
    # A class that lies in one fold could never be answered rightly, and would count as noise.
    spans = np.bincount(np.concatenate([np.unique(strata[fold]) for fold in folds]))
    return folds if (spans > 1).sum() >= 2 else None


def _clipped(outputs: int, limits: tuple[float, float], share: float) -> list[Stage]:
    (low, high), minus = limits, -np.ones(outputs)
    relu = Activation(outputs, "relu")
    last = Affine.diagonal(-share * minus, share * low)
    return [Affine.diagonal(minus, high), relu, Affine.diagonal(minus, high - low), relu, last]


def _summed(inputs: int, chains: list[list[Stage]]) -> Stage:
    """SNV or absorbance is worked out once for all the members that start with it."""
    branches, alike = [], defaultdict(list)
    for chain in chains:
        if isinstance(chain[0], Affine):
            branches.append(merge(chain))
        else:
            alike[type(chain[0])].append(chain)
    branches += [
        [some[0][0], Sum(inputs, [merge(chain[1:]) for chain in some])] for some in alike.values()
    ]
    return Sum(inputs, branches)


class Drifted(NamedTuple):
    x: Array  # Half of these have drifted.
    rows: Indices  # The row that each comes from.
    groups: ArrayLike | None
    searchable: int  # The search takes its rows from this many of the first.


def with_drift(
    x: Array, strata: Array, groups: ArrayLike | None, rng: np.random.Generator
) -> Drifted:
    """Many rows drift in place. Fewer are all kept, beside a drifted copy."""
    count, rows = len(x), np.arange(len(x))
    is_changed = rng.random((count, 1)) < 0.5
    if count > _MOST_SEARCHED:
        strength = _DRIFT_OF_MANY if strata.dtype.kind == "f" else bearable(x, strata, rng)
        return Drifted(np.where(is_changed, drifted(x, rng, strength), x), rows, groups, count)
    if groups is None or _inner_folds(strata, np.asarray(groups)) is None:
        groups = rows  # A row must not be held out beside its own copy.
    copies = drifted(x, rng, _DRIFT_OF_FEW)
    both = np.vstack([np.where(is_changed, copies, x), np.where(is_changed, x, copies)])
    # Twice the rows take four times as long to search, which pays only where they are scarce.
    searchable = 2 * count if 2 * count <= _SEARCH_CENTRES else count
    return Drifted(both, np.tile(rows, 2), np.tile(groups, 2), searchable)


def fit_ensemble(
    x: Array,
    targets: Floats,
    strata: Array,
    groups: ArrayLike | None,
    budget: int,
    rng: np.random.Generator,
    searchable: int,
) -> Ensemble:
    """`strata` are the classes' numbers, or else the target as floats."""
    first = binning(x.shape[1])
    everything = Rows(
        Plan(x.shape[1], first).transform(x) if first else x, targets, _weights(strata)
    )
    searched = evenly_by_class(strata[:searchable], _MOST_SEARCHED, rng)
    own, low, high = strata[searched], float(targets.min()), float(targets.max())
    rows = Rows(everything.x[searched].astype(np.float64), targets[searched], _weights(own))
    reach = (high - low) / 2 if strata.dtype.kind == "f" else 0
    folds = _inner_folds(own, None if groups is None else np.asarray(groups)[searched])
    centres = evenly_by_class(own, _SEARCH_CENTRES, rng)
    search = Search(rows, folds, centres, (low - reach, high + reach))
    fits = search.run(budget)
    if not fits:  # The spectra are all the same.
        mean = np.average(targets, axis=0, weights=everything.weights)
        constant = Affine.dense(np.zeros((len(mean), x.shape[1])), mean)
        return Ensemble([constant], [], 0, searched, np.tile(mean, (len(searched), 1)))

    answers = np.array([fit.answers for fit in fits])
    errors, held_out = answers - rows.targets, np.empty_like(rows.targets)
    bands, centres = rows.x.shape[1], evenly_by_class(strata, _FINAL_CENTRES, rng)

    def blend_of(which: Indices) -> Pruned:
        return pruned(
            blend_weights(errors[:, which], rows.weights[which]), fits, bands, len(centres)
        )

    for fold in folds or deal_folds(own, None, 10):
        shares = blend_of(np.delete(np.arange(len(own)), fold)).shares
        held_out[fold] = np.tensordot(shares, answers[:, fold], 1)
    shares, most_centres = blend_of(np.arange(len(own)))
    chosen = [at for at in np.argsort(-shares, kind="stable").tolist() if shares[at]]

    some = evenly_by_class(strata, _MOST_MATCHED, rng)

    def refit(at: int) -> list[Stage]:
        pretreatment, kernel = fits[at].candidate
        stages = Pretreated.of(pretreatment, rows).fit(
            kernel, fits[at].penalty, everything, centres
        )
        if isinstance(stages[-1], GaussianKernel):
            seen = Plan(bands, stages[:-1]).transform(everything.x[some].astype(np.float64))
            stages[-1] = with_fewer_centres(stages[-1], most_centres, seen)
        return stages + _clipped(targets.shape[1], search.limits, shares[at])

    chains = list(map_on_threads(refit, chosen, "Refitting"))
    members = [(fits[at].candidate.describe(bands), float(shares[at])) for at in chosen]
    return Ensemble([*first, _summed(bands, chains)], members, len(fits), searched, held_out)
