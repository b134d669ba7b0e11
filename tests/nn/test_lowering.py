"""Plain networks in the C++ runner, against Flax."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from phytospec.engine.convolution import ConvolutionLayer
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Plan
from phytospec.nn import layers
from phytospec.nn.catalogue import Architecture
from phytospec.nn.lowering import lower
from phytospec.nn.networks import build
from phytospec.nn.outline import outline_of
from phytospec.nn.variables import LEARNED, values_of
from tests import planted


class Chain(nnx.Module):
    """Layers of any kind and size, in any order."""

    def __init__(self, bands, rng):
        self.parts, shape = nnx.List(), (bands, 1)
        for kind in rng.choice(["convolution", "convolution", "norm", "pool", "activation"], 9):
            if kind == "convolution":
                width = int(rng.choice([1, 2, 3, 3, 3, 5]))
                options = {
                    "padded": shape[0] < width or rng.random() < 0.5,
                    "bias": rng.random() < 0.7,
                }
                self.parts.append(
                    layers.Convolution(shape, int(rng.integers(1, 24)), width, **options)
                )
            elif kind == "norm":
                self.parts.append(layers.BatchNorm(shape[-1]))
            elif kind == "pool":
                self.parts.append(
                    layers.MaxPool(shape, int(rng.integers(2, 5)), whole=rng.random() < 0.5)
                )
            else:
                self.parts.append([nnx.relu, jnp.tanh][rng.integers(2)])
            shape = getattr(self.parts[-1], "shape", shape)
        dense = layers.Dense(shape[0] * shape[1], 7), layers.BatchNorm(7), jnp.tanh
        self.parts.extend([layers.flatten, *dense, layers.Dense(7, 3)])

    def layers(self):
        return self.parts

    def __call__(self, x):
        x = x[..., None]
        for part in self.parts:
            x = part(x)
        return x


def lowered(network, bands, rng):
    layers.initialise(network, rng)
    for path, variable in nnx.iter_graph(network):
        if isinstance(variable, nnx.Param | nnx.BatchStat) and path[-1] != "kernel":
            values = rng.normal(0, 0.5, variable.shape).astype(np.float32)
            variable.set_value(0.5 + values**2 if path[-1] == "var" else values)
    network.eval()
    return Plan(bands, lower(bands, outline_of(network), values_of(network, LEARNED)))


CASES = [("chain", bands) for bands in range(1, 60, 4)] + [
    (name, bands)
    for name in ("maize-cnn", "potato-classifier", "potato-regressor")
    for bands in (3, 22, 48, 131)
]


@pytest.fixture(scope="module", params=CASES, ids=str)
def case(request):
    name, bands = request.param
    rng = np.random.default_rng(bands)
    options = {"batch_norm": True} if (name, bands) == ("maize-cnn", 22) else {}
    network = (
        Chain(bands, rng)
        if name == "chain"
        else build(Architecture.of(name, bands, None, 3, options))
    )
    plan, x = lowered(network, bands, rng), rng.normal(0, 1.5, (150, bands)).astype(np.float32)
    return plan, x, np.asarray(jax.jit(lambda x: network(x))(x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_equals_flax(case, instruction_set, dtype):
    plan, x, expected = case
    assert_allclose(plan.transform(x.astype(dtype)), expected, atol=2e-5)


def test_no_pixel_depends_on_the_mask_the_threads_or_a_bad_neighbour(case, rng, on_threads):
    plan, x, _ = case
    whole, cube = plan.transform(x).reshape(3, 50, 3), x.reshape(3, 50, -1).copy()
    cube[0, 3, -1], cube[2, 40, 0] = np.nan, -np.inf
    mask = (rng.random((3, 50)) < 0.4) | ~np.isfinite(cube).all(axis=2)
    good = mask & np.isfinite(cube).all(axis=2)
    for values, labels in on_threads(lambda: plan.run(Pixels.of(cube), mask, classify=True)):
        assert_array_equal(values, whole * good[..., None])
        assert_array_equal(labels, (whole.argmax(axis=2) + 1) * good)


def test_other_networks_are_left_to_jax():
    assert outline_of(build(Architecture.of("resnet-1d", 20, None, 2, {}))) == []


@pytest.mark.parametrize("change", [{"margin": 3}, {"positions": 8}, {"inputs": 13}, {"pool": 0}])
def test_a_layer_that_would_read_past_its_input_is_refused(change):
    sizes = {"inputs": 12, "margin": 1, "positions": 6} | change
    layer = ConvolutionLayer(kernel=np.ones((4, 3, 2)), bias=np.ones(4), **sizes)
    with pytest.raises(ValueError, match="do not fit"):
        layer.append_to(ps._core.Program32(sizes["inputs"]))


def test_the_command_maps_with_a_plain_network_without_jax(tmp_path):
    ps.train(planted.table(), recipe="maize-leaf-blight", epochs=1).save(tmp_path / "m")
    cube = planted.study(2).open(0)
    cube.save(tmp_path / "c.hdr")
    words = "-X", "importtime", "-m", "phytospec", "map", "m", "c.hdr", "--backend", "native"
    done = subprocess.run(
        [sys.executable, *words, "--out", "."],
        cwd=tmp_path,
        check=True,
        capture_output=True,
        text=True,
    )
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"jax", "flax", "sklearn", "matplotlib", "numba"}
