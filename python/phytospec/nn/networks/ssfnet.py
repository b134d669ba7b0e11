"""SSFNet, which fuses a plant's spectrum with its image, and each of its branches alone."""

from math import prod

import jax
import jax.numpy as jnp
from flax import nnx

from phytospec.nn.blocks import Residual, Tower, Watcher
from phytospec.nn.catalogue import Shape
from phytospec.nn.layers import Dense, Dropout, as_sequence, flatten
from phytospec.nn.networks.backbones import PooledTower


def image_branch(image: Shape, width: int) -> Tower:
    """Eight down-sampling residual blocks, each with ECA."""
    tower = Tower(image)
    for multiple in (1, 2, 3, 4, 4, 4, 4, 4):
        tower.add(Residual, multiple * width, 2, "eca")
    return tower


def spectral_branch(bands: int, width: int) -> Tower:
    """Twice two plain residual blocks and a down-sampling one, then a non-local block."""
    tower = Tower((bands, 1))
    for filters in (width, 2 * width):
        tower.add(Residual, filters, 1).add(Residual, filters, 1).add(Residual, 2 * filters, 2)
    return tower.attend("non-local")


class SSFNet(nnx.Module):
    """`dropout` acts on the image's features, which learn a few hundred plants by heart."""

    def __init__(
        self, bands: int, image: Shape, outputs: int, *, width: int = 16, dropout: float = 0.5
    ) -> None:
        self.spectral, self.spatial = spectral_branch(bands, width), image_branch(image, width)
        self.dropout = Dropout(dropout)
        self.output = Dense(prod(self.spectral.shape) + self.spatial.shape[-1], outputs)

    def __call__(self, spectra: jax.Array, images: jax.Array, watch: Watcher = None) -> jax.Array:
        spectral = flatten(self.spectral(spectra[..., None]))
        spatial = self.dropout(as_sequence(self.spatial(images, watch)).mean(axis=1))
        return self.output(jnp.concatenate([spectral, spatial], axis=1))


class SSFNetSpectrum(nnx.Module):
    def __init__(self, bands: int, outputs: int, *, width: int = 16) -> None:
        self.tower = spectral_branch(bands, width)
        self.output = Dense(prod(self.tower.shape), outputs)

    def __call__(self, spectra: jax.Array) -> jax.Array:
        return self.output(flatten(self.tower(spectra[..., None])))


class SSFNetImage(PooledTower):
    def __init__(self, image: Shape, outputs: int, *, width: int = 16) -> None:
        super().__init__(image_branch(image, width), outputs)
