"""Counts in host memory to the maize CNN's map, by JAX and by PyTorch, on a GPU if there is one."""

import numpy as np
import torch
from numpy.testing import assert_allclose

import phytospec as ps
from bench import torch_networks
from bench.scenes import USUAL, size


def test_on_the_device(race, scenes):
    scene = scenes(USUAL)
    model = scene.network_model("maize-cnn", 48)
    counts = np.fromfile(scene.folder / "leaf.raw", np.uint16).reshape(520, 260, 696).swapaxes(1, 2)
    cube = ps.Cube(counts, scene.wavelengths).calibrate(**scene.references)
    by_torch = torch_networks.mapper(model, cube)
    leaf = scene.truth > 0  # MSC magnifies rounding on the flat background.
    assert_allclose(
        model.map(cube, None, backend="jax").probability[leaf], by_torch()[0][leaf], atol=1e-4
    )
    device = "GPU" if torch.cuda.is_available() else "CPU"
    race(
        f"Map by JAX on the {device}, maize-cnn: {size(USUAL)}",
        {"phytospec": lambda: model.map(cube, None, backend="jax"), "PyTorch": by_torch},
    )
