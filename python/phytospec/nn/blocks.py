"""The blocks that the deep networks are made of, in 1-D and 2-D."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from phytospec.nn.attention import SqueezeExcitation, attention_block
from phytospec.nn.catalogue import Shape
from phytospec.nn.layers import BatchNorm, Convolution, DepthwiseConvolution, Function

# Sees each of a tower's feature maps, and returns what goes on. Grad-CAM uses it.
type Watcher = Function | None


class Tower(nnx.Module):
    """Blocks in a row."""

    def __init__(self, shape: Shape) -> None:
        self.blocks = nnx.List[Any]()
        self.shape = shape

    def add(self, make: Callable[..., Any], *arguments: Any, **options: Any) -> "Tower":
        """Append `make(shape so far, ...)`, unless that is None."""
        block = make(self.shape, *arguments, **options)
        if block is not None:
            self.blocks.append(block)
            self.shape = block.shape
        return self

    def attend(self, attention: str) -> "Tower":
        return self.add(lambda shape: attention_block(attention, shape))

    def __call__(self, x: jax.Array, watch: Watcher = None) -> jax.Array:
        for block in self.blocks:
            x = block(x) if watch is None else watch(block(x))
        return x


class ConvolutionUnit(nnx.Module):
    """Convolution, batch norm and an activation. `filters=None` makes it depthwise.

    On a small input the kernel loses the taps that could meet only padding.
    """

    def __init__(
        self,
        shape: Shape,
        filters: int | None,
        width: int,
        stride: int = 1,
        activation: Function | None = nnx.relu,
        scale: float = 1,
    ) -> None:
        width = min(width, 2 * max(shape[:-1]) - 1)
        self.convolution = (
            DepthwiseConvolution(shape, width, stride)
            if filters is None
            else Convolution(shape, filters, width, stride, bias=False)
        )
        self.shape = self.convolution.shape
        self.norm, self.activation = BatchNorm(self.shape[-1], scale), activation

    def __call__(self, x: jax.Array) -> jax.Array:
        x = self.norm(self.convolution(x), relu=self.activation is nnx.relu)
        return x if self.activation in (None, nnx.relu) else self.activation(x)


class _Shortcut(nnx.Module):
    """`activation(body(x) + x)`, where x is projected if the body changes its shape."""

    def __init__(self, shape: Shape, body: Tower, stride: int, activation: Function) -> None:
        self.body, self.shape, self.activation = body, body.shape, activation
        self.projection = (
            None if body.shape == shape else ConvolutionUnit(shape, body.shape[-1], 1, stride, None)
        )

    def __call__(self, x: jax.Array) -> jax.Array:
        return self.activation(
            self.body(x) + (x if self.projection is None else self.projection(x))
        )


# A body starts faint, so that a deep network starts as a shallow one and learns in few epochs.
_FAINT = 0.1


class Residual(_Shortcut):
    """Two convolutions of width 3, and perhaps attention, beside a shortcut."""

    def __init__(self, shape: Shape, filters: int, stride: int, attention: str = "none") -> None:
        body = Tower(shape).add(ConvolutionUnit, filters, 3, stride)
        body.add(ConvolutionUnit, filters, 3, 1, None, _FAINT).attend(attention)
        super().__init__(shape, body, stride, nnx.relu)


class Bottleneck(_Shortcut):
    """Convolutions of width 1, 3 and 1 beside a shortcut."""

    def __init__(
        self, shape: Shape, inner: int, filters: int, stride: int, activation: Function
    ) -> None:
        body = Tower(shape).add(ConvolutionUnit, inner, 1, 1, activation)
        body.add(ConvolutionUnit, inner, 3, stride, activation)
        body.add(ConvolutionUnit, filters, 1, 1, None, _FAINT)
        super().__init__(shape, body, stride, activation)


class DenseLayer(nnx.Module):
    """Appends `growth` new channels to its input's."""

    def __init__(self, shape: Shape, growth: int) -> None:
        self.body = Tower(shape).add(ConvolutionUnit, 4 * growth, 1).add(ConvolutionUnit, growth, 3)
        self.shape = (*shape[:-1], shape[-1] + growth)

    def __call__(self, x: jax.Array) -> jax.Array:
        return jnp.concatenate([x, self.body(x)], axis=-1)


class InvertedResidual(nnx.Module):
    """Widens, filters each channel, and narrows. `excite` makes it EfficientNet's MBConv."""

    def __init__(
        self, shape: Shape, expansion: int, filters: int, width: int, stride: int, excite: bool
    ) -> None:
        activation = nnx.silu if excite else nnx.relu6
        self.body = Tower(shape)
        if expansion > 1:
            self.body.add(ConvolutionUnit, expansion * shape[-1], 1, 1, activation)
        self.body.add(ConvolutionUnit, None, width, stride, activation)
        if excite:
            self.body.add(SqueezeExcitation, 4 * expansion, activation)
        self.shape = self.body.add(ConvolutionUnit, filters, 1, 1, None).shape

    def __call__(self, x: jax.Array) -> jax.Array:
        return self.body(x) + x if self.shape == x.shape[1:] else self.body(x)
