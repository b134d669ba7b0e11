"""Layers and attention blocks against plain NumPy, in 1-D and 2-D."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from numpy.testing import assert_allclose
from scipy import ndimage
from scipy.special import expit, softmax

from phytospec.nn import attention, layers
from phytospec.nn.gradients import largest, normalise

SHAPES = pytest.mark.parametrize("shape", [(13, 32), (10, 11, 32)])


def at_random(module, rng):
    """Every weight is drawn, so that none hides behind a zero."""
    for path, variable in nnx.iter_graph(module):
        if isinstance(variable, nnx.Param | nnx.BatchStat):
            values = rng.normal(0, 0.3, variable.shape).astype(np.float32)
            variable.set_value(1 + values**2 if path[-1] == "var" else values)
    module.eval()
    return module


def run(module, x):
    return np.asarray(jax.jit(lambda x: module(x))(x.astype(np.float32)))


def dense(layer, x):
    return x @ layer.kernel.get_value() + (0 if layer.bias is None else layer.bias.get_value())


def correlate(x, kernel):
    """(n, positions..., channels) with (taps..., channels, filters), padded with zeros."""
    return np.stack(
        [
            sum(
                ndimage.correlate(x[..., channel], kernel[None, ..., channel, out], mode="constant")
                for channel in range(x.shape[-1])
            )
            for out in range(kernel.shape[-1])
        ],
        axis=-1,
    )


def strided(x, stride):
    return x[:, *[slice(None, None, stride)] * (x.ndim - 2)]


@pytest.mark.parametrize("shape", [(13, 3), (10, 11, 3), (1, 2, 3)])
@pytest.mark.parametrize(("width", "stride"), [(1, 2), (3, 1), (3, 2), (7, 2)])
def test_convolutions(rng, shape, width, stride):
    x, taps = rng.normal(size=(2, *shape)), [width] * (len(shape) - 1)
    layer = at_random(layers.Convolution(shape, 4, width, stride, bias=False), rng)
    expected = strided(correlate(x, layer.kernel.get_value().reshape(*taps, 3, 4)), stride)
    assert layer.shape == expected.shape[1:]
    assert_allclose(run(layer, x), expected, atol=1e-5)

    layer = at_random(layers.DepthwiseConvolution(shape, width, stride), rng)
    kernel = layer.kernel.get_value().reshape(*taps, 3, 1) * np.eye(3)
    assert_allclose(run(layer, x), strided(correlate(x, kernel), stride), atol=1e-5)


def test_pools(rng):
    x = rng.normal(size=(2, 7, 8, 3))
    padded = np.pad(x, ((0, 0), (0, 2), (0, 1), (0, 0)), constant_values=-9)
    largest = padded.reshape(2, 3, 3, 3, 3, 3).max(axis=(2, 4))
    assert_allclose(run(layers.MaxPool(x.shape[1:], 3, whole=True), x), largest, rtol=1e-6)
    assert_allclose(run(layers.MaxPool(x.shape[1:], 3), x), largest[:, :2, :2], rtol=1e-6)
    for is_largest, expected in [
        (True, ndimage.maximum_filter(x, (1, 3, 3, 1))),
        (False, ndimage.uniform_filter(x, (1, 3, 3, 1), mode="constant")),
    ]:
        found = run(layers.SlidingPool(x.shape[1:], largest=is_largest), x)
        assert_allclose(found, strided(expected, 2), atol=1e-6)


def test_our_gradients_equal_those_of_jax(rng):
    def plain_norm(x, scale, bias):
        return (x - x.mean(0)) / jnp.sqrt(x.var(0) + 1e-5) * scale + bias

    def gradients(function, arrays):
        total = jax.grad(lambda arrays: jnp.sin(function(*arrays)).sum())
        with jax.default_matmul_precision("highest"):
            return jax.jit(total)(arrays)

    for ours, plain, shapes in [
        (lambda pools: largest(pools, 3), lambda pools: pools.max(axis=1), [(5, 3, 4)]),
        (lambda *arrays: normalise(*arrays, False)[0], plain_norm, [(20, 16), (16,), (16,)]),
    ]:
        arrays = [rng.normal(size=shape).astype(np.float32) for shape in shapes]
        for found, expected in zip(gradients(ours, arrays), gradients(plain, arrays), strict=True):
            assert_allclose(found, expected, atol=1e-4)


def test_dropout_is_fair_and_fresh():
    layer = layers.Dropout(0.3)
    layer.seed.set_value(jnp.uint32(0))
    first, second = (np.asarray(layer(jnp.ones((400, 250)))) for _ in range(2))
    assert np.unique(first).tolist() == pytest.approx([0, 1 / 0.7])
    assert first.mean() == pytest.approx(1, abs=0.01)
    for other in (second, np.roll(first, 1, axis=0), np.roll(first, 1, axis=1)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.015


def over_positions(reduce, x):
    return reduce(x, axis=tuple(range(1, x.ndim - 1)), keepdims=True)


def perceptron(block, summary):
    return dense(block.expand, np.maximum(dense(block.squeeze, summary), 0))


@SHAPES
def test_squeeze_and_excitation(rng, shape):
    block, x = at_random(attention.SqueezeExcitation(shape), rng), rng.normal(size=(3, *shape))
    assert_allclose(
        run(block, x), x * expit(perceptron(block, over_positions(np.mean, x))), atol=1e-5
    )


@SHAPES
def test_efficient_channel_attention(rng, shape):
    block = at_random(attention.EfficientChannelAttention(shape), rng)
    x, kernel = rng.normal(size=(3, *shape)), block.convolution.kernel.get_value().ravel()
    logits = ndimage.correlate1d(over_positions(np.mean, x), kernel, mode="constant")
    assert_allclose(run(block, x), x * expit(logits), atol=1e-5)


def test_the_width_of_eca_follows_the_channels():
    blocks = [attention.EfficientChannelAttention((4, n)) for n in (4, 16, 64, 128, 512, 2048)]
    assert [block.convolution.width for block in blocks] == [1, 3, 3, 5, 5, 7]


@SHAPES
def test_non_local(rng, shape):
    block, x = at_random(attention.NonLocal(shape), rng), rng.normal(size=(3, *shape))
    rows, norm = x.reshape(3, -1, 32), block.norm
    weights = softmax(dense(block.query, rows) @ dense(block.key, rows).mT / 4, axis=2)
    mixed = dense(block.output, weights @ dense(block.value, rows)) - norm.mean.get_value()
    added = mixed / np.sqrt(norm.var.get_value() + 1e-5) * norm.scale.get_value()
    assert_allclose(run(block, x), x + added.reshape(x.shape) + norm.bias.get_value(), atol=1e-4)


@SHAPES
def test_cbam(rng, shape):
    block, x = at_random(attention.BlockAttention(shape), rng), rng.normal(size=(3, *shape))
    gated = x * expit(sum(perceptron(block, over_positions(f, x)) for f in (np.mean, np.max)))
    kernel = block.spatial.kernel.get_value().reshape(*[7] * (len(shape) - 1), 2, 1)
    logits = correlate(np.stack([gated.mean(-1), gated.max(-1)], -1), kernel)
    assert_allclose(run(block, x), gated * expit(logits), atol=1e-5)
