"""A small model that answers nearly as the whole blend does, in about a tenth of its time.

It keeps the linear members, and the first axes of the heaviest kernels. Least squares then fits
those to the blend's own answers, on mixtures of the training spectra, with few centres.
"""

from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.auto.members import Rows, likeness
from phytospec.auto.ridge import Axes
from phytospec.engine.learners import Activation, GaussianKernel
from phytospec.engine.merge import merge
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, NormalVariate, Stage, Sum

# Costs are multiply-adds for each pixel of a map.
_COST_PER_BAND, _COST_BESIDES = 170, 10_000
_SHARE_FOR_AXES = 0.55
_COST_OF_CENTRE, _COST_OF_LATE_SNV = 16, 15  # Besides the axes; and for each band.
_MOST_KERNELS, _MOST_AXES, _MOST_LINEAR_AXES = 6, 24, 100
_MIXTURES, _CANDIDATES = 3000, 150  # The latter are centres, for each kernel.
_STEP = 0.2  # Of the difference between two spectra, to reach a little beyond the known ones.
_LINEAR_PENALTY, _KERNEL_PENALTY = 1e-5, 1e-7


class Member(NamedTuple):
    share: float
    stages: list[Stage]


class _Part(NamedTuple):
    """Some features of the small model: linear ones, or likenesses to `centres`."""

    stages: list[Stage]  # They end in a dense `Affine`.
    values: Floats  # What those make of the mixtures.
    centres: Floats | None = None
    gamma: float = 0

    def features(self) -> Floats:
        if self.centres is None:
            return self.values
        return likeness(self.values, self.centres, self.gamma)

    def chain(self, slopes: Floats, bias: Floats) -> list[Stage]:
        if self.centres is None:
            return [*self.stages, Affine.dense(slopes.T, bias)]
        used, axes = slopes.any(axis=1), self.values.shape[1]
        kernel = GaussianKernel(axes, slopes[used], self.centres[used], self.gamma, bias)
        return [*self.stages, kernel] if used.any() else []


def _mixtures(rows: Rows, rng: np.random.Generator) -> Floats:
    x, chances = rows.x, rows.weights / rows.weights.sum()
    own, other, third = x[rng.choice(len(x), (3, _MIXTURES), p=chances)].astype(np.float64)
    towards, along = rng.random((2, _MIXTURES, 1))
    change = towards**2 / 2 * (other - own) + along * rng.normal(0, _STEP, along.shape) * (
        third - other
    )
    if (x > 0).mean() > 0.98:  # Light stays positive.
        change = np.maximum(change, -np.abs(own) / 2)
    return np.asarray(own + change)


def _run(stages: list[Stage], x: Floats) -> Floats:
    return Plan(x.shape[1], stages).transform(x)


def _linear_parts(members: list[Member], x: Floats) -> list[_Part]:
    """The leading axes of the spectra as given, and after each correction that is used."""
    starts = {type(each.stages[0]): each.stages[:1] for each in members} | {Affine: []}
    parts = []
    for stages in starts.values():
        values = _run(stages, x)
        some = values[::3]
        scale = 1 / (some.std(axis=0) + 1e-6 * some.std() + 1e-30)
        axes = Axes.of(some * scale, np.full(len(some), 1 / len(some)))
        matrix = axes.directions[:, :_MOST_LINEAR_AXES].T * scale / np.sqrt(axes.squares.sum())
        if len(matrix):
            parts.append(_Part([*stages, Affine.dense(matrix)], values @ matrix.T))
    return parts


def _kernel_parts(
    members: list[Member], x: Floats, budget: float, rng: np.random.Generator
) -> tuple[list[_Part], float]:
    """The heaviest kernels that fit their share of the budget, and what they leave of it."""
    parts: list[_Part] = []
    spent = 0
    for *before, axes, kernel in (each.stages for each in members if _is_kernel(each)):
        assert isinstance(axes, Affine)
        assert isinstance(kernel, GaussianKernel)
        count = min(_MOST_AXES, axes.outputs)
        has_own_snv = any(isinstance(stage, NormalVariate) for stage in before[1:])
        cost = axes.inputs * (count + _COST_OF_LATE_SNV * has_own_snv)
        if spent + cost <= _SHARE_FOR_AXES * budget and len(parts) < _MOST_KERNELS:
            spent += cost
            stages = [*before, Affine.dense(axes.matrix()[:count], axes.bias[:count])]
            values = _run(stages, x)
            parts.append(
                _Part(stages, values, rng.choice(values, _CANDIDATES, False), kernel.gamma)
            )
    return parts, budget - spent


def _is_kernel(member: Member) -> bool:
    return isinstance(member.stages[-1], GaussianKernel)


