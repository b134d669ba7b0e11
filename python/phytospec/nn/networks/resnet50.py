"""A ResNet-50 for patches of a cube."""

import jax
from flax import nnx

from phytospec.nn.blocks import Bottleneck, ConvolutionUnit, Tower
from phytospec.nn.catalogue import Shape
from phytospec.nn.layers import SlidingPool
from phytospec.nn.networks.backbones import PooledTower


def _leaky_relu(x: jax.Array) -> jax.Array:
    return nnx.leaky_relu(x, 0.1)


class HyperspectralResNet50(PooledTower):
    """With `widened=False` and `first_kernel=7`, it is the standard one, with leaky ReLU.

    `widened` doubles the stem and the first stage's inner width, and halves the last convolution.
    """

    def __init__(
        self,
        image: Shape,
        outputs: int,
        *,
        widened: bool = True,
        first_kernel: int = 3,
        width: int = 64,
        depths: Shape = (3, 4, 6, 3),
    ) -> None:
        first = 2 * width if widened else width
        tower = Tower(image).add(ConvolutionUnit, first, first_kernel, 2, _leaky_relu)
        tower.add(SlidingPool, largest=True)
        for stage, depth in enumerate(depths):
            for block in range(depth):
                is_last = (stage, block) == (len(depths) - 1, depth - 1)
                filters = (2 if widened and is_last else 4) * width << stage
                stride = 2 if stage and block == 0 else 1
                tower.add(
                    Bottleneck, width << stage if stage else first, filters, stride, _leaky_relu
                )
        super().__init__(tower, outputs)
