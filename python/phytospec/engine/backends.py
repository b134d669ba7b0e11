"""Which runner a `backend` argument means."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from weakref import WeakKeyDictionary

from phytospec.engine.plan import Plan

_DRIVERS = "/dev/nvidiactl", "/dev/kfd", "/dev/dxg"  # NVIDIA, AMD, and either under WSL.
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


def on_backend(plan: Plan, backend: str) -> Plan:
    if backend == "native" or (backend == "auto" and not has_gpu()):
        return plan
    from phytospec.engine.jax_runner import JaxPlan

    if plan not in _ON_JAX:
        _ON_JAX[plan] = JaxPlan(plan.inputs, plan.stages)
    return _ON_JAX[plan]
