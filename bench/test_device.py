"""From host memory to a map, by JAX and by PyTorch, on a GPU if there is one."""

import numpy as np
import torch
from numpy.testing import assert_allclose

import phytospec as ps
from bench import torch_context, torch_networks
from bench.scenes import USUAL, photograph, size, train_on_coffee

DEVICE = "GPU" if torch.cuda.is_available() else "CPU"


def in_memory(scene):
    counts = np.fromfile(scene.folder / "leaf.raw", np.uint16).reshape(520, 260, 696).swapaxes(1, 2)
    return ps.Cube(counts, scene.wavelengths).calibrate(**scene.references)


def race_maps(race, name, model, cube, by_torch):
    contenders = {
        "phytospec": lambda: model.map(cube, None, backend="jax"),
        "(the C++ runner)": lambda: model.map(cube, None, backend="native"),
        "PyTorch": by_torch,
    }
    race(f"Map by JAX on the {DEVICE}, {name}: {size(cube.shape)}", contenders)


def test_the_maize_network(race, scenes):
    scene = scenes(USUAL)
    model, cube = scene.network_model("maize-cnn", 48), in_memory(scene)
    by_torch = torch_networks.mapper(model, cube)
    leaf = scene.truth > 0  # MSC magnifies rounding on the flat background.
    assert_allclose(
        model.map(cube, None, backend="jax").probability[leaf], by_torch()[0][leaf], atol=1e-4
    )
    race_maps(race, "maize-cnn", model, cube, by_torch)


def test_the_context_network(race):
    model, cube = train_on_coffee(4), photograph((12, 8))
    features, network = model.plans.context
    by_torch = torch_context.mapper(network, features.run(cube.pixels).values)
    assert_allclose(model.map(cube, None, backend="jax").probability, by_torch()[0], atol=1e-3)
    race_maps(race, "context", model, cube, by_torch)
