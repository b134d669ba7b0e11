"""Two operations with gradients of our own, which are about twice as fast as JAX's on a CPU."""

from typing import Any

import jax
import jax.numpy as jnp

# A GPU would otherwise multiply in TF32, and its map would differ from a CPU's.
from phytospec.engine.jax_ops import EXACT

NORM_EPSILON = 1e-5


def _slide(images: jax.Array, kernel: jax.Array, margin: int) -> jax.Array:
    layout = "NHWC", "HWIO", "NHWC"
    margins = [(margin, margin)] * 2
    return jax.lax.conv_general_dilated(
        images, kernel, (1, 1), margins, dimension_numbers=layout, precision=EXACT
    )


@jax.custom_vjp
def convolve(images: jax.Array, kernel: jax.Array) -> jax.Array:
    """A padded 2-D convolution at stride 1, by a kernel of (odd, odd, channels, filters).

    Inside a loop, XLA's CPU convolution is fast in one layout only. So the gradients use it too.
    """
    return _slide(images, kernel, len(kernel) // 2)


def _convolve_back(inputs: Any, gradient: jax.Array) -> Any:
    images, kernel = inputs
    margin = len(kernel) // 2
    by_kernel = _slide(images.swapaxes(0, 3), gradient.transpose(1, 2, 0, 3), margin)
    return _slide(gradient, kernel[::-1, ::-1].mT, margin), by_kernel.transpose(1, 2, 0, 3)


convolve.defvjp(lambda *inputs: (convolve(*inputs), inputs), _convolve_back)


def _normalise_forth(rows: jax.Array, scale: jax.Array, bias: jax.Array) -> Any:
    mean = rows.mean(axis=0)
    centred = rows - mean
    variance = jnp.square(centred).mean(axis=0)
    inverse = jax.lax.rsqrt(variance + NORM_EPSILON)
    return (centred * (scale * inverse) + bias, mean, variance), (centred, inverse, scale)


def _normalise_back(saved: Any, gradients: Any) -> Any:
    (centred, inverse, scale), gradient = saved, gradients[0]
    by_bias, by_scale = gradient.sum(axis=0), (gradient * centred).sum(axis=0) * inverse
    shared = (by_bias + centred * (by_scale * inverse)) / len(centred)
    return (gradient - shared) * (scale * inverse), by_scale, by_bias


@jax.custom_vjp
def normalise(rows: jax.Array, scale: jax.Array, bias: jax.Array) -> Any:
    """Batch norm of (rows, channels), then the mean and variance, which pass no gradient."""
    return _normalise_forth(rows, scale, bias)[0]


normalise.defvjp(_normalise_forth, _normalise_back)
