"""The compiled convolutions, against SciPy and XLA."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import phytospec as ps
from phytospec import _core
from phytospec.nn import context
from phytospec.nn.context_device import run_on_device
from phytospec.nn.foreign import has_core
from phytospec.nn.gradients import normalise, normalise_by_xla
from phytospec.nn.image_layer import Settings, by_core, by_xla

on_cpu = pytest.mark.skipif(jax.default_backend() != "cpu", reason="The core serves a CPU.")

# The images' shape, the taps, the settings, and whether a coarse image is added.
CASES = [
    ((3, 22, 18, 1), (3, 3), Settings(relu=True), False),
    ((2, 9, 7, 19), (3, 3), Settings(), False),
    ((5, 22, 18, 32), (3, 3), Settings(pools=True, relu=True), False),
    ((2, 10, 14, 16), (3, 3), Settings(relu=True), True),
    ((7, 2, 5, 16), (3, 3), Settings(), False),
    ((1, 2, 2, 16), (3, 3), Settings(), False),
    ((3, 8, 7, 16), (3, 3), Settings(2), False),
    ((3, 8, 7, 32), (1, 1), Settings(2), False),
    ((33, 1, 23, 32), (1, 3), Settings(padded=False), False),
    ((4, 1, 10, 16), (1, 3), Settings(2), False),
]


def arguments(shape, taps, adds):
    rng, (count, lines, samples, channels) = np.random.default_rng(sum(shape)), shape
    coarse = count * adds, lines // 2, samples // 2, channels
    shapes = shape, coarse, (*taps, channels, 32), (32,)
    return [rng.normal(size=each).astype(np.float32) for each in shapes]


@on_cpu
@pytest.mark.parametrize(("shape", "taps", "settings", "adds"), CASES)
def test_a_layer_and_its_gradients(shape, taps, settings, adds, instruction_set):
    assert has_core()
    given = arguments(shape, taps, adds)
    expected, back = jax.vjp(lambda *each: by_xla(*each, settings), *given)
    found, our_back = jax.vjp(lambda *each: by_core(*each, settings), *given)
    assert_allclose(found, expected, atol=2e-4)
    gradient = np.cos(expected) * (np.abs(expected) > 1e-3)  # ReLU's corner may fall either way.
    weights_back = jax.vjp(lambda *each: by_core(*given[:2], *each, settings), *given[2:])[1]
    wanted = *back(gradient), *back(gradient)[2:]
    for ours, theirs in zip((*our_back(gradient), *weights_back(gradient)), wanted, strict=True):
        assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max(initial=1e-9))


@on_cpu
def test_a_kernel_that_does_not_fit_is_refused():
    assert has_core()
    image, coarse, kernel, bias = arguments((2, 8, 8, 16), (3, 3), False)
    with pytest.raises(Exception, match="does not fit"):
        by_core(image, coarse, kernel[..., :5], bias[:5], Settings()).block_until_ready()


def random_network(inputs):
    rng, widths = np.random.default_rng(inputs), [16, 32, 16, 32]
    weights = {"output.kernel": rng.normal(size=(16, 3)), "output.bias": rng.normal(size=3)}
    for at, (before, after) in enumerate(context.layer_sizes(inputs, widths)):
        weights[f"layers.{at}.kernel"] = rng.normal(0, 0.4 / before**0.5, (9 * before, after))
        weights[f"layers.{at}.bias"] = rng.normal(0, 0.1, after)
    weights = {name: value.astype(np.float32) for name, value in weights.items()}
    return context.ContextNetwork(inputs, 3, widths, 1, weights)


def by_scipy(image, coarse, kernel, bias, pools):
    if pools:
        image = np.max([image[i::2, j::2] for i in (0, 1) for j in (0, 1)], axis=0)
    if len(coarse):
        image = image + np.kron(coarse, np.ones((2, 2, 1)))
    mixed = np.einsum("yxc,ijcf->ijyxf", image, kernel, optimize=True)
    taps = [(i, j) for i in range(3) for j in range(3)]
    sums = sum(ndimage.shift(mixed[i, j], (1 - i, 1 - j, 0), order=0) for i, j in taps)
    return np.maximum(sums + bias, 0)


@pytest.mark.parametrize("shape", [(8, 8, 1), (24, 72, 3), (56, 16, 19)])
def test_the_network_is_its_definition(shape, instruction_set):
    network = random_network(shape[2])
    image = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    hidden = context.encode_and_decode(by_scipy, network.layers, image.astype(np.float64))
    expected = hidden @ network.weights["output.kernel"] + network.weights["output.bias"]
    assert_allclose(network.scores(image), expected, atol=1e-4)


@pytest.mark.parametrize("threads", [2, 3, 12])
def test_no_cut_changes_a_bit(threads, instruction_set):
    network = random_network(3)
    image = np.random.default_rng(0).normal(size=(400, 408, 3)).astype(np.float32)
    before = ps.get_threads()
    try:
        ps.set_threads(1)
        whole = network.scores(image)
        ps.set_threads(threads)
        assert_array_equal(network.scores(image), whole)
    finally:
        ps.set_threads(before)
    first, inner = threads * context.GRID, slice(context.REACH, -context.REACH)
    lines = slice(first, first + 2 * context.REACH + context.GRID)
    assert_array_equal(network.scores(image[lines])[inner], whole[lines][inner])


def test_the_devices_tiles_give_the_same():
    network = random_network(3)
    image = np.random.default_rng(0).normal(size=(1100, 21, 3)).astype(np.float32)
    assert_allclose(network.scores(image, run_on_device), network.scores(image), atol=1e-4)


def test_layers_that_do_not_fit_are_refused():
    last = _core.Program32(16)
    kernel, bias, image = np.zeros((3, 3, 3, 16)), np.zeros(16), np.zeros((8, 8, 3))
    for layer in (0, True, None, kernel, bias), (0, False, None, kernel[1:], bias):
        with pytest.raises(ValueError, match="does not fit"):
            _core.network_scores([layer], last, image, 0, 8, 1)


@pytest.mark.parametrize(("shape", "relu"), [((3, 16), False), ((2100, 48), True)])
def test_batch_norm_and_its_gradients(shape, relu, instruction_set):
    rng = np.random.default_rng(0)
    given = [rng.normal(size=each).astype(np.float32) for each in (shape, shape[1], shape[1])]
    given[0] += 100  # A large mean must not swamp the variance.
    (expected, _), back = jax.vjp(lambda *each: normalise_by_xla(*each, relu), *given)
    (found, statistics), our_back = jax.vjp(lambda *each: normalise(*each, relu), *given)
    exact = given[0].astype(np.float64)
    assert_allclose(statistics, [exact.mean(axis=0), exact.var(axis=0)], rtol=1e-4)
    assert_allclose(found, expected, atol=2e-3)
    gradients = np.cos(expected) * (np.abs(expected) > 1e-2), np.zeros_like(statistics)
    for ours, theirs in zip(our_back(gradients), back(gradients), strict=True):
        assert_allclose(ours, theirs, atol=5e-3 * np.abs(theirs).max())
