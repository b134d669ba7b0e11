"""The context network's one kind of layer, in JAX. On a CPU it is the compiled core's."""

from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from phytospec import _core
from phytospec.engine.jax_ops import EXACT
from phytospec.nn.context import encode_and_decode
from phytospec.threads import get_threads


def by_xla(image: Any, coarse: Any, kernel: Any, bias: Any, pools: bool) -> jax.Array:
    """As `cpp/context/layer.hpp` defines it. A `coarse` without images stands for none."""
    count, lines, samples, channels = image.shape
    if pools:
        image = image.reshape(count, lines // 2, 2, samples // 2, 2, channels).max(axis=(2, 4))
    elif len(coarse):
        image = image + coarse.repeat(2, axis=1).repeat(2, axis=2)
    sums = jax.lax.conv_general_dilated(
        image, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"), precision=EXACT
    )
    return jax.nn.relu(sums + bias)


@cache
def _has_core() -> bool:
    functions = _core.xla_functions() if jax.default_backend() == "cpu" else {}
    for name, function in functions.items():
        jax.ffi.register_ffi_target(name, function, platform="cpu")
    return bool(functions)


def _call(name: str, shapes: list[tuple[int, ...]], *arrays: Any, pools: bool) -> Any:
    results = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    return jax.ffi.ffi_call(name, results)(*arrays, pools=pools, threads=np.int64(get_threads()))


@partial(jax.custom_vjp, nondiff_argnums=(4,))
def _by_core(image: Any, coarse: Any, kernel: Any, bias: Any, pools: bool) -> Any:
    count, lines, samples, _ = image.shape
    shape = count, lines >> pools, samples >> pools, len(bias)
    return _call("phytospec_convolve", [shape], image, coarse, kernel, bias, pools=pools)[0]


def _forth(image: Any, coarse: Any, kernel: Any, bias: Any, pools: bool) -> Any:
    result = _by_core(image, coarse, kernel, bias, pools)
    return result, (image, coarse, kernel, bias, result)


def _back(pools: bool, saved: Any, by_result: jax.Array) -> Any:
    image, coarse, kernel, bias, _ = saved
    is_first = not pools and not len(coarse) and image.shape[-1] % 16 != 0  # Its input is data.
    shapes = [(0,) if is_first else image.shape, coarse.shape, (kernel.size + len(bias),)]
    by_image, by_coarse, by_weights = _call(
        "phytospec_convolve_back", shapes, *saved, by_result, pools=pools
    )
    by_kernel, by_bias = jnp.split(by_weights, [kernel.size])
    return None if is_first else by_image, by_coarse, by_kernel.reshape(kernel.shape), by_bias


_by_core.defvjp(_forth, _back)


def image_layer(image: Any, coarse: Any, kernel: Any, bias: Any, pools: bool) -> jax.Array:
    return (_by_core if _has_core() else by_xla)(image, coarse, kernel, bias, pools)


@jax.jit
def run_on_device(weights: Any, images: Any) -> Any:
    return encode_and_decode(by_xla, weights, images)