def _most_useful(gram: Floats, crossed: Floats, costs: Indices, budget: float) -> Indices:
    """Forward selection, by a pivoted Cholesky factorisation: most explained for the least cost."""
    left, crossed = gram.diagonal().copy(), crossed.copy()
    factor, chosen = np.empty_like(gram), list[int]()
    while len(chosen) < len(gram):
        gains = (crossed**2).sum(axis=1) / np.maximum(left, _KERNEL_PENALTY) / costs
        gains[chosen] = -1
        best = int(gains.argmax())
        if (budget := budget - costs[best]) < 0:
            break
        done, root = factor[: len(chosen)], np.sqrt(max(left[best], _KERNEL_PENALTY))
        factor[len(chosen)] = row = (gram[best] - done[:, best] @ done) / root
        crossed -= np.outer(row, crossed[best] / root)
        left -= row**2
        chosen.append(best)
    return np.sort(np.array(chosen, np.intp))


def _fitted(parts: list[_Part], wanted: Floats, budget: float) -> list[list[Stage]]:
    """The linear parts come first."""
    blocks = [part.features() for part in parts]
    design, sizes = np.hstack(blocks), [block.shape[1] for block in blocks]
    means = design.mean(axis=0)
    design -= means
    gram, crossed = design.T @ design / len(design), design.T @ wanted / len(design)
    is_linear = np.repeat([part.centres is None for part in parts], sizes)
    gram[np.diag_indices(len(gram))] += np.where(is_linear, _LINEAR_PENALTY, _KERNEL_PENALTY)
    n = int(is_linear.sum())
    costs = np.repeat([part.values.shape[1] for part in parts], sizes)[n:]
    through = np.linalg.solve(gram[:n, :n], gram[:n, n:])
    chosen = _most_useful(
        gram[n:, n:] - gram[n:, :n] @ through,
        crossed[n:] - through.T @ crossed[:n],
        costs + _COST_OF_CENTRE + wanted.shape[1],
        budget,
    )
    kept, slopes = np.concatenate([np.arange(n), n + chosen]), np.zeros_like(crossed)
    slopes[kept] = np.linalg.solve(gram[np.ix_(kept, kept)], crossed[kept])
    bias = wanted.mean(axis=0) - means @ slopes
    each = zip(parts, np.split(slopes, np.cumsum(sizes)[:-1]), strict=True)
    return [part.chain(own, bias * (part is parts[0])) for part, own in each]


def _summed(inputs: int, chains: list[list[Stage]]) -> Stage:
    """Chains that start alike share that stage, and the linear ones among them become one."""
    by_start: dict[type, list[list[Stage]]] = {}
    for chain in filter(None, chains):
        by_start.setdefault(type(chain[0]), []).append(chain)
    branches = []
    for kind, some in by_start.items():
        shared = [] if kind is Affine else some[0][:1]
        rests = [chain[len(shared) :] for chain in some]
        others = [merge(rest) for rest in rests if not _is_linear(rest)]
        if linear := [rest for rest in rests if _is_linear(rest)]:
            answers = sum(_run(rest, np.eye(inputs + 1, inputs)) for rest in linear)
            assert isinstance(answers, np.ndarray)
            others.append([Affine.dense((answers[:-1] - answers[-1]).T, answers[-1])])
        branches += [[*shared, Sum(inputs, others)]] if shared else others
    return Sum(inputs, branches)


def _is_linear(stages: list[Stage]) -> bool:
    return all(isinstance(stage, Affine) for stage in stages)


def _clipped(outputs: int, low: float, high: float) -> list[Stage]:
    minus, relu = -np.ones(outputs), Activation(outputs, "relu")
    last = Affine.diagonal(-minus, low)
    return [Affine.diagonal(minus, high), relu, Affine.diagonal(minus, high - low), relu, last]


def distilled(
    members: list[Member], rows: Rows, limits: tuple[float, float], rng: np.random.Generator
) -> list[Stage]:
    """`members` go from the heaviest down. The blend clips each one's answer to `limits`."""
    x, outputs = _mixtures(rows, rng), rows.targets.shape[1]
    wanted, chains, quick = np.zeros((len(x), outputs)), [], x.astype(np.float32)
    for member in members:
        answers = _run(member.stages, quick if _is_kernel(member) else x)
        wanted += member.share * answers.clip(*limits)
        if _is_linear(member.stages[1:]):
            chains.append([*member.stages, Affine.diagonal(np.full(outputs, member.share))])
            wanted -= member.share * answers
    kernels, budget = _kernel_parts(members, x, _COST_PER_BAND * x.shape[1] + _COST_BESIDES, rng)
    chains += _fitted([*_linear_parts(members, x), *kernels], wanted, budget)
    return [_summed(x.shape[1], chains), *_clipped(outputs, *limits)]
