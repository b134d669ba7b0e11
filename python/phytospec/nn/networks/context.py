"""The context network's weights, as a Flax module."""

from collections.abc import Sequence
from math import sqrt

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from phytospec.nn.catalogue import Shape
from phytospec.nn.context import NO_IMAGES, encode_and_decode, layer_sizes
from phytospec.nn.foreign import CHANNEL_BLOCK
from phytospec.nn.image_layer import Settings, context_layer, convolve
from phytospec.nn.layers import Kernel, filled


class Weights(nnx.Module):
    def __init__(self, inputs: int, outputs: int, gain: float) -> None:
        self.kernel = Kernel(np.zeros((inputs, outputs), np.float32), bound=sqrt(3 * gain / inputs))
        self.bias = nnx.Param(filled(outputs, 0))


class ContextNet(nnx.Module):
    """It gives (classes, rows, lines, samples). With classes last, XLA's loss is far slower."""

    def __init__(self, image: Shape, outputs: int, widths: Sequence[int]) -> None:
        self.image = image
        # Without batch norm, these gains keep the values' spread. The decoder adds two images.
        self.layers = nnx.List(
            Weights(9 * inputs, filters, 2 if at < 2 * len(widths) else 1)
            for at, (inputs, filters) in enumerate(layer_sizes(image[-1], widths))
        )
        self.output = Weights(widths[0], outputs, 0.16)

    def __call__(self, rows: jax.Array) -> jax.Array:
        weights = [(each.kernel.get_value(), each.bias.get_value()) for each in self.layers]
        result = encode_and_decode(context_layer, weights, rows.reshape(-1, *self.image))
        kernel, bias = self.output.kernel.get_value(), self.output.bias.get_value()
        # Even with these idle outputs, the core's convolution is quicker than XLA's thin product.
        spare = (0, -len(bias) % CHANNEL_BLOCK)
        last = jnp.pad(kernel, [(0, 0), spare])[None, None], jnp.pad(bias, spare)
        scores = convolve(result, NO_IMAGES, *last, Settings())
        return jnp.moveaxis(scores[..., : len(bias)], -1, 0)
