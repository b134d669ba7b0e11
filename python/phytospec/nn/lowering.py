"""From a plain network's outline and weights to the runner's stages."""

from dataclasses import replace
from typing import Any

import numpy as np

from phytospec.aliases import Array
from phytospec.engine.convolution import ConvolutionLayer
from phytospec.engine.stages import Affine, Stage


def _unchanged(inputs: int, channels: int) -> ConvolutionLayer:
    return ConvolutionLayer(
        inputs, np.eye(channels)[:, None], np.zeros(channels), 0, inputs // channels
    )


def _joined(
    stage: ConvolutionLayer, layer: dict[str, Any], own: dict[str, Array]
) -> ConvolutionLayer | None:
    """`stage` and `layer` as one, if they can be. Activations rise, so a pool can pass them."""
    kind = layer["kind"]
    if kind == "norm" and stage.pool == 1 and stage.activation is None:
        gain = own["scale"] / np.sqrt(own["var"] + layer["epsilon"])
        bias = (stage.bias - own["mean"]) * gain + own["bias"]
        return replace(stage, kernel=stage.kernel * gain[:, None, None], bias=bias)
    if kind == "pool" and stage.pool == 1:
        dropped = 0 if layer["whole"] else stage.positions % layer["size"]
        return replace(stage, pool=layer["size"], positions=stage.positions - dropped)
    if kind in ("relu", "tanh") and stage.activation is None:
        return replace(stage, activation=kind)
    return None


def lower(bands: int, outline: list[dict[str, Any]], weights: dict[str, Array]) -> list[Stage]:
    """Batch norm is folded into the weights before it."""
    stages: list[ConvolutionLayer] = []
    for layer in (layer for layer in outline if layer["kind"] != "flatten"):
        prefix = f"{layer.get('path')}."
        own = {
            name.removeprefix(prefix): array.astype(np.float64)
            for name, array in weights.items()
            if name.startswith(prefix)
        }
        inputs, channels = (stages[-1].outputs, len(stages[-1].kernel)) if stages else (bands, 1)
        if "kernel" in own:
            # A dense layer is a convolution as wide as its input.
            length, filters = inputs // channels, own["kernel"].shape[1]
            width, padded = layer.get("width", length), layer.get("padded", False)
            kernel, bias = own["kernel"].T.reshape(filters, width, channels), own.get("bias")
            reach = ((width - 1) // 2, length) if padded else (0, length - width + 1)
            stages.append(
                ConvolutionLayer(
                    inputs, kernel, np.zeros(filters) if bias is None else bias, *reach
                )
            )
        elif stages and (joined := _joined(stages[-1], layer, own)):
            stages[-1] = joined
        elif alone := _joined(_unchanged(inputs, channels), layer, own):
            stages.append(alone)
        else:
            raise ValueError(f"There is no layer {layer['kind']!r}.")
    *body, last = stages
    if last.positions == 1 and last.kernel[0].size == last.inputs and not last.activation:
        # As an affine stage, it merges with those that follow.
        return [*body, Affine.dense(last.kernel.reshape(len(last.kernel), -1), last.bias)]
    return [*stages]
