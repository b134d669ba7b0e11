"""The default model of label images, beside the same network in OpenVINO."""

import numpy as np
import pytest

import phytospec as ps
from bench.openvino_network import ops, ov
from bench.scenes import USUAL, photograph, size, train_on_coffee
from phytospec.nn.context import encode_and_decode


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
    hidden = encode_and_decode(layer, network.layers, given)
    scores = ops.convolution(hidden, last, [1, 1], [0, 0], [0, 0], [1, 1])
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": ps.get_threads()}
    compiled = ov.Core().compile_model(ov.Model([scores], [given]), "CPU", settings)
    request = compiled.create_infer_request()
    return lambda: request.infer(cells, share_inputs=True, share_outputs=True)


def race_maps(race, name, model, cube):
    features, network = model.plans.context
    peer = in_openvino(network, features.run(cube.pixels).values)
    race(f"Map in context: {name}", {"phytospec": lambda: model.map(cube, None), "OpenVINO": peer})


def test_a_cube(race, scenes):
    scene = scenes(USUAL)
    model = ps.train(scene.open(), labels=scene.truth, epochs=20)
    race_maps(race, size(USUAL), model, scene.open())


@pytest.mark.parametrize("repeats", [(12, 8), (1, 1)])
def test_a_photograph(race, repeats):
    cube = photograph(repeats)
    race_maps(race, size(cube.shape), train_on_coffee(4), cube)
