"""A plain network in OpenVINO, in float32, at its best batch size and hint."""

import sys
import time
from itertools import product

import numpy as np

# OpenVINO reports its use over the network if it can import this.
sys.modules["openvino_telemetry"] = None

import openvino as ov  # noqa: E402
from openvino import opset13 as ops  # noqa: E402

import phytospec as ps  # noqa: E402


def graph(network, batch):
    given = ops.parameter([batch, 1, network.inputs], np.float32)
    x, channels = given, None
    for layer in network.outline:
        kind = layer["kind"]
        kernel, bias = (network.weights.get(f"{layer.get('path')}.{n}") for n in ("kernel", "bias"))
        if kind == "convolution":
            margin = [layer["width"] // 2 * layer["padded"]]
            kernel = kernel.reshape(layer["width"], -1, len(bias)).T.copy()
            x = ops.add(ops.convolution(x, kernel, [1], margin, margin, [1]), bias[None, :, None])
        elif kind == "pool":
            size, rounding = [layer["size"]], "ceil" if layer["whole"] else "floor"
            x = ops.max_pool(x, size, [1], [0], [0], size, rounding).output(0)
        elif kind == "flatten":
            channels, x = x.output(0).shape[1], ops.reshape(x, [batch, -1], False)
        elif kind == "dense":
            # Its values go channel by channel, so the weights move and the data need not.
            kernel = (
                kernel.reshape(-1, channels or 1, len(bias)).swapaxes(0, 1).reshape(kernel.shape)
            )
            x, channels = ops.add(ops.matmul(x, kernel, False, False), bias[None]), None
        else:
            x = getattr(ops, kind)(x)
    return ov.Model([x], [given])


def runner(network, batch, hint):
    settings = {"PERFORMANCE_HINT": hint, "INFERENCE_PRECISION_HINT": "f32"}
    settings["INFERENCE_NUM_THREADS"] = ps.get_threads()
    if hint == "THROUGHPUT":
        settings["NUM_STREAMS"] = ps.get_threads()
    queue = ov.AsyncInferQueue(ov.Core().compile_model(graph(network, batch), "CPU", settings))
    queue.set_callback(lambda request, out: np.copyto(out, request.get_output_tensor().data))

    def run(rows):
        batches = rows[: len(rows) // batch * batch].reshape(-1, batch, 1, rows.shape[1])
        out = np.empty((len(batches), batch, network.outputs), np.float32)
        for each, place in zip(batches, out, strict=True):
            queue.start_async(each, place, share_inputs=True)
        queue.wait_all()
        return out.reshape(-1, network.outputs)

    return run


def quickest(runs, rows):
    def seconds(run):
        start = time.perf_counter()
        count = len(run(rows[: 2048 * (1 + 400 // rows.shape[1])]))
        return (time.perf_counter() - start) / count

    return min(runs, key=lambda run: min(seconds(run) for _ in range(4)))


def fastest(network, rows):
    settings = product((16, 64, 256, 1024), ("LATENCY", "THROUGHPUT"))
    return quickest((runner(network, *each) for each in settings), rows)
