"""Each stage as a `jax.numpy` function of (rows, inputs), with its arrays apart.

The arrays are arguments of the compiled program, so models of the same shape share one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from phytospec.engine import learners, stages

Rows = jax.Array
EXACT = jax.lax.Precision.HIGHEST  # TF32, a GPU's default, would change a map.


class JaxOp(NamedTuple):
    """`function(x, *arrays, *settings)`"""

    function: Callable[..., Rows]
    arrays: tuple[Any, ...] = ()
    settings: tuple[Any, ...] = ()
    width: int = 0  # Of what it makes along the way, if that is more than its outputs.


def _dot(x: Rows, matrix: Any) -> Rows:
    return jnp.dot(x, matrix, precision=EXACT)


def poison(x: Rows) -> Rows:
    """0 for a row that is all finite, and NaN for any other."""
    return jnp.where(jnp.isfinite(x).all(axis=1, keepdims=True), 0, jnp.nan).astype(x.dtype)


def _inverse_or_zero(x: Rows) -> Rows:
    return jnp.where(x != 0, 1 / x, 0)


def _centred(x: Rows) -> Rows:
    """One band's level goes first, or rounding would swamp a nearly flat spectrum."""
    x = x - x[:, x.shape[1] // 2, None]
    return x - x.mean(axis=1, keepdims=True)


def _dense(x: Rows, weights: Rows, bias: Rows, start: int, gain: float | None) -> Rows:
    x = x[:, start : start + weights.shape[1]]
    level = 0 if gain is None else x[:, x.shape[1] // 2, None]
    return _dot(x - level, weights.T) + level * (gain or 0) + bias


def _banded(x: Rows, columns: Rows, weights: Rows, bias: Rows, gain: float | None) -> Rows:
    windows = x.T[columns]  # With pixels last, each tap is one contiguous row.
    level = 0 if gain is None else windows[:, columns.shape[1] // 2]
    shifted = windows if gain is None else windows - level[:, None]  # type: ignore[index]
    return ((shifted * weights[..., None]).sum(axis=1) + level * (gain or 0)).T + bias


def _affine(stage: stages.Affine) -> JaxOp:
    if np.ptp(stage.starts) == 0:
        return JaxOp(_dense, (stage.weights, stage.bias), (int(stage.starts[0]), stage.flat_gain))
    arrays = stage.columns, stage.weights, stage.bias
    return JaxOp(_banded, arrays, (stage.flat_gain,), stage.weights.size // 4)


def _snv(x: Rows, freedom: int) -> Rows:
    x = _centred(x)
    x = x * _inverse_or_zero(jnp.abs(x).sum(axis=1, keepdims=True))  # Keeps the squares in range.
    return x * _inverse_or_zero(jnp.sqrt((x * x).sum(axis=1, keepdims=True) / freedom))


def _msc(x: Rows, slope_weights: Rows, level: Rows) -> Rows:
    x = _centred(x)
    return x * _inverse_or_zero((x * slope_weights).sum(axis=1, keepdims=True)) + level


def _quotient(x: Rows, bias: Rows) -> Rows:
    return x[:, :-1] * _inverse_or_zero(x[:, -1:]) + bias


def _detrend(x: Rows, curves: Rows) -> Rows:
    x = _centred(x)
    return x - _dot(_dot(x, curves.T), curves)


def _if_finite(x: Rows, values: Rows) -> Rows:
    return jnp.where(jnp.isfinite(x), values, jnp.nan)


def _absorbance(x: Rows, floor: float) -> Rows:
    return _if_finite(x, -jnp.log10(jnp.maximum(x, floor)))


def _activation(x: Rows, name: str) -> Rows:
    return _if_finite(x, {"relu": jax.nn.relu, "tanh": jnp.tanh}.get(name, jax.nn.sigmoid)(x))


def _squared_distances(x: Rows, points: Rows) -> Rows:
    centre = points.mean(axis=0)
    x, points = x - centre, points - centre
    sizes = (x * x).sum(axis=1, keepdims=True) + (points * points).sum(axis=1)
    return jnp.maximum(sizes - 2 * _dot(x, points.T), 0)


def _gaussian(x: Rows, points: Rows, values: Rows, bias: Rows, gamma: Rows, level: Rows) -> Rows:
    likeness = jnp.exp(-gamma * _squared_distances(x, points)) - level
    return _dot(likeness, values) + bias + poison(x)


def _gaussian_kernel(stage: learners.GaussianKernel) -> JaxOp:
    level, bias = stage.centred()
    arrays = stage.points, stage.values, bias, np.float64(stage.gamma), np.float64(level)
    return JaxOp(_gaussian, arrays, width=len(stage.points))


def _neighbours(x: Rows, points: Rows, values: Rows, count: int, by_distance: bool) -> Rows:
    nearest = jax.lax.top_k(-_squared_distances(x, points), count)[1]
    squares = jnp.square(x[:, None] - points[nearest]).sum(axis=2, keepdims=True)
    weights = (
        jax.lax.rsqrt(squares + np.finfo(x.dtype).tiny) if by_distance else jnp.ones_like(squares)
    )
    return (weights * values[nearest]).sum(axis=1) / weights.sum(axis=1) + poison(x)


def _walk(x: Rows, roots: Rows, limits: Rows, features: Rows, children: Rows, values: Rows) -> Rows:
    def descend(state: tuple[Rows, Rows]) -> tuple[Rows, Rows]:
        places, _ = state
        seen = jnp.take_along_axis(x.astype(jnp.float32), features[places], axis=1)
        after = children[places, (seen > limits[places]).astype(jnp.int32)]
        return after, (after != places).any()

    start = jnp.broadcast_to(roots, (len(x), len(roots))), jnp.array(True)
    leaves, _ = jax.lax.while_loop(lambda state: state[1], descend, start)
    return values[limits[leaves].astype(jnp.int32)].mean(axis=1) + poison(x)


def _forest(stage: learners.Forest) -> JaxOp:
    ends = stage.bounds[::2]
    children = stage.children + np.repeat(ends[:-1], np.diff(ends))[:, None]
    arrays = ends[1:] - 1, stage.thresholds, stage.features, children, stage.values
    return JaxOp(_walk, arrays, width=len(ends) * stage.outputs)


def _vote(margins: Rows, classes: int) -> Rows:
    first, second = (np.eye(classes, dtype=margins.dtype)[i] for i in np.triu_indices(classes, 1))
    wins = (margins > 0).astype(margins.dtype)
    winner = (_dot(wins, first) + _dot(1 - wins, second)).argmax(axis=1, keepdims=True)
    scores = _dot(jax.nn.log_sigmoid(margins), first) + _dot(jax.nn.log_sigmoid(-margins), second)
    ahead = scores.max(axis=1, keepdims=True) + 1e-3
    return jnp.where(jnp.arange(classes) == winner, ahead, scores) + poison(margins)


def angular_field(x: Rows, is_difference: bool) -> Rows:
    shifted = x - x.min(axis=1, keepdims=True)
    above = shifted.max(axis=1, keepdims=True) - shifted
    unit = _inverse_or_zero(shifted.max(axis=1, keepdims=True))
    cosine, sine = 2 * shifted * unit - 1, 2 * jnp.sqrt(shifted * unit * (above * unit))
    if is_difference:
        fields = sine[:, :, None] * cosine[:, None] - cosine[:, :, None] * sine[:, None]
    else:
        fields = cosine[:, :, None] * cosine[:, None] - sine[:, :, None] * sine[:, None]
    return fields.reshape(len(x), -1) + poison(x)


def _branches(x: Rows, arrays: list[list[Any]], chains: tuple[tuple[Any, ...], ...]) -> Rows:
    return jnp.stack([chained(x, *chain) for chain in zip(chains, arrays, strict=True)]).sum(axis=0)


def chained(x: Rows, steps: tuple[Any, ...], arrays: list[Any]) -> Rows:
    """`steps` are each op's function and settings."""
    for (function, settings), own in zip(steps, arrays, strict=True):
        x = function(x, *own, *settings)
    return x


def _sum(stage: stages.Sum) -> JaxOp:
    ops = [[jax_op(inner) for inner in branch] for branch in stage.branches]
    chains = tuple(tuple((op.function, op.settings) for op in chain) for chain in ops)
    width = max(stage.inputs, *(op.width for chain in ops for op in chain))
    return JaxOp(_branches, ([[op.arrays for op in chain] for chain in ops],), (chains,), width)


_OPS: dict[type, Callable[[Any], JaxOp]] = {
    stages.Affine: _affine,
    stages.NormalVariate: lambda s: JaxOp(_snv, (), (max(1, s.inputs - s.ddof),)),
    stages.ScatterCorrection: lambda s: JaxOp(_msc, (s.slope_weights, s.reference.mean())),
    stages.Quotient: lambda s: JaxOp(_quotient, (s.bias,)),
    stages.Detrending: lambda s: JaxOp(_detrend, (s.curves,)),
    stages.Absorbance: lambda s: JaxOp(_absorbance, (), (s.floor,)),
    stages.Softmax: lambda s: JaxOp(jax.nn.softmax),
    stages.Sum: _sum,
    learners.Activation: lambda s: JaxOp(_activation, (), (s.function,)),
    learners.Power: lambda s: JaxOp(jax.lax.integer_pow, (), (s.degree,)),
    learners.GaussianKernel: _gaussian_kernel,
    learners.Neighbours: lambda s: JaxOp(
        _neighbours, (s.points, s.values), (s.count, s.by_distance), len(s.points)
    ),
    learners.Forest: _forest,
    learners.Vote: lambda s: JaxOp(_vote, (), (s.outputs,)),
}


def has_jax_op(stage: stages.Stage) -> bool:
    if isinstance(stage, stages.Sum):
        return all(has_jax_op(inner) for branch in stage.branches for inner in branch)
    return type(stage) in _OPS or hasattr(stage, "jax_op")


def jax_op(stage: Any) -> JaxOp:
    """A stage of another package brings its own."""
    return _OPS[type(stage)](stage) if type(stage) in _OPS else stage.jax_op()
