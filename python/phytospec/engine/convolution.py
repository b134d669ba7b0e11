"""A layer of a plain 1-D network, as a stage. Model files hold the network, not these."""

from dataclasses import dataclass

from phytospec import _core
from phytospec.aliases import Floats
from phytospec.engine.stages import NativeStage


@dataclass(eq=False)
class ConvolutionLayer(NativeStage):
    """Convolution, max-pooling and an activation, on values that go position by position.

    Of the convolution, `positions` are computed. The first window starts `margin` before the input.
    """

    inputs: int
    kernel: Floats  # (filters, width, channels)
    bias: Floats
    margin: int
    positions: int
    pool: int = 1
    activation: str | None = None  # "relu" or "tanh"

    @property
    def outputs(self) -> int:
        return -(-self.positions // max(1, self.pool)) * len(self.kernel)

    def append_to(self, program: _core.Program32) -> None:
        filters, width, channels = self.kernel.shape
        self._append(
            program,
            "convolution",
            filters=filters,
            width=width,
            channels=channels,
            margin=self.margin,
            positions=self.positions,
            pool=self.pool,
            relu=self.activation == "relu",
            tanh=self.activation == "tanh",
            weights=self.kernel,
            bias=self.bias,
        )
