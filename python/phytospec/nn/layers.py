"""Layers over (batch, positions..., channels), for spectra and images alike.

A layer is built for one sample's `shape`, and its own `shape` is that of its output. Weights are
zeros until `initialise` draws them, so building a network compiles nothing.
"""

from collections.abc import Callable
from functools import reduce
from math import prod, sqrt
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from phytospec.engine.jax_ops import EXACT
from phytospec.nn.catalogue import Shape
from phytospec.nn.context import NO_IMAGES
from phytospec.nn.foreign import CHANNEL_BLOCK, has_core
from phytospec.nn.gradients import NORM_EPSILON, largest, normalise
from phytospec.nn.image_layer import Settings, convolve

type Function = Callable[[jax.Array], jax.Array]

_LEAST_REUSE = 2


class Kernel(nnx.Param[Any]):
    """Weights that start uniform within their `bound`."""


class Seed(nnx.Variable[Any]):
    """The state of a random stream."""


class Count(nnx.Variable[Any]):
    """How many batches a running mean has seen."""


def glorot(shape: Shape, fan_in: int, fan_out: int) -> Kernel:
    return Kernel(np.zeros(shape, np.float32), bound=sqrt(6 / (fan_in + fan_out)))


def filled(size: int, value: float) -> Any:
    return np.full(size, value, np.float32)


def initialise(network: nnx.Module, rng: np.random.Generator) -> None:
    for _, variable in nnx.iter_graph(network):
        if isinstance(variable, Kernel):
            unit = rng.random(variable.shape, np.float32)
            variable.set_value((2 * unit - 1) * np.float32(variable.bound))
        elif isinstance(variable, Seed):
            variable.set_value(rng.integers(1 << 32, dtype=np.uint32))


class Dense(nnx.Module):
    """A matrix product over the last axis."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = True) -> None:
        self.kernel = glorot((inputs, outputs), inputs, outputs)
        self.bias = nnx.Param(filled(outputs, 0)) if bias else None

    def __call__(self, x: jax.Array) -> jax.Array:
        y = jnp.dot(x.reshape(-1, x.shape[-1]), self.kernel.get_value(), precision=EXACT)
        y = y if self.bias is None else y + self.bias.get_value()
        return y.reshape(*x.shape[:-1], -1)


def _positions(shape: Shape, width: int, stride: int, padded: bool) -> Shape:
    return tuple((size - (1 if padded else width)) // stride + 1 for size in shape[:-1])


def windows(
    x: jax.Array, axis: int, width: int, stride: int, padded: bool, outside: float = 0
) -> list[jax.Array]:
    """For each tap of a window that slides along `axis`, the values that it meets."""
    if padded and width > 1:
        margins = [
            ((width - 1) // 2, width // 2, 0) if i == axis else (0, 0, 0) for i in range(x.ndim)
        ]
        x = jax.lax.pad(x, jnp.float32(outside), margins)
    span = (x.shape[axis] - width) // stride * stride + 1
    return [jax.lax.slice_in_dim(x, tap, tap + span, stride, axis) for tap in range(width)]


class Convolution(Dense):
    """The kernel is (taps * in_channels, filters), with the channels of one tap together."""

    def __init__(
        self,
        shape: Shape,
        filters: int,
        width: int,
        stride: int = 1,
        *,
        padded: bool = True,
        bias: bool = True,
    ) -> None:
        super().__init__(width ** len(shape[:-1]) * shape[-1], filters, bias=bias)
        self.width, self.stride, self.padded = width, stride, padded
        self.shape = (*_positions(shape, width, stride, padded), filters)

    def __call__(self, x: jax.Array) -> jax.Array:
        if self._suits_images(x):
            return self._as_images(x)
        if x.ndim == 4 and self.shape[-1] == self.stride == 1 and self.padded and self.bias is None:
            return self._by_lines(x)
        for axis in range(x.ndim - 2, 0, -1):
            x = jnp.concatenate(windows(x, axis, self.width, self.stride, self.padded), axis=-1)
        return super().__call__(x)

    def _suits_images(self, x: jax.Array) -> bool:
        """Otherwise it is one matrix product, over shifted copies of the input."""
        channels, filters = x.shape[-1], self.shape[-1]
        if not has_core():
            return jax.default_backend() != "cpu" and self.width > 1
        # Where the weights outnumber the values, they are best left to a product that packs them.
        is_light = len(x) * prod(self.shape[:-1]) >= min(channels, filters) * _LEAST_REUSE
        return self.width in (1, 3) and filters % CHANNEL_BLOCK == 0 and is_light

    def _as_images(self, x: jax.Array) -> jax.Array:
        channels, filters, taps = x.shape[-1], self.shape[-1], self.width ** (x.ndim - 3)
        kernel = self.kernel.get_value().reshape(taps, self.width, channels, filters)
        bias = jnp.zeros(filters) if self.bias is None else self.bias.get_value()
        images = x.reshape(len(x), -1, *x.shape[-2:])
        result = convolve(images, NO_IMAGES, kernel, bias, Settings(self.stride, self.padded))
        return result.reshape(len(x), *self.shape)

    def _by_lines(self, x: jax.Array) -> jax.Array:
        """One filter would leave the product nearly idle, so whole lines meet a banded matrix."""
        width, samples = self.width, x.shape[2]
        bands = np.array([np.eye(samples, k=(width - 1) // 2 - tap) for tap in range(width)], "f4")
        kernel = self.kernel.get_value().reshape(width, width, -1)
        matrix = jnp.einsum("ijc,jst->isct", kernel, bands, precision=EXACT).reshape(-1, samples)
        lines = jnp.concatenate(windows(x.reshape(*x.shape[:2], -1), 1, width, 1, True), axis=-1)
        return jnp.dot(lines, matrix, precision=EXACT)[..., None]


class DepthwiseConvolution(nnx.Module):
    """Filters each channel on its own. The kernel is (taps, channels)."""

    def __init__(self, shape: Shape, width: int, stride: int) -> None:
        taps = width ** len(shape[:-1])
        self.kernel = glorot((taps, shape[-1]), taps, taps)
        self.width, self.stride = width, stride
        self.shape = (*_positions(shape, width, stride, True), shape[-1])

    def __call__(self, x: jax.Array) -> jax.Array:
        taps = [x]
        for axis in range(1, x.ndim - 1):
            taps = [
                each for tap in taps for each in windows(tap, axis, self.width, self.stride, True)
            ]
        return reduce(jnp.add, map(jnp.multiply, taps, self.kernel.get_value()))


class BatchNorm(nnx.Module):
    """Its running statistics are plain means over the first ten batches, and then forget.

    Flax's start from 0 and 1, which spoils a network that trains for only a few batches.
    """

    def __init__(self, channels: int, scale: float = 1) -> None:
        self.scale, self.bias = nnx.Param(filled(channels, scale)), nnx.Param(filled(channels, 0))
        self.mean, self.var = nnx.BatchStat(filled(channels, 0)), nnx.BatchStat(filled(channels, 1))
        self.seen = Count(np.float32(0))
        self.use_running_average = False

    def __call__(self, x: jax.Array, relu: bool = False) -> jax.Array:
        scale, bias = self.scale.get_value(), self.bias.get_value()
        if self.use_running_average:
            gain = scale * jax.lax.rsqrt(self.var.get_value() + NORM_EPSILON)
            x = (x - self.mean.get_value()) * gain + bias
            return nnx.relu(x) if relu else x
        rows, statistics = normalise(x.reshape(-1, x.shape[-1]), scale, bias, relu)
        self.seen.set_value(self.seen.get_value() + 1)
        share = jnp.maximum(0.1, 1 / self.seen.get_value())
        for running, value in zip((self.mean, self.var), statistics, strict=True):
            running.set_value(running.get_value() + share * (value - running.get_value()))
        return rows.reshape(x.shape)


class Dropout(nnx.Module):
    """Its mask is a hash of each value's place, which XLA fuses with the layer before."""

    def __init__(self, rate: float) -> None:
        if not 0 <= rate < 1:
            raise ValueError(f"dropout must be from 0 to below 1, not {rate!r}.")
        self.rate, self.deterministic = rate, False
        self.seed = Seed(np.uint32(0))

    def __call__(self, x: jax.Array) -> jax.Array:
        if self.deterministic or not self.rate:
            return x
        self.seed.set_value(self.seed.get_value() * np.uint32(1664525) + np.uint32(1013904223))
        bits = jax.lax.iota(np.uint32, x.size).reshape(x.shape) + self.seed.get_value()
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
            bits = (bits ^ (bits >> shift)) * np.uint32(factor)
        return jnp.where(bits >= np.uint32(self.rate * 2**32), x / (1 - self.rate), 0)


