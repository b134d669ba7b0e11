"""Running a trained network, by jitted JAX, on tiles of one fixed size."""

from functools import partial

import jax
import numpy as np

from phytospec.aliases import Floats
from phytospec.engine.jax_ops import poison
from phytospec.engine.jax_setup import set_up_jax
from phytospec.nn.catalogue import Architecture
from phytospec.nn.variables import Variables, restore


def tile_size(architecture: Architecture) -> int:
    """One size, so one program is compiled, and no answer depends on a sample's company."""
    on_cpu = jax.default_backend() == "cpu"
    if architecture.image:
        return 32 if on_cpu else 256
    return 512 if on_cpu else 1 << 15


@partial(jax.jit, static_argnames="architecture")
def _forward(architecture: Architecture, weights: Variables, tile: jax.Array) -> jax.Array:
    return restore(architecture, weights, training=False)(tile)


def run_network(architecture: Architecture, weights: Variables, rows: Floats) -> Floats:
    set_up_jax()
    on_device, size = jax.device_put(weights), tile_size(architecture)
    tiles = np.zeros((-(-len(rows) // size), size, rows.shape[1]), np.float32)
    tiles.reshape(-1, rows.shape[1])[: len(rows)] = rows
    # JAX works ahead, so every tile is sent before the first answer is fetched.
    return np.concatenate([_forward(architecture, on_device, tile) for tile in tiles])[: len(rows)]


def within_plan(x: jax.Array, weights: Variables, architecture: Architecture) -> jax.Array:
    """For the JAX runner, whose rows may be float64, or not finite."""
    weights = {name: array.astype(np.float32) for name, array in weights.items()}
    network = restore(architecture, weights, training=False)
    return network(x.astype(np.float32)).astype(x.dtype) + poison(x)
