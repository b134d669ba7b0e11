"""The default model of label images, beside the same model in OpenVINO."""

import numpy as np
import pytest

import phytospec as ps
from bench.openvino_network import ops, ov
from bench.scenes import SMALL, TENFOLD, USUAL, photograph, size, train_on_coffee
from phytospec.engine.merge import merge
from phytospec.engine.stages import Affine
from phytospec.nn.context import encode_and_decode


def _mixed(x, matrix, bias):
    sums = ops.convolution(
        x, np.float32(matrix)[..., None, None].copy(), [1, 1], [0, 0], [0, 0], [1, 1]
    )
    return ops.add(sums, np.float32(bias)[None, :, None, None])


def _layer(x, coarse, kernel, bias, pools):
    if pools:
        x = ops.max_pool(x, [2, 2], [1, 1], [0, 0], [0, 0], [2, 2]).output(0)
    elif not isinstance(coarse, np.ndarray):
        x = ops.add(x, ops.interpolate(coarse, np.float32([1, 1, 2, 2]), "nearest", "scales"))
    sums = ops.convolution(x, kernel.transpose(3, 2, 0, 1).copy(), *[[1, 1]] * 4)
    return ops.relu(ops.add(sums, bias[None, :, None, None]))


def _scores(network, cells):
    hidden = encode_and_decode(_layer, network.layers, cells)
    return _mixed(hidden, network.weights["output.kernel"].T, network.weights["output.bias"])


def _runner(given, result, values):
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": ps.get_threads()}
    compiled = ov.Core().compile_model(ov.Model([result], [given]), "CPU", settings)
    request = compiled.create_infer_request()
    return lambda: request.infer(values, share_inputs=True, share_outputs=True)[0]


def bare_network(network, features):
    """It gets the features ready-made and binned, and gives the scores."""
    cells = features[:: network.binning, :: network.binning]
    cells = cells[: len(cells) // 8 * 8, : cells.shape[1] // 8 * 8].transpose(2, 0, 1)[None].copy()
    given = ops.parameter(list(cells.shape), np.float32)
    return _runner(given, _scores(network, given), cells)


def whole_model(features, network, values):
    """From reflectance in memory, or a photograph's values, to probabilities."""
    given = ops.parameter([1, *values.shape], np.float32)
    x, step = ops.transpose(given, [0, 3, 1, 2]), network.binning
    for stage in merge(features.stages):
        if isinstance(stage, Affine):
            x = _mixed(x, stage.matrix(), stage.bias)
        else:
            x = ops.multiply(
                ops.log(ops.maximum(x, np.float32(stage.floor))), np.float32(-1 / np.log(10))
            )
    if any(margins := [-side % (8 * step) for side in values.shape[:2]]):
        x = ops.pad(x, [0] * 4, [0, 0, *margins], "edge")
    if step > 1:
        x = ops.avg_pool(x, [step] * 2, [0, 0], [0, 0], [step] * 2, True)
    x = _scores(network, x)
    if step > 1:
        x = ops.interpolate(x, np.float32([step] * 2), "linear_onnx", "scales", axes=[2, 3])
    return _runner(given, ops.softmax(x, 1), values[None])


def race_maps(race, name, model, cube, context=None):
    features, network = model.plans.context
    contenders = {"phytospec": lambda: model.map(cube, None), **(context or {})}
    if cube.shape != TENFOLD:  # Its reflectance would take 4 GB.
        peer = whole_model(features, network, cube.read())
        theirs = np.moveaxis(peer()[0], 0, -1)[: cube.shape[0], : cube.shape[1]]
        assert (np.abs(theirs - model.map(cube, None).probability) < 1e-3).mean() > 0.9
        bare = bare_network(network, features.run(cube.pixels).values)
        contenders |= {"OpenVINO": peer, "(OpenVINO, from ready-made features)": bare}
    race(f"Map, default of label images: {name}", contenders)


@pytest.mark.parametrize("shape", [USUAL, SMALL, TENFOLD], ids=size)
def test_a_cube(race, scenes, shape):
    scene = scenes(shape)
    taught = scenes(USUAL) if shape == TENFOLD else scene
    model = ps.train(taught.open(), labels=taught.truth, epochs=4)
    linear = ps.train(scene.pixels, recipe="pls")
    context = {
        "phytospec command": scene.command(model),
        "(our linear map)": lambda: linear.map(cube, None),
    }
    race_maps(race, size(shape), model, cube := scene.open(), context)


@pytest.mark.parametrize("repeats", [(12, 8), (1, 1)], ids=str)
def test_a_photograph(race, repeats):
    cube = photograph(repeats)
    race_maps(race, f"a photograph of {size(cube.shape)}", train_on_coffee(4), cube)
