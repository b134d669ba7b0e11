"""The default model of label images, beside the same network in OpenVINO and PyTorch."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional

import phytospec as ps
from bench.openvino_network import ops, ov
from bench.scenes import DATA, USUAL, size
from phytospec.nn.context import encode_and_decode

COFFEE = DATA / "coffee-leaf-rgb"


def layers_of(network):
    own = network.weights
    return [(own[f"layers.{at}.kernel"], own[f"layers.{at}.bias"]) for at in range(11)]


def in_openvino(network, features):
    """It gets the features ready-made and binned, and gives the scores."""

    def layer(x, coarse, kernel, bias, pools):
        if pools:
            x = ops.max_pool(x, [2, 2], [1, 1], [0, 0], [0, 0], [2, 2]).output(0)
        elif not isinstance(coarse, np.ndarray):
            twice = np.float32([1, 1, 2, 2])
            x = ops.add(x, ops.interpolate(coarse, twice, "nearest", "scales"))
        sums = ops.convolution(x, kernel.transpose(3, 2, 0, 1).copy(), *[[1, 1]] * 4)
        return ops.relu(ops.add(sums, bias[None, :, None, None]))

    cells = features[:: network.binning, :: network.binning]
    cells = cells[: len(cells) // 8 * 8, : cells.shape[1] // 8 * 8].transpose(2, 0, 1)[None].copy()
    given = ops.parameter(list(cells.shape), np.float32)
    last = network.weights["output.kernel"].T[..., None, None].copy()
    hidden = encode_and_decode(layer, layers_of(network), given)
    scores = ops.convolution(hidden, last, [1, 1], [0, 0], [0, 0], [1, 1])
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": ps.get_threads()}
    compiled = ov.Core().compile_model(ov.Model([scores], [given]), "CPU", settings)
    request = compiled.create_infer_request()
    return lambda: request.infer(cells, share_inputs=True, share_outputs=True)


def race_maps(race, name, model, cube):
    features, network = model.plans.context
    peer = in_openvino(network, features.run(cube.pixels).values)
    race(f"Map in context: {name}", {"phytospec": lambda: model.map(cube, None), "OpenVINO": peer})


def train_on_coffee(epochs):
    return ps.train(COFFEE / "images/20.jpg", labels=COFFEE / "masks/20.png", epochs=epochs)


def test_a_cube(race, scenes):
    scene = scenes(USUAL)
    model = ps.train(scene.open(), labels=scene.truth, epochs=20)
    race_maps(race, size(USUAL), model, scene.open())


@pytest.mark.parametrize("repeats", [(12, 8), (1, 1)])
def test_a_photograph(race, repeats):
    photograph = np.tile(np.asarray(Image.open(COFFEE / "images/20.jpg")), (*repeats, 1))
    race_maps(race, size(photograph.shape), train_on_coffee(4), ps.Cube(photograph))


def test_training(race):
    """We also read the data, cut the crops, and fit the model of single spectra."""
    epochs, network = 40, train_on_coffee(1).plans.context.network
    layout = {"memory_format": torch.channels_last}
    kernels = [
        (torch.tensor(kernel).requires_grad_(), torch.tensor(bias).requires_grad_())
        for kernel, bias in layers_of(network)
    ]
    last = torch.randn(3, 16, 1, 1, requires_grad=True)
    optimiser = torch.optim.Adam([last, *(each for pair in kernels for each in pair)], fused=True)
    crops, labels = torch.randn(12, 3, 64, 64).to(**layout), torch.randint(3, (12, 64, 64))

    def layer(x, coarse, kernel, bias, pools):
        if pools:
            x = functional.max_pool2d(x, 2)
        elif len(coarse):
            x = x + functional.interpolate(coarse, scale_factor=2)
        return functional.conv2d(x, kernel.permute(3, 2, 0, 1), bias, padding=1).relu_()

    def in_torch():
        for _ in range(16 * epochs):
            optimiser.zero_grad()
            scores = functional.conv2d(encode_and_decode(layer, kernels, crops), last)
            functional.cross_entropy(scores, labels).backward()
            optimiser.step()

    contenders = {"phytospec": lambda: train_on_coffee(epochs), "PyTorch": in_torch}
    race(f"Train in context: {16 * epochs} x 12 crops", contenders)
