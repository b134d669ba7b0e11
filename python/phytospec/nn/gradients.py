"""Operations with gradients of our own, which are several times as fast as JAX's on a CPU."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from phytospec.nn.foreign import CHANNEL_BLOCK, call_core, has_core

NORM_EPSILON = 1e-5


def normalise_by_xla(rows: jax.Array, scale: jax.Array, bias: jax.Array, relu: bool) -> Any:
    mean = rows.mean(axis=0)
    variance = jnp.square(rows - mean).mean(axis=0)
    result = (rows - mean) * (scale * jax.lax.rsqrt(variance + NORM_EPSILON)) + bias
    statistics = jax.lax.stop_gradient(jnp.stack([mean, variance]))
    return jax.nn.relu(result) if relu else result, statistics


def _call_norm(name: str, rows: jax.Array, *others: jax.Array, relu: bool) -> Any:
    shapes = [rows.shape, (2, rows.shape[1])]
    return call_core(name, shapes, rows, *others, epsilon=np.float32(NORM_EPSILON), relu=relu)


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def _normalise_by_core(rows: jax.Array, scale: jax.Array, bias: jax.Array, relu: bool) -> Any:
    return tuple(_call_norm("normalise", rows, scale, bias, relu=relu))


def _normalise_forth(rows: jax.Array, scale: jax.Array, bias: jax.Array, relu: bool) -> Any:
    found = _normalise_by_core(rows, scale, bias, relu)
    return found, (rows, scale, bias, found[1])


def _normalise_back(relu: bool, saved: Any, gradients: Any) -> Any:
    by_rows, (by_bias, by_scale) = _call_norm("normalise_back", *saved, gradients[0], relu=relu)
    return by_rows, by_scale, by_bias


_normalise_by_core.defvjp(_normalise_forth, _normalise_back)


def normalise(rows: jax.Array, scale: jax.Array, bias: jax.Array, relu: bool) -> Any:
    """Batch norm of (rows, channels); and the means and variances, which pass no gradient."""
    by_core = has_core() and rows.shape[1] % CHANNEL_BLOCK == 0
    return (_normalise_by_core if by_core else normalise_by_xla)(rows, scale, bias, relu)


def _largest_forth(pools: jax.Array, size: int) -> Any:
    parts = [pools[:, at] for at in range(size)]
    top, place = parts[0], jnp.zeros(parts[0].shape, np.float32)
    for at, part in enumerate(parts[1:], 1):
        top, place = jnp.where(part > top, part, top), jnp.where(part > top, at, place)
    return top, place


def _largest_back(size: int, place: jax.Array, gradient: jax.Array) -> Any:
    is_top = place[:, None] == np.arange(size, dtype=np.float32)[:, None]
    return (jnp.where(is_top, gradient[:, None], 0),)


@partial(jax.custom_vjp, nondiff_argnums=(1,))
def largest(pools: jax.Array, size: int) -> Any:
    """Along the middle of (pools, size, values). The first largest gets the gradient."""
    return _largest_forth(pools, size)[0]


largest.defvjp(_largest_forth, _largest_back)
