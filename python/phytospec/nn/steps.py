"""Gradient steps. One compiled program runs many, and does not depend on the data's length."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

from phytospec.engine.jax_ops import EXACT
from phytospec.nn.catalogue import Architecture
from phytospec.nn.layers import initialise
from phytospec.nn.networks import build
from phytospec.nn.pixel_loss import pixel_loss
from phytospec.nn.variables import Variables, restore, values_of

_FEWEST_ROWS = 144
_exact = partial(jnp.matmul, precision=EXACT)


class State(NamedTuple):
    parameters: Variables
    others: Variables  # Batch statistics and random streams.
    optimiser: Any


class Batches(NamedTuple):
    """Each is (steps, batch size, ...)."""

    rows: Any
    targets: Any
    weights: Any


def _orthogonal(updates: Variables) -> Variables:
    """Nearly, by four Newton-Schulz steps with Muon's coefficients (Jordan and others, 2024).

    The steps act on the small Gram matrices, and on all those of one size at once.
    """
    kernels, structure = jax.tree.flatten(updates)
    for width in sorted({each.shape[1] for each in kernels}):
        places = [at for at, each in enumerate(kernels) if each.shape[1] == width]
        grams = jnp.stack([_exact(kernels[at].T, kernels[at]) for at in places])
        squares, eye = (
            grams.trace(axis1=1, axis2=2)[:, None, None] + 1e-18,
            np.eye(width, dtype="f4"),
        )
        grams, whole = grams / squares, eye * jax.lax.rsqrt(squares)
        for _ in range(4):
            step = 3.4445 * eye - 4.775 * grams + 2.0315 * _exact(grams, grams)
            grams, whole = _exact(step, _exact(grams, step)), whole @ step
        for at, own in zip(places, whole, strict=True):
            kernels[at] @= own
    return jax.tree.unflatten(structure, kernels)


def _muon(rate: Any, decay: Any) -> Any:
    """Large kernels take orthogonal steps, and learn several times as fast. The rest have Adam."""

    def kinds(parameters: Variables) -> Any:
        return jax.tree.map(lambda each: each.ndim == 2 and len(each) >= _FEWEST_ROWS, parameters)

    orthogonal = optax.chain(
        optax.trace(0.9, nesterov=True),
        optax.stateless(lambda updates, _: _orthogonal(updates)),
        optax.add_decayed_weights(decay),
        optax.scale_by_learning_rate(rate),
    )
    others = optax.adam(0.3 * rate, b2=0.99)
    parts = optax.partition({True: orthogonal, False: others}, kinds)
    return optax.chain(optax.clip_by_global_norm(1), parts)


def _optimiser(name: str, rate: Any, decay: Any) -> Any:
    """Adam adds the decay to the gradient, as an L2 penalty. AdamW keeps it apart."""
    if name == "muon":
        return _muon(rate, decay)
    if name == "adamw":
        return optax.adamw(rate, weight_decay=decay)
    return optax.chain(optax.add_decayed_weights(decay), optax.adam(rate))


def first_state(architecture: Architecture, optimiser: str, rng: np.random.Generator) -> State:
    network = build(architecture)
    initialise(network, rng)
    parameters = values_of(network, nnx.Param)
    # Adam starts from zeros. NumPy makes them without compiling anything.
    shapes = jax.eval_shape(_optimiser(optimiser, 1.0, 0.0).init, parameters)
    moments = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
    return State(parameters, values_of(network, nnx.Not(nnx.Param)), moments)


@partial(jax.jit, static_argnames="loss")
def measure(loss: str, outputs: jax.Array, targets: jax.Array, weights: jax.Array) -> jax.Array:
    """The weighted mean loss, and the share of classes that are right."""
    if loss != "cross-entropy":
        error = ((outputs[:, 0] - targets) ** 2).mean()
        return jnp.stack([jnp.sqrt(error + 1e-12) if loss == "rmse" else error, 0])
    if outputs.shape[1] == 1:
        losses = optax.sigmoid_binary_cross_entropy(outputs[:, 0], targets)
        right = (outputs[:, 0] > 0) == targets
    else:
        losses = optax.softmax_cross_entropy_with_integer_labels(outputs, targets)
        right = outputs.argmax(axis=1) == targets
    return jnp.stack([(losses * weights).mean(), right.mean()])


@partial(jax.jit, static_argnames=("architecture", "optimiser", "loss"), donate_argnames="state")
def take_steps(
    architecture: Architecture,
    optimiser: str,
    loss: str,
    state: State,
    batches: Batches,
    count: int,
    rate: float,
    decay: float,
) -> tuple[State, jax.Array]:
    """Train on the first `count` batches. Return the state, and the sums of their `measure`.

    At a `rate` of 0, only batch norm's statistics change.
    """

    def batch_loss(parameters: Variables, others: Variables, index: jax.Array) -> Any:
        rows, targets, weights = (part[index] for part in batches)
        network = restore(architecture, parameters | others, training=True)
        if loss in ("outlines", "strokes"):
            spreading = weights if loss == "strokes" else None
            measured = pixel_loss(network(rows), rows, targets, spreading)
        else:
            measured = measure(loss, network(rows), targets, weights)
        return measured[0], (measured, values_of(network, nnx.Not(nnx.Param)))

    def step(index: jax.Array, carry: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
        (parameters, others, moments), sums = carry
        _, back, (measured, others) = jax.vjp(
            lambda each: batch_loss(each, others, index), parameters, has_aux=True
        )

        def learn(learnt: Any) -> Any:
            updates, moments = _optimiser(optimiser, rate, decay).update(*back(1.0), *learnt[::-1])
            return optax.apply_updates(learnt[0], updates), moments

        learnt = parameters, moments
        if any(name.endswith(".seen") for name in others):
            parameters, moments = jax.lax.cond(rate > 0, learn, lambda same: same, learnt)
        else:
            parameters, moments = learn(learnt)
        return State(parameters, others, moments), sums + measured

    return jax.lax.fori_loop(0, count, step, (state, jnp.zeros(2)))
