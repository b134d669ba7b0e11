"""The context network: a small encoder-decoder, which judges each pixel among its neighbours.

`encode_and_decode` is its one definition. Flax trains that, and the compiled core maps with it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from phytospec import _core
from phytospec.aliases import Array, Floats
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Stage
from phytospec.threads import get_threads

NAME = "context"
# In cells, which are pixels after binning. An answer depends on no line further than `REACH` from
# its band of the `GRID`.
GRID, REACH = 16, 64
_COARSEST = 8  # The side of a cell at the last scale.
_MOST_BINNING = 64
NO_IMAGES = np.zeros((0, 1, 1, 1), np.float32)

Layer = Callable[[Any, Any, Any, Any, bool], Any]  # As in `nn.image_layer`.
Runner = Callable[["ContextNetwork", Floats, range], Floats]  # Scores, right in these lines.


def layer_sizes(inputs: int, widths: Sequence[int]) -> list[tuple[int, int]]:
    """Each layer's channels, in and out. `widths` are those of the four scales."""
    sizes = [(inputs, widths[0])]
    for finer, coarser in pairwise(widths):
        sizes += [(finer, coarser), (coarser, coarser)]
    return [*sizes, *pairwise(widths[::-1]), (widths[0], widths[0])]


def encode_and_decode(layer: Layer, weights: Sequence[tuple[Any, Any]], images: Any) -> Any:
    """`weights` are each layer's kernel, as (taps * inputs, outputs), and its bias."""
    remaining = iter(weights)

    def apply(image: Any, coarse: Any = NO_IMAGES, pools: bool = False) -> Any:
        kernel, bias = next(remaining)
        return layer(image, coarse, kernel.reshape(3, 3, -1, len(bias)), bias, pools)

    scales = [apply(images)]
    for _ in range(3):
        scales.append(apply(apply(scales[-1], pools=True)))
    result = apply(scales.pop())
    while scales:
        result = apply(scales.pop(), result)
    return result


def _wiring(weights: Sequence[tuple[Array, Array]]) -> list[Any]:
    """The layers, as `cpp/convolution/network.hpp` takes them."""
    layers = []

    def note(source: int, coarse: Any, kernel: Array, bias: Array, pools: bool) -> int:
        layers.append((source, pools, None if coarse is NO_IMAGES else coarse, kernel, bias))
        return len(layers)

    encode_and_decode(note, weights, 0)
    return layers


def run_by_core(network: "ContextNetwork", cells: Floats, lines: range) -> Floats:
    kernel, bias = network.weights["output.kernel"], network.weights["output.bias"]
    output = Plan(len(kernel), [Affine.dense(kernel.T, bias)]).program(cells.dtype)
    return _core.network_scores(
        _wiring(network.layers), output, cells, lines.start, lines.stop, get_threads()
    )


def _filled_up(image: Array, step: int) -> Array:
    """To whole steps, with copies of its last line and sample."""
    extra = [(0, -size % step) for size in image.shape[:2]]
    return np.pad(image, [*extra, (0, 0)], "edge") if any(map(any, extra)) else image


def binned(image: Floats, binning: int) -> Floats:
    """The mean of each square of pixels."""
    if binning == 1:
        return image
    image = _filled_up(image, binning)
    lines: Any = sum(image[start::binning] for start in range(binning))
    return np.asarray(sum(lines[:, start::binning] for start in range(binning)) / binning**2)


def _stretched(image: Floats, binning: int, axis: int) -> Floats:
    """Linear interpolation, from the cells' centres to the pixels'."""
    cells = np.moveaxis(image, axis, 0)
    steps = np.diff(cells, axis=0, prepend=cells[:1], append=cells[-1:])
    stretched = np.empty_like(cells, shape=(len(cells) * binning, *cells.shape[1:]))
    for start in range(binning):
        offset = (start + 0.5) / binning - 0.5
        stretched[start::binning] = cells + offset * (steps[1:] if offset > 0 else steps[:-1])
    return np.moveaxis(stretched, 0, axis)


@dataclass(eq=False)
class ContextNetwork(Stage, saved_as="ContextNetwork"):
    """Unlike other stages, it takes an image, and not single spectra."""

    inputs: int
    n_outputs: int
    widths: list[int]
    binning: int
    weights: dict[str, Array]  # By Flax attribute path.

    def __post_init__(self) -> None:
        shapes: dict[str, tuple[int, ...]] = {
            "output.kernel": (self.widths[0], self.n_outputs),
            "output.bias": (self.n_outputs,),
        }
        for at, (inputs, outputs) in enumerate(layer_sizes(self.inputs, self.widths)):
            shapes |= {
                f"layers.{at}.kernel": (9 * inputs, outputs),
                f"layers.{at}.bias": (outputs,),
            }
        is_possible = len(self.widths) == 4 and 0 < self.binning <= _MOST_BINNING
        if not is_possible or shapes != {name: each.shape for name, each in self.weights.items()}:
            raise ValueError("The model's weights do not fit the context network.")

    @property
    def outputs(self) -> int:
        return self.n_outputs

    @property
    def layers(self) -> list[tuple[Array, Array]]:
        own, count = self.weights, len(self.weights) // 2 - 1
        return [(own[f"layers.{at}.kernel"], own[f"layers.{at}.bias"]) for at in range(count)]

    @property
    def products_per_pixel(self) -> float:
        products = 0.0

        def count(share: float, _: Any, kernel: Array, __: Array, pools: bool) -> float:
            nonlocal products
            share /= 4 if pools else 1
            products += share * kernel.size
            return share

        encode_and_decode(count, self.layers, self.binning**-2)
        return products

    def scores(
        self, image: Floats, run: Runner = run_by_core, lines: range | None = None
    ) -> Floats:
        """From finite (lines, samples, inputs) to each class's log odds, at least in `lines`."""
        binning = self.binning
        cells = _filled_up(binned(image.astype(np.float32, copy=False), binning), _COARSEST)
        wanted = range(len(cells))
        if lines is not None:  # Stretching takes one more cell on each side.
            wanted = wanted[max(0, lines.start // binning - 1) : max(0, lines.stop) // binning + 2]
        scores = run(self, cells, wanted or range(0))
        if binning > 1:
            scores = _stretched(_stretched(scores, binning, 1), binning, 0)
        return scores[: image.shape[0], : image.shape[1]]
