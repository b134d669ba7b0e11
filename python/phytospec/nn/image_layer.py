"""A convolution of images in JAX, with its gradients. On a CPU it is the compiled core's."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from phytospec.engine.jax_ops import EXACT
from phytospec.nn.foreign import CHANNEL_BLOCK, call_core, has_core


class Settings(NamedTuple):
    """As `cpp/convolution/layer.hpp` defines them."""

    stride: int = 1
    padded: bool = True
    pools: bool = False
    relu: bool = False


def by_xla(image: Any, coarse: Any, kernel: Any, bias: Any, settings: Settings) -> jax.Array:
    """A `coarse` without images stands for none."""
    count, lines, samples, channels = image.shape
    if settings.pools:
        image = image.reshape(count, lines // 2, 2, samples // 2, 2, channels).max(axis=(2, 4))
    elif len(coarse):
        image = image + coarse.repeat(2, axis=1).repeat(2, axis=2)
    margins = [((n - 1) // 2, n // 2) if settings.padded else (0, 0) for n in kernel.shape[:2]]
    layout, strides = ("NHWC", "HWIO", "NHWC"), [settings.stride] * 2
    sums = bias + jax.lax.conv_general_dilated(
        image, kernel, strides, margins, dimension_numbers=layout, precision=EXACT
    )
    return jax.nn.relu(sums) if settings.relu else sums


@partial(jax.custom_vjp, nondiff_argnums=(4,))
def by_core(image: Any, coarse: Any, kernel: Any, bias: Any, settings: Settings) -> Any:
    arrays = image, coarse, kernel, bias
    shape = jax.eval_shape(partial(by_xla, settings=settings), *arrays).shape
    return call_core("convolve", [shape], *arrays, **_attributes(settings))[0]


def _attributes(settings: Settings) -> dict[str, Any]:
    return settings._asdict() | {"stride": np.int64(settings.stride)}


def _forth(*given: Any) -> Any:
    *arrays, settings = given
    image, coarse, kernel, bias = (each.value for each in arrays)
    result = by_core(image, coarse, kernel, bias, settings)
    # JAX keeps the structure of what is saved, so None can say that the image is only data.
    wanted = () if arrays[0].perturbed else None
    return result, (image, coarse, kernel, bias, result if settings.relu else None, wanted)


def _back(settings: Settings, saved: Any, by_result: jax.Array) -> Any:
    image, coarse, kernel, bias, result, wanted = saved
    arrays = image, coarse, kernel, bias
    if wanted is not None and image.shape[-1] % CHANNEL_BLOCK:
        return jax.vjp(partial(by_xla, settings=settings), *arrays)[1](by_result)
    shapes = [(0,) if wanted is None else image.shape, coarse.shape, (kernel.size + len(bias),)]
    results = result if settings.relu else by_result, by_result
    by_image, by_coarse, by_weights = call_core(
        "convolve_back", shapes, *arrays, *results, **_attributes(settings)
    )
    by_kernel, by_bias = jnp.split(by_weights, [kernel.size])
    return None if wanted is None else by_image, by_coarse, by_kernel.reshape(kernel.shape), by_bias


by_core.defvjp(_forth, _back, symbolic_zeros=True)


def convolve(image: Any, coarse: Any, kernel: Any, bias: Any, settings: Settings) -> jax.Array:
    return (by_core if has_core() else by_xla)(image, coarse, kernel, bias, settings)


def context_layer(image: Any, coarse: Any, kernel: Any, bias: Any, pools: bool) -> jax.Array:
    return convolve(image, coarse, kernel, bias, Settings(pools=pools, relu=True))
