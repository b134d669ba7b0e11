"""Cutting a blend down to what a map has time for: fewer members, and fewer centres in each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.auto.members import likeness
from phytospec.auto.search import ScoredFit
from phytospec.engine.learners import GaussianKernel

# Costs are multiply-adds for each pixel. These make a map take about ten times a linear one's time.
_BUDGET_PER_BAND, _BUDGET_BESIDES = 100.0, 25_000
_SHARE_FOR_LINEAR = 0.25
_CENTRE, _OWN_SNV = 16, 15  # Besides a centre's axes; and for each band.
_FEWEST_CENTRES = 64
_PENALTY = 1e-12


class Pruned(NamedTuple):
    shares: Floats  # 0 for those that are left out.
    centres: int  # For each kernel.


def _cost(fit: ScoredFit, bands: int, centres: int) -> float:
    pretreatment, outputs = fit.candidate.pretreatment, fit.answers.shape[1]
    width = bands * (pretreatment.stop - pretreatment.start)
    own_snv = (bands if pretreatment.is_cut_last else width) * _OWN_SNV * pretreatment.has_own_snv
    if not fit.axes:
        return own_snv + bands * outputs
    return own_snv + width * fit.axes + centres * (fit.axes + _CENTRE + outputs)


def _within(costs: dict[int, float], budget: float) -> list[int]:
    """In order, those that still fit. The first is always kept."""
    kept: list[int] = []
    for at, cost in costs.items():
        if not kept or cost <= budget:
            kept.append(at)
            budget -= cost
    return kept


def pruned(shares: Floats, fits: list[ScoredFit], bands: int, centres: int) -> Pruned:
    """The heaviest members of each kind, linear or kernel, take over the weight of the others."""
    order = [at for at in np.argsort(-shares, kind="stable").tolist() if shares[at]]
    costs = {at: _cost(fits[at], bands, min(centres, _FEWEST_CENTRES)) for at in order}
    linear, kernels = (
        {at: costs[at] for at in order if bool(fits[at].axes) == is_kernel}
        for is_kernel in (False, True)
    )
    budget, result = _BUDGET_PER_BAND * bands + _BUDGET_BESIDES, np.zeros_like(shares)
    for kind, part in (linear, _SHARE_FOR_LINEAR if kernels else 1), (kernels, 1):
        if kept := _within(kind, part * budget):
            result[kept] = shares[kept] * shares[list(kind)].sum() / shares[kept].sum()
            budget -= sum(kind[at] for at in kept)
    each = sum(_cost(fits[at], bands, 1) - _cost(fits[at], bands, 0) for at in kept)
    return Pruned(result, _FEWEST_CENTRES + int(max(0, budget) / (each or 1)))


def _most_useful(gram: Floats, crossed: Floats, count: int) -> Indices:
    """Forward selection for least squares, by a pivoted Cholesky factorisation."""
    left, crossed = gram.diagonal().copy(), crossed.copy()
    factor, chosen = np.empty((count, len(gram))), list[int]()
    for step in range(count):
        gains = (crossed**2).sum(axis=1) / np.maximum(left, _PENALTY)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        root = np.sqrt(max(left[best], _PENALTY))
        factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / root
        crossed -= np.outer(factor[step], crossed[best] / root)
        left -= factor[step] ** 2
    return np.sort(np.array(chosen))


def with_fewer_centres(kernel: GaussianKernel, count: int, seen: Floats) -> GaussianKernel:
    """Nearly the same answers at the inputs `seen`, and around them."""
    points, gamma = kernel.points, kernel.gamma
    if len(points) <= count:
        return kernel
    rng = np.random.default_rng(0)
    steps = rng.uniform(-0.25, 0.5, (len(points), 1)) * (rng.permutation(points) - points)
    places = np.vstack([seen, points + steps])
    design = likeness(places, points, gamma)
    wanted, means = design @ kernel.values, design.mean(axis=0)
    design -= means
    gram, crossed = design.T @ design / len(places), design.T @ wanted / len(places)
    gram[np.diag_indices(len(gram))] += _PENALTY
    kept = _most_useful(gram, crossed, count)
    values = np.linalg.solve(gram[np.ix_(kept, kept)], crossed[kept])
    bias = kernel.bias + wanted.mean(axis=0) - means[kept] @ values
    return replace(kernel, values=values, points=points[kept], bias=bias)
