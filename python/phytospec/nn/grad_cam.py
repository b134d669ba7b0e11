"""Grad-CAM (Selvaraju et al., 2017): where in an image a network finds its answer."""

from functools import partial
from itertools import count

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from phytospec.aliases import Floats
from phytospec.nn.catalogue import Architecture
from phytospec.nn.layers import MaxPool
from phytospec.nn.stage import Network
from phytospec.nn.variables import Variables, restore

_LEAST_SIDE = 6


def _enlarging(cells: int, pixels: int, are_centred: bool) -> Floats:
    """(pixels, cells), to interpolate. A strided convolution is centred on its first pixel."""
    stride = 1 << (-(-pixels // cells) - 1).bit_length()
    centres = stride * np.arange(cells) + are_centred * (stride - 1) / 2
    return np.array([np.interp(np.arange(pixels), centres, cell) for cell in np.eye(cells)]).T


@partial(jax.jit, static_argnames=("architecture", "classify"))
def _heat(
    architecture: Architecture, classify: bool, weights: Variables, rows: jax.Array
) -> jax.Array:
    network = restore(architecture, weights, training=False)
    maps: list[jax.Array] = []

    def note(x: jax.Array) -> jax.Array:
        maps.append(x)
        return x

    network(rows, note)
    # The last maps of a deep network may be single pixels, which say nothing about place.
    layer = max((i for i, x in enumerate(maps) if min(x.shape[1:3]) >= _LEAST_SIDE), default=0)

    def evidence(chosen: jax.Array) -> jax.Array:
        places = count()
        outputs = network(rows, lambda x: chosen if next(places) == layer else x)
        if outputs.shape[1] == 1:
            return (jnp.abs(outputs) if classify else outputs).sum()
        return (outputs.max(axis=1) - outputs.mean(axis=1)).sum()

    importance = jax.grad(evidence)(maps[layer]).mean(axis=(1, 2), keepdims=True)
    heat = jax.nn.relu((importance * maps[layer]).sum(axis=-1))
    assert architecture.image is not None
    is_pooled = any(isinstance(part, MaxPool) for _, part in nnx.iter_graph(network))
    down, across = map(_enlarging, heat.shape[1:], architecture.image[:2], [is_pooled] * 2)
    return jnp.einsum("ia,nab,jb->nij", down, heat, across)


def grad_cam(network: Network, classify: bool, rows: Floats) -> Floats:
    """(rows, height, width), each scaled to a peak of 1, for the class that the network chose."""
    heat = np.asarray(_heat(network.architecture, classify, network.weights, rows))
    peak = heat.max(axis=(1, 2), keepdims=True)
    return heat / np.where(peak > 0, peak, 1)
