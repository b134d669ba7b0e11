"""Reading a plain network's layers off its Flax module, as data that need no JAX."""

from typing import Any

import jax.numpy as jnp
from flax import nnx

from phytospec.nn import layers
from phytospec.nn.catalogue import Architecture
from phytospec.nn.gradients import NORM_EPSILON
from phytospec.nn.networks import build

_FUNCTIONS = {nnx.relu: "relu", jnp.tanh: "tanh", layers.flatten: "flatten"}


def _describe(layer: Any, path: str | None) -> dict[str, Any] | None:
    if type(layer) is layers.Convolution and layer.stride == 1:
        return {"kind": "convolution", "path": path, "width": layer.width, "padded": layer.padded}
    if type(layer) is layers.Dense:
        return {"kind": "dense", "path": path}
    if type(layer) is layers.BatchNorm:
        return {"kind": "norm", "path": path, "epsilon": NORM_EPSILON}
    if type(layer) is layers.MaxPool:
        return {"kind": "pool", "size": layer.sizes[0], "whole": layer.whole}
    return {"kind": _FUNCTIONS[layer]} if layer in _FUNCTIONS else None


def outline_of(network: nnx.Module) -> list[dict[str, Any]]:
    """Empty unless the module lists its `layers()`, and the runner has a stage for each."""
    paths = {id(part): ".".join(map(str, path)) for path, part in nnx.iter_graph(network)}
    chain: Any = getattr(network, "layers", list)()
    found = [
        _describe(each, paths.get(id(each))) for each in chain if type(each) is not layers.Dropout
    ]
    return [each for each in found if each] if all(found) else []


def outline(architecture: Architecture) -> list[dict[str, Any]]:
    return [] if architecture.image else outline_of(build(architecture))
