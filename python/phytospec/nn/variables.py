"""A network's variables as flat dictionaries, which JAX and model files both take as they are."""

from typing import Any

from flax import nnx

from phytospec.nn.catalogue import Architecture
from phytospec.nn.networks import build

type Variables = dict[str, Any]  # Arrays by attribute path, such as "output.bias".
LEARNED = nnx.Any(nnx.Param, nnx.BatchStat)  # What a model file keeps.


def _by_path(network: nnx.Module, kind: Any) -> dict[str, Any]:
    flat = nnx.to_flat_state(nnx.state(network, kind))
    return {".".join(map(str, path)): variable for path, variable in flat}


def values_of(network: nnx.Module, kind: Any) -> Variables:
    return {name: variable.get_value() for name, variable in _by_path(network, kind).items()}


def restore(architecture: Architecture, values: Variables, *, training: bool) -> Any:
    """Build the network around `values`. Outside training, they are just the learned ones."""
    network = build(architecture)
    network.train() if training else network.eval()
    variables = _by_path(network, ... if training else LEARNED)
    shapes = {name: variable.shape for name, variable in variables.items()}
    if shapes != {name: array.shape for name, array in values.items()}:
        raise ValueError(f"The model's weights do not fit the network {architecture.name}.")
    for name, variable in variables.items():
        variable.set_value(values[name])
    return network
