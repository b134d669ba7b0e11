"""Attention blocks. Each keeps its input's shape, and serves spectra and images alike."""

from math import log2, sqrt
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from phytospec.engine.jax_ops import EXACT
from phytospec.nn.catalogue import Shape
from phytospec.nn.layers import BatchNorm, Convolution, Dense, Function, as_sequence


def _gate_channels(x: jax.Array, logits: jax.Array) -> jax.Array:
    return (as_sequence(x) * nnx.sigmoid(logits)[:, None]).reshape(x.shape)


class _Bottleneck(nnx.Module):
    def __init__(self, channels: int, reduction: int, activation: Function) -> None:
        hidden = max(4, channels // reduction)
        self.squeeze, self.expand = Dense(channels, hidden), Dense(hidden, channels)
        self.activation = activation

    def logits(self, summary: jax.Array) -> jax.Array:
        return self.expand(self.activation(self.squeeze(summary)))


class SqueezeExcitation(_Bottleneck):
    """SE: two dense layers turn the channels' means into their gates."""

    def __init__(self, shape: Shape, reduction: int = 16, activation: Function = nnx.relu) -> None:
        super().__init__(shape[-1], reduction, activation)
        self.shape = shape

    def __call__(self, x: jax.Array) -> jax.Array:
        return _gate_channels(x, self.logits(as_sequence(x).mean(axis=1)))


class EfficientChannelAttention(nnx.Module):
    """ECA: a convolution across the channels' means, of odd width near (log2(channels) + 1) / 2."""

    def __init__(self, shape: Shape) -> None:
        width = int((log2(shape[-1]) + 1) / 2) | 1
        self.convolution = Convolution((shape[-1], 1), 1, width, bias=False)
        self.shape = shape

    def __call__(self, x: jax.Array) -> jax.Array:
        return _gate_channels(x, self.convolution(as_sequence(x).mean(axis=1)[..., None])[..., 0])


class NonLocal(nnx.Module):
    """Each position adds a mix of all, weighted by a softmax of embedded dot products.

    The last norm starts at zero, so the block starts as the identity.
    """

    def __init__(self, shape: Shape) -> None:
        channels, inner = shape[-1], max(1, shape[-1] // 2)
        self.query, self.key, self.value = (Dense(channels, inner) for _ in range(3))
        self.output, self.norm = Dense(inner, channels, bias=False), BatchNorm(channels, 0)
        self.shape = shape

    def __call__(self, x: jax.Array) -> jax.Array:
        query, key, value = (part(as_sequence(x)) for part in (self.query, self.key, self.value))
        likeness = jnp.einsum("nic,njc->nij", query, key, precision=EXACT) / sqrt(key.shape[-1])
        mixed = jnp.einsum("nij,njc->nic", nnx.softmax(likeness), value, precision=EXACT)
        return x + self.norm(self.output(mixed)).reshape(x.shape)


class BlockAttention(_Bottleneck):
    """CBAM: gates for the channels, then for the positions, each from a mean and a maximum."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape[-1], 16, nnx.relu)
        self.spatial = Convolution((*shape[:-1], 2), 1, 7, bias=False)
        self.shape = shape

    def __call__(self, x: jax.Array) -> jax.Array:
        values = as_sequence(x)
        x = _gate_channels(x, self.logits(values.mean(axis=1)) + self.logits(values.max(axis=1)))
        return x * nnx.sigmoid(self.spatial(jnp.stack([x.mean(axis=-1), x.max(axis=-1)], axis=-1)))


_KINDS = {
    "se": SqueezeExcitation,
    "eca": EfficientChannelAttention,
    "non-local": NonLocal,
    "cbam": BlockAttention,
}


def attention_block(name: str, shape: Shape) -> Any:
    """The block called `name`, or None for "none"."""
    if name != "none" and name not in _KINDS:
        raise ValueError(f"attention must be none, {', '.join(_KINDS)}, not {name!r}.")
    return None if name == "none" else _KINDS[name](shape)
