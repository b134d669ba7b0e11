"""Calling the compiled core from a JAX program that runs on a CPU."""

from functools import cache
from typing import Any

import jax
import numpy as np

from phytospec import _core
from phytospec.threads import get_threads

CHANNEL_BLOCK = 16  # The core takes channels in whole blocks.


@cache
def has_core() -> bool:
    """False on a GPU, and if the core was built without jaxlib's headers."""
    functions = _core.xla_functions() if jax.default_backend() == "cpu" else {}
    for name, function in functions.items():
        jax.ffi.register_ffi_target(name, function, platform="cpu")
    return bool(functions)


def call_core(name: str, shapes: list[tuple[int, ...]], *arrays: Any, **settings: Any) -> Any:
    """`shapes` are those of the results. The functions are in `cpp/bindings/xla.cpp`."""
    results = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    function = jax.ffi.ffi_call(f"phytospec_{name}", results)
    return function(*arrays, **settings, threads=np.int64(get_threads()))
