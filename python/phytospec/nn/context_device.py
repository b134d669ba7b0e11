"""The context network's map on JAX's device, in tiles of a few sizes."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from phytospec.aliases import Floats
from phytospec.engine.jax_ops import EXACT
from phytospec.nn.context import GRID, REACH, ContextNetwork, encode_and_decode
from phytospec.nn.image_layer import Settings, by_xla

_LONGEST_TILE = 1024


@jax.jit
def _scores(weights: Any, output: Any, tile: jax.Array, lines: int, samples: int) -> jax.Array:
    """The image fills so many of the tile's lines and samples. The rest stays padding."""

    def layer(image: Any, coarse: Any, kernel: Any, bias: Any, pools: bool) -> jax.Array:
        result = by_xla(image, coarse, kernel, bias, Settings(pools=pools, relu=True))
        down, across = jnp.indices(result.shape[1:3]) * (len(tile) // result.shape[1])
        return result * ((down < lines) & (across < samples))[..., None]

    hidden = encode_and_decode(layer, weights, tile[None])[0]
    return jnp.dot(hidden, output[0], precision=EXACT) + output[1]


def _tiles(size: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one axis: each tile, the tile with its margins, and its place within those."""
    step = size if size <= _LONGEST_TILE else _LONGEST_TILE - 2 * REACH
    for start, stop in pairwise([*range(0, size, step), size]):
        first = max(0, start - REACH)
        yield slice(start, stop), slice(first, stop + REACH), slice(start - first, stop - first)


def run_on_device(network: ContextNetwork, cells: Floats, _: range) -> Floats:
    """A tile's sides are powers of two, since each new shape must be compiled."""
    output = network.weights["output.kernel"], network.weights["output.bias"]
    weights = jax.device_put((network.layers, output))
    sides = [min(_LONGEST_TILE, max(16 * GRID, 1 << (n - 1).bit_length())) for n in cells.shape[:2]]
    scores = np.empty((*cells.shape[:2], network.outputs), np.float32)
    before = None
    for down, across in product(*map(_tiles, cells.shape[:2])):
        place, wider, inner = zip(down, across, strict=True)
        lines, samples, channels = cells[wider].shape
        tile = np.zeros((*sides, channels), np.float32)
        tile[:lines, :samples] = cells[wider]
        found = _scores(*weights, tile, lines, samples)
        found.copy_to_host_async()
        if before:  # The device works on this tile meanwhile.
            scores[before[0]] = np.asarray(before[1])[before[2]]
        before = place, found, inner
    scores[place] = np.asarray(found)[inner]
    return scores
