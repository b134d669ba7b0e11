"""The networks. Attribute names are keys in model files: renaming one changes the format."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from phytospec.nn.blocks import Watcher
from phytospec.nn.catalogue import BACKBONES, Architecture, Takes, takes
from phytospec.nn.context import NAME as CONTEXT
from phytospec.nn.layers import filled
from phytospec.nn.networks.backbones import ImageBackbone, SpectrumBackbone
from phytospec.nn.networks.cbam_cnn import CbamCNN
from phytospec.nn.networks.context import ContextNet
from phytospec.nn.networks.plain import MaizeCNN, potato_classifier, potato_regressor
from phytospec.nn.networks.resnet50 import HyperspectralResNet50
from phytospec.nn.networks.ssfnet import SSFNet, SSFNetImage, SSFNetSpectrum

_MAKERS: dict[str, Callable[..., Any]] = {
    "maize-cnn": MaizeCNN,
    "potato-classifier": potato_classifier,
    "potato-regressor": potato_regressor,
    **{f"{name}-1d": partial(SpectrumBackbone, name) for name in BACKBONES},
    **{f"{name}-2d": partial(ImageBackbone, name) for name in BACKBONES},
    "ssfnet": SSFNet,
    "ssfnet-spectrum": SSFNetSpectrum,
    "ssfnet-image": SSFNetImage,
    "hyperspectral-resnet50": HyperspectralResNet50,
    "cbam-cnn": CbamCNN,
}
_COLOURS = {"all": slice(None), "rgb": slice(0, 3), "lab": slice(3, 6)}


class ImageInput(nnx.Module):
    """Cuts flat rows into a spectrum and an image, and standardises each band and channel.

    NaN, which marks background, becomes the channel's mean.
    """

    def __init__(self, architecture: Architecture, colours: str = "all", **options: Any) -> None:
        name, self.bands, image, outputs, _ = architecture
        assert image is not None
        if colours not in _COLOURS or (colours != "all" and image[-1] != 6):
            raise ValueError(
                f"colours must be all, or rgb or lab for an image of RGB and LAB, not {colours!r}."
            )
        self.image, self.colours = image, colours
        self.mean = nnx.BatchStat(filled(self.bands + image[-1], 0))
        self.scale = nnx.BatchStat(filled(self.bands + image[-1], 1))
        seen = (*image[:-1], image[-1] if colours == "all" else 3)
        sizes = (self.bands, seen) if takes(name) == Takes.BOTH else (seen,)
        self.network = _MAKERS[name](*sizes, outputs, **options)

    def __call__(self, rows: jax.Array, watch: Watcher = None) -> jax.Array:
        bands, mean, scale = self.bands, self.mean.get_value(), self.scale.get_value()
        images = (rows[:, bands:].reshape(-1, *self.image) - mean[bands:]) * scale[bands:]
        images = jnp.where(jnp.isfinite(images), images, 0)[..., _COLOURS[self.colours]]
        if not bands:
            return self.network(images, watch)
        return self.network((rows[:, :bands] - mean[:bands]) * scale[:bands], images, watch)


def build(architecture: Architecture) -> Any:
    """The network, with zeros for weights. It takes flat rows."""
    name, bands, image, outputs, options = architecture
    if name == CONTEXT and image:
        return ContextNet(image, outputs, **dict(options))
    try:
        if takes(name) == Takes.SPECTRUM:
            return _MAKERS[name](bands, outputs, **dict(options))
        return ImageInput(architecture, **dict(options))
    except TypeError as error:
        raise ValueError(f"The options {dict(options)} do not suit {name}: {error}") from error
