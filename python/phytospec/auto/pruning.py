"""Cutting a blend down to what a map has time for: fewer members, and fewer centres in each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.auto.blending import least_shares
from phytospec.auto.members import likeness
from phytospec.auto.search import ScoredFit
from phytospec.engine.learners import GaussianKernel

# Costs are multiply-adds for each pixel. These make a map take about ten times a linear one's time.
_BUDGET_PER_BAND, _BUDGET_BESIDES = 115.0, 28_000
_LEAST_COST = 2000  # In choosing, so that a member is not taken just for being cheap.
_SPREADING = 0.01
_CENTRE, _OWN_SNV = 16, 15  # Besides a centre's axes; and for each band.
_FEWEST_CENTRES, _SHARE_OF_CENTRES = 64, 0.2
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


def _alike(products: Floats, costs: Floats, budget: float) -> Floats:
    """Shares of a few members whose blend strays least. `products` are of how each one strays."""
    kept = [int(products.diagonal().argmin())]
    shares = np.eye(len(costs))[kept[0]]
    while True:
        along, whole = products @ shares, shares @ products @ shares
        # What the best step towards each other member would gain.
        apart = np.maximum(products.diagonal() - 2 * along + whole, 1e-300)
        gains = np.maximum(whole - along, 0) ** 2 / apart / (costs + _LEAST_COST)
        gains[costs > budget - costs[shares > 0].sum()] = gains[kept] = 0
        if not gains.any():
            return shares
        kept.append(int(gains.argmax()))
        shares[kept] = least_shares(products[np.ix_(kept, kept)])


def pruned(shares: Floats, fits: list[ScoredFit], bands: int, centres: int) -> Pruned:
    """The few members whose held-out answers, blended, are most like those of the whole blend."""
    members = np.flatnonzero(shares)
    answers = np.array([fits[at].answers.ravel() for at in members])
    strays = answers - shares[members] @ answers
    products = strays @ strays.T
    products = products / (products.diagonal().mean() or 1) + _SPREADING * np.eye(len(members))

    def costs(centres: int) -> Floats:
        return np.array([_cost(fits[at], bands, centres) for at in members])

    fewest = min(centres, max(_FEWEST_CENTRES, round(_SHARE_OF_CENTRES * centres)))
    budget, result = _BUDGET_PER_BAND * bands + _BUDGET_BESIDES, np.zeros_like(shares)
    result[members] = own = _alike(products, costs(fewest), budget)
    fixed, each = costs(0)[own > 0].sum(), (costs(1) - costs(0))[own > 0].sum()
    return Pruned(result, max(fewest, int((budget - fixed) / (each or 1))))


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
