"""A trained network as a stage: a name, options and weights."""

from dataclasses import dataclass
from math import prod
from typing import Any

from phytospec.aliases import Array, Floats
from phytospec.nn.catalogue import Architecture, Shape
from phytospec.plan.stages import BlockStage


@dataclass(eq=False)
class Network(BlockStage):
    inputs: int
    n_outputs: int
    name: str
    options: dict[str, Any]
    weights: dict[str, Array]  # By Flax attribute path, such as "blocks.0.convolution.bias".
    image: Shape | None = None  # The shape of the last inputs, if they are an image.

    @property
    def outputs(self) -> int:
        return self.n_outputs

    @property
    def takes_gaps(self) -> bool:
        return self.image is not None

    @property
    def architecture(self) -> Architecture:
        bands = self.inputs - (prod(self.image) if self.image else 0)
        return Architecture.of(self.name, bands, self.image, self.n_outputs, self.options)

    def __call__(self, rows: Floats) -> Floats:
        from phytospec.nn.inference import run_network

        return run_network(self.architecture, self.weights, rows)
