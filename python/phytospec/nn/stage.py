"""A trained network as a stage: a name, options and weights."""

from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING, Any

from phytospec.aliases import Array, Floats
from phytospec.engine.stages import BlockStage, Stage
from phytospec.nn.catalogue import Architecture, Shape
from phytospec.nn.lowering import lower

if TYPE_CHECKING:
    from phytospec.engine.jax_ops import JaxOp


@dataclass(eq=False)
class Network(BlockStage, saved_as="Network"):
    inputs: int
    n_outputs: int
    name: str
    options: dict[str, Any]
    weights: dict[str, Array]  # By Flax attribute path, such as "blocks.0.convolution.bias".
    image: Shape | None = None  # The shape of the last inputs, if they are an image.
    outline: list[dict[str, Any]] | None = None  # A plain network's layers; else empty.

    @property
    def outputs(self) -> int:
        return self.n_outputs

    @property
    def architecture(self) -> Architecture:
        bands = self.inputs - (prod(self.image) if self.image else 0)
        return Architecture.of(self.name, bands, self.image, self.n_outputs, self.options)

    def __post_init__(self) -> None:
        if self.outline is None:
            from phytospec.nn.outline import outline

            self.outline = outline(self.architecture)

    def lowered(self) -> list[Stage]:
        stages = lower(self.inputs, self.outline, self.weights) if self.outline else [self]
        if stages[-1].outputs != self.outputs:
            raise ValueError(f"The model's weights do not fit the network {self.name}.")
        return list(stages)

    def jax_op(self) -> "JaxOp":
        from phytospec.engine.jax_ops import JaxOp
        from phytospec.nn.inference import within_plan

        # Its widest layer holds about a hundred values for each of its inputs.
        return JaxOp(within_plan, (self.weights,), (self.architecture,), 100 * self.inputs)

    def __call__(self, rows: Floats) -> Floats:
        from phytospec.nn.inference import run_network

        return run_network(self.architecture, self.weights, rows)