def _larger(first: jax.Array, second: jax.Array) -> jax.Array:
    return jnp.where(second > first, second, first)  # Its gradient is cheaper than a maximum's.


class MaxPool(nnx.Module):
    """The largest of each `size` positions along every axis that has as many.

    A shorter last window is dropped, unless `whole` asks for every position to count.
    """

    def __init__(self, shape: Shape, size: int, *, whole: bool = False) -> None:
        self.whole = whole
        self.sizes = tuple(min(size, length) for length in shape[:-1])
        lengths = zip(shape, self.sizes, strict=False)
        self.shape = (*(-(-n // k) if whole else n // k for n, k in lengths), shape[-1])

    def __call__(self, x: jax.Array) -> jax.Array:
        for axis, (size, length) in enumerate(zip(self.sizes, self.shape, strict=False), 1):
            ends = [(0, size * length - n if i == axis else 0, 0) for i, n in enumerate(x.shape)]
            x = jax.lax.pad(x, jnp.float32(-np.inf), ends)
            before, after = x.shape[:axis], x.shape[axis + 1 :]
            x = largest(x.reshape(-1, size, prod(after)), size).reshape(*before, length, *after)
        return x


class SlidingPool(nnx.Module):
    """Halves each axis, by the largest or the mean of overlapping windows of 3."""

    def __init__(self, shape: Shape, *, largest: bool) -> None:
        self.largest = largest
        self.shape = (*_positions(shape, 3, 2, True), shape[-1])

    def __call__(self, x: jax.Array) -> jax.Array:
        for axis in range(1, x.ndim - 1):
            if self.largest:
                x = reduce(_larger, windows(x, axis, 3, 2, True, -np.inf))
            else:
                x = reduce(jnp.add, windows(x, axis, 3, 2, True)) / 3
        return x


def flatten(x: jax.Array) -> jax.Array:
    return x.reshape(len(x), -1)


def as_sequence(x: jax.Array) -> jax.Array:
    """(batch, all positions, channels)"""
    return x.reshape(len(x), prod(x.shape[1:-1]), x.shape[-1])
