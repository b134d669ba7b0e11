"""ResNet, DenseNet, MobileNet and EfficientNet, cut down to suit a CPU, in 1-D and 2-D."""

from math import prod
from typing import Any

import jax
from flax import nnx

from phytospec.nn.blocks import (
    ConvolutionUnit,
    DenseLayer,
    InvertedResidual,
    Residual,
    Tower,
    Watcher,
)
from phytospec.nn.catalogue import Shape
from phytospec.nn.layers import Dense, SlidingPool, as_sequence, flatten


def _resnet(tower: Tower, width: int, depth: int, attention: str = "none") -> None:
    """A non-local block costs the square of its positions, so there is one, after stage 3."""
    for stage in range(4):
        for block in range(depth):
            stride = 2 if block == 0 else 1
            inside = "none" if attention == "non-local" else attention
            tower.add(Residual, width << stage, stride, inside)
        if stage == 2 and attention == "non-local":
            tower.attend(attention)


def _densenet(tower: Tower, width: int, depth: int) -> None:
    for stage in range(4):
        if stage:
            tower.add(ConvolutionUnit, tower.shape[-1] // 2, 1)
        tower.add(SlidingPool, largest=stage == 0)
        for _ in range(depth):
            tower.add(DenseLayer, width)


def _inverted(tower: Tower, width: int, depth: int, kernels: Shape, excite: bool) -> None:
    tower.add(InvertedResidual, 1, width, 3, 1, excite)
    for stage, (halves, kernel) in enumerate(zip((3, 4, 8, 12), kernels, strict=True)):
        # The first two stages have the most positions, and only one block each.
        for block in range(depth if stage > 1 else 1):
            stride = 2 if block == 0 else 1
            tower.add(InvertedResidual, 4, halves * width // 2, kernel, stride, excite)
    tower.add(ConvolutionUnit, 16 * width, 1, 1, nnx.silu if excite else nnx.relu6)


def _mobilenet(tower: Tower, width: int, depth: int) -> None:
    _inverted(tower, width, depth, (3, 3, 3, 3), False)


def _efficientnet(tower: Tower, width: int, depth: int) -> None:
    _inverted(tower, width, depth, (3, 5, 3, 5), True)


_BODIES: dict[str, Any] = {
    "resnet": _resnet,
    "densenet": _densenet,
    "mobilenet": _mobilenet,
    "efficientnet": _efficientnet,
}


def _tower(kind: str, shape: Shape, width: int = 16, depth: int = 2, **options: Any) -> Tower:
    """A stem and four stages of `depth` blocks. Each halves the positions."""
    tower = Tower(shape).add(ConvolutionUnit, width, 3, 2 if len(shape) == 3 else 1)
    _BODIES[kind](tower, width, depth, **options)
    return tower


class SpectrumBackbone(nnx.Module):
    """It flattens its last maps: in a spectrum, where a feature lies is what it means."""

    def __init__(self, kind: str, bands: int, outputs: int, **options: Any) -> None:
        self.tower = _tower(kind, (bands, 1), **options)
        self.output = Dense(prod(self.tower.shape), outputs)

    def __call__(self, spectra: jax.Array) -> jax.Array:
        return self.output(flatten(self.tower(spectra[..., None])))


class PooledTower(nnx.Module):
    """A tower, the mean of each of its last maps, and the output."""

    def __init__(self, tower: Tower, outputs: int) -> None:
        self.tower, self.output = tower, Dense(tower.shape[-1], outputs)

    def __call__(self, images: jax.Array, watch: Watcher = None) -> jax.Array:
        return self.output(as_sequence(self.tower(images, watch)).mean(axis=1))


class ImageBackbone(PooledTower):
    def __init__(self, kind: str, image: Shape, outputs: int, **options: Any) -> None:
        super().__init__(_tower(kind, image, **options), outputs)
