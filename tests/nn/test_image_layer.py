"""The context network's layer, against SciPy, and its gradients against XLA's."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from phytospec import _core
from phytospec.nn.image_layer import by_xla, image_layer

# The channels, whether it pools, and whether it adds a coarse image.
KINDS = [
    (1, False, False),
    (3, False, False),
    (19, False, False),
    (32, True, False),
    (16, False, True),
]


def arguments(channels, adds, shape=(10, 14), count=2):
    rng, (lines, samples) = np.random.default_rng(channels), shape
    coarse = count * adds, lines // 2, samples // 2, channels
    shapes = (count, *shape, channels), coarse, (3, 3, channels, 32), (32,)
    return [rng.normal(size=each).astype(np.float32) for each in shapes]


@pytest.mark.parametrize("shape", [(2, 2), (10, 14), (70, 130)])
@pytest.mark.parametrize(("channels", "pools", "adds"), KINDS)
def test_it_is_a_correlation(channels, pools, adds, shape, instruction_set):
    image, coarse, kernel, bias = given = arguments(channels, adds, shape)
    seen = image[1].astype(np.float64)
    if pools:
        seen = np.max([seen[i::2, j::2] for i in (0, 1) for j in (0, 1)], axis=0)
    if adds:
        seen += np.kron(coarse[1], np.ones((2, 2, 1)))
    found = _core.convolve_images(*given, pools, 3)
    for out in (0, 17, 31):
        parts = (
            ndimage.correlate(seen[..., at], kernel[..., at, out], mode="constant")
            for at in range(channels)
        )
        assert_allclose(found[1, ..., out], np.maximum(sum(parts) + bias[out], 0), atol=1e-4)
    assert_array_equal(found, _core.convolve_images(*given, pools, 1))


@pytest.mark.parametrize(("channels", "pools", "adds"), KINDS)
def test_its_gradients(channels, pools, adds, instruction_set):
    given = arguments(channels, adds, (22, 18))
    expected, found = (
        jax.grad(lambda *each, layer=layer: (layer(*each, pools) ** 2).mean(), (0, 1, 2, 3))(*given)
        for layer in (by_xla, image_layer)
    )
    first = 0 if pools or adds else 2  # Data need no gradient.
    for ours, theirs in zip(found[first:], expected[first:], strict=True):
        assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max(initial=1e-9))


def test_training_on_a_cpu_uses_the_core():
    assert set(_core.xla_functions()) == {"phytospec_convolve", "phytospec_convolve_back"}


@pytest.mark.parametrize(
    ("at", "shape", "pools"),
    [
        (0, (2, 9, 14, 16), True),
        (1, (2, 5, 6, 16), False),
        (2, (3, 3, 15, 32), False),
        (3, (31,), False),
    ],
)
def test_shapes_that_do_not_fit_are_refused(at, shape, pools):
    given = arguments(16, at == 1)
    given[at] = np.zeros(shape, np.float32)
    with pytest.raises(ValueError, match=r"images|kernel"):
        _core.convolve_images(*given, pools, 1)
