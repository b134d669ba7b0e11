"""Which runner a `backend` argument means."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from phytospec.engine.plan import Plan

type Settled = Literal["native", "jax"]

_DRIVERS = "/dev/nvidiactl", "/dev/kfd", "/dev/dxg"  # NVIDIA, AMD, and either under WSL.
# With fewer multiply-adds, the copy to a GPU takes longer than the whole work in C++.
_PRODUCTS_PER_BAND = 500
_LEAST_PRODUCTS = 3e10  # About a second on one core. Starting a GPU takes several.
_ON_JAX: WeakKeyDictionary[Plan, Plan] = WeakKeyDictionary()


@cache
def has_gpu() -> bool:
    """Importing JAX takes most of a second, so it is asked only if it could have one."""
    if os.environ.get("JAX_PLATFORMS") == "cpu" or find_spec("jax_plugins") is None:
        return False
    if not any(Path(driver).exists() for driver in _DRIVERS):
        return False
    import jax

    from phytospec.engine.jax_setup import set_up_jax

    set_up_jax()
    return jax.default_backend() != "cpu"


def settled_backend(backend: str, plan: Plan, pixels: int, products_after: float = 0) -> Settled:
    """What `auto` means for this work. `products_after` are each pixel's, beyond those of `plan`.

    It goes by the model and the size alone, so that a cube gets the same map in any batch.
    """
    if backend != "auto":
        return "jax" if backend == "jax" else "native"
    products = plan.program(np.dtype(np.float32)).products + products_after
    pays = products >= _PRODUCTS_PER_BAND * plan.inputs and products * pixels >= _LEAST_PRODUCTS
    return "jax" if pays and has_gpu() else "native"


def on_backend(plan: Plan, backend: str) -> Plan:
    """An `auto` that is not settled stands for small work, such as a camera's few lines."""
    if backend != "jax":
        return plan
    from phytospec.engine.jax_runner import JaxPlan

    if plan not in _ON_JAX:
        _ON_JAX[plan] = JaxPlan(plan.inputs, plan.stages)
    return _ON_JAX[plan]
