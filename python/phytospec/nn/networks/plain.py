"""Plain 1-D networks: one chain of convolutions, pools, activations and dense layers."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from phytospec.nn.catalogue import Shape
from phytospec.nn.layers import BatchNorm, Convolution, Dense, Dropout, Function, MaxPool, flatten


class PlainBlock(nnx.Module):
    def __init__(
        self,
        convolution: Convolution,
        pool: MaxPool | None,
        activation: Function,
        dropout: float = 0,
        batch_norm: bool = False,
    ) -> None:
        self.convolution, self.pool, self.activation = convolution, pool, activation
        self.norm = BatchNorm(convolution.shape[-1]) if batch_norm else None
        self.dropout = Dropout(dropout) if dropout else None
        self.shape = (pool or convolution).shape

    def layers(self) -> list[Any]:
        # Pooling before a rising activation gives the same values for less work.
        chain = self.convolution, self.norm, self.pool, self.activation, self.dropout
        return [layer for layer in chain if layer is not None]


class PlainNetwork(nnx.Module):
    """Blocks, then perhaps a dense layer of `hidden` units with ReLU, then the output."""

    def __init__(self, blocks: Sequence[PlainBlock], hidden: int, outputs: int) -> None:
        features = prod(blocks[-1].shape)
        self.blocks = nnx.List(blocks)
        self.hidden = Dense(features, hidden) if hidden else None
        self.output = Dense(hidden or features, outputs)

    def layers(self) -> Iterator[Any]:
        """Each step in turn, from (batch, bands, 1)."""
        for block in self.blocks:
            yield from block.layers()
        yield flatten
        if self.hidden is not None:
            yield from (self.hidden, nnx.relu)
        yield self.output

    def __call__(self, spectra: jax.Array) -> jax.Array:
        x = spectra[..., None]
        for layer in self.layers():
            x = layer(x)
        return x


class MaizeCNN(PlainNetwork):
    """Three blocks of convolution, ReLU, max-pool 2 and dropout, then dense 64.

    A block pads an input that is too short to lose two positions.
    """

    def __init__(
        self, bands: int, outputs: int, *, dropout: float = 0.3, batch_norm: bool = False
    ) -> None:
        blocks: list[PlainBlock] = []
        shape: Shape = bands, 1
        for filters in (32, 64, 128):
            convolution = Convolution(shape, filters, 3, padded=shape[0] < 4)
            pool = MaxPool(convolution.shape, 2)
            blocks.append(PlainBlock(convolution, pool, nnx.relu, dropout, batch_norm))
            shape = pool.shape
        super().__init__(blocks, 64, outputs)


def _potato(
    bands: int, outputs: int, filters: Sequence[int], width: int, activation: Function
) -> PlainNetwork:
    """Max-pool 3 follows every second convolution. Padding keeps every band in play.

    No pool leaves a single position, which could not tell one band from another.
    """
    blocks: list[PlainBlock] = []
    shape: Shape = bands, 1
    for index, count in enumerate(filters):
        convolution = Convolution(shape, count, width)
        pool = MaxPool(convolution.shape, 3, whole=True) if index % 2 and shape[0] > 3 else None
        blocks.append(PlainBlock(convolution, pool, activation))
        shape = blocks[-1].shape
    return PlainNetwork(blocks, 0, outputs)


def potato_classifier(bands: int, outputs: int) -> PlainNetwork:
    return _potato(bands, outputs, (16, 16, 64, 64, 64, 64), 1, jnp.tanh)


def potato_regressor(bands: int, outputs: int) -> PlainNetwork:
    return _potato(bands, outputs, (16, 16, 64, 64, 128, 128, 64, 64), 3, nnx.relu)
