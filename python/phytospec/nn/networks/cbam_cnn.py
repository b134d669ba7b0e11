"""The small CNN for angular fields."""

from math import prod

import jax
from flax import nnx

from phytospec.nn.blocks import ConvolutionUnit, Tower, Watcher
from phytospec.nn.catalogue import Shape
from phytospec.nn.layers import Dense, MaxPool, flatten


class CbamCNN(nnx.Module):
    """Twice convolution, batch norm, ReLU, CBAM and max-pool 2; then a dense layer."""

    def __init__(self, image: Shape, outputs: int, *, attention: str = "cbam") -> None:
        self.tower = Tower(image)
        for filters in (16, 32):
            self.tower.add(ConvolutionUnit, filters, 3).attend(attention)
            self.tower.add(MaxPool, 2, whole=True)
        self.output = Dense(prod(self.tower.shape), outputs)

    def __call__(self, images: jax.Array, watch: Watcher = None) -> jax.Array:
        return self.output(flatten(self.tower(images, watch)))
