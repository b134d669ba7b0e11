"""Each network's layers against its paper, and on other sizes. Nothing here is compiled."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from phytospec.nn import attention, blocks, layers
from phytospec.nn.catalogue import BACKBONES, NAMES, Architecture, Takes, takes
from phytospec.nn.networks import build


def make(name, bands=0, image=None, outputs=4, **options):
    return build(Architecture.of(name, bands, image, outputs, options))


def within(module, kind):
    return [part for _, part in nnx.iter_graph(module) if type(part) is kind]


def shapes_through(steps, *shape):
    """What each step really gives, without the batch."""

    def trace(x):
        return [x := step(x) for step in steps()]

    return [each.shape[1:] for each in jax.eval_shape(trace, np.ones((2, *shape), np.float32))]


def test_the_maize_cnn():
    def steps():
        chain = make("maize-cnn", 48, outputs=1).layers()
        return [step for step in chain if step is not nnx.relu and type(step) is not layers.Dropout]

    assert shapes_through(steps, 48, 1) == [
        *[(46, 32), (23, 32), (21, 64), (10, 64), (8, 128), (4, 128)],
        *[(512,), (64,), (1,)],
    ]
    assert [layer.rate for layer in within(make("maize-cnn", 48), layers.Dropout)] == [0.3] * 3
    assert len(within(make("maize-cnn", 48, batch_norm=True), layers.BatchNorm)) == 3


@pytest.mark.parametrize(
    ("name", "width", "activation", "filters", "lengths"),
    [
        ("potato-classifier", 1, jnp.tanh, [16, 16, 64, 64, 64, 64], [256, 86, 86, 29, 29, 10]),
        (
            "potato-regressor",
            3,
            nnx.relu,
            [16, 16, 64, 64, 128, 128, 64, 64],
            [256, 86, 86, 29, 29, 10, 10, 4],
        ),
    ],
)
def test_the_potato_networks(name, width, activation, filters, lengths):
    network = make(name, 256)
    assert [block.shape for block in network.blocks] == list(zip(lengths, filters, strict=True))
    assert {(b.convolution.width, b.activation) for b in network.blocks} == {(width, activation)}
    assert [b.pool and b.pool.sizes for b in network.blocks] == [None, (3,)] * (len(filters) // 2)
    assert (network.hidden, network.output.kernel.shape) == (None, (64 * lengths[-1], 4))


def test_ssfnet():
    network = make("ssfnet", 128, (256, 256, 6)).network
    spatial, spectral = network.spatial.blocks, network.spectral.blocks
    assert [block.shape[0] for block in spatial] == [128, 64, 32, 16, 8, 4, 2, 1]
    assert spatial[0].body.blocks[0].convolution.kernel.shape[0] == 3 * 3 * 6
    assert [type(block) for block in spatial] == [blocks.Residual] * 8
    assert [len(within(b, attention.EfficientChannelAttention)) for b in spatial] == [1] * 8
    assert [type(block) for block in spectral] == [blocks.Residual] * 6 + [attention.NonLocal]
    assert [block.shape[0] for block in spectral] == [128, 128, 64, 64, 64, 32, 32]
    assert network.output.kernel.shape == (32 * 64 + 64, 4)


def test_the_resnet50_and_its_three_changes():
    standard = make("hyperspectral-resnet50", 0, (224, 224, 3), 1000, widened=False, first_kernel=7)
    weights = jax.tree.leaves(nnx.state(standard, nnx.Param))
    assert sum(array.size for array in weights) == 25_557_032  # As published for ResNet-50.
    assert standard.network.tower.shape == (7, 7, 2048)

    stem, _, *bottlenecks = make("hyperspectral-resnet50", 0, (64, 64, 125)).network.tower.blocks
    assert stem.convolution.kernel.shape == (3 * 3 * 125, 128)
    assert bottlenecks[0].body.blocks[1].shape == (16, 16, 128)
    assert [block.shape[-1] for block in bottlenecks] == (
        [256] * 3 + [512] * 4 + [1024] * 6 + [2048, 2048, 1024]
    )
    assert stem.activation(jnp.float32(-1)) == pytest.approx(-0.1)


def test_the_cbam_cnn():
    def steps():
        return make("cbam-cnn", 0, (12, 12, 10)).network.tower.blocks

    assert [type(step) for step in steps()] == (
        [blocks.ConvolutionUnit, attention.BlockAttention, layers.MaxPool] * 2
    )
    assert shapes_through(steps, 12, 12, 10) == [
        *[(12, 12, 16), (12, 12, 16), (6, 6, 16)],
        *[(6, 6, 32), (6, 6, 32), (3, 3, 32)],
    ]
    assert steps()[0].convolution.kernel.shape == (3 * 3 * 10, 16)
    assert not within(make("cbam-cnn", 0, (12, 12, 10), attention="none"), attention.BlockAttention)


@pytest.mark.parametrize(("form", "sizes"), [("1d", (128,)), ("2d", (0, (64, 64, 6)))])
def test_the_backbones_have_their_own_blocks(form, sizes):
    made = {name: make(f"{name}-{form}", *sizes) for name in BACKBONES}
    assert len(within(made["resnet"], blocks.Residual)) == 8
    assert len(within(made["densenet"], blocks.DenseLayer)) == 8
    for name, widths, excitations in (("mobilenet", {3}, 0), ("efficientnet", {3, 5}, 7)):
        assert {d.width for d in within(made[name], layers.DepthwiseConvolution)} == widths
        assert len(within(made[name], attention.SqueezeExcitation)) == excitations
    for name, kind, count in [
        ("se", attention.SqueezeExcitation, 8),
        ("eca", attention.EfficientChannelAttention, 8),
        ("non-local", attention.NonLocal, 1),
    ]:
        assert len(within(make(f"resnet-{form}", *sizes, attention=name), kind)) == count


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("bands", "image"), [(1, (1, 1, 1)), (5, (2, 7, 3)), (2151, (33, 20, 6))])
def test_every_network_builds_on_any_size(name, bands, image):
    architecture = Architecture.of(
        name,
        bands if Takes.SPECTRUM in takes(name) else 0,
        image if Takes.IMAGE in takes(name) else None,
        3,
        {},
    )
    rows = np.ones((2, architecture.inputs), np.float32)
    assert jax.eval_shape(lambda x: build(architecture)(x), rows).shape == (2, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attention": "bam"}, "none, se, eca, non-local, cbam"),
        ({"colours": "lab"}, "image of RGB and LAB"),
        ({"heads": 2}, "do not suit resnet-2d"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(ValueError, match=message):
        make("resnet-2d", 0, (8, 8, 3), **options)
