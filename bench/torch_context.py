"""The context network in PyTorch, with the same weights."""

import numpy as np
import torch
from torch.nn import functional

from bench.torch_networks import DEVICE
from phytospec.nn.context import encode_and_decode


def _layer(x, coarse, kernel, bias, pools):
    if pools:
        x = functional.max_pool2d(x, 2)
    elif len(coarse):
        x = x + functional.interpolate(coarse, scale_factor=2)
    return functional.conv2d(x, kernel.permute(3, 2, 0, 1), bias, padding=1).relu_()


def _on_device(array):
    return torch.tensor(np.array(array), dtype=torch.float32, device=DEVICE)


class Network:
    def __init__(self, network):
        self.layers = [tuple(map(_on_device, pair)) for pair in network.layers]
        self.last = _on_device(network.weights["output.kernel"].T[..., None, None])
        self.bias = _on_device(network.weights["output.bias"])

    def __call__(self, images):
        hidden = encode_and_decode(_layer, self.layers, images)
        return functional.conv2d(hidden, self.last, self.bias)


def trainer(network, steps):
    """Adam on cross-entropy, with one batch that is on the device already."""
    own = Network(network)
    weights = [own.last, own.bias, *(each for pair in own.layers for each in pair)]
    optimiser = torch.optim.Adam([each.requires_grad_() for each in weights], fused=True)
    crops = torch.randn(12, network.inputs, 64, 64).to(DEVICE, memory_format=torch.channels_last)
    labels = torch.randint(network.outputs, (12, 64, 64), device=DEVICE)

    def run():
        for _ in range(steps):
            optimiser.zero_grad()
            loss = functional.cross_entropy(own(crops), labels)
            loss.backward()
            optimiser.step()
        return loss.item()

    return run


def mapper(network, features):
    """From ready-made features in host memory, to probabilities and labels there."""
    own, step = Network(network), 8 * network.binning
    features = torch.from_numpy(features)[None].permute(0, 3, 1, 2)
    lines, samples = features.shape[2:]

    @torch.inference_mode()
    def run():
        x = features.to(DEVICE)
        x = functional.pad(x, (0, -samples % step, 0, -lines % step), "replicate")
        scores = own(functional.avg_pool2d(x, network.binning))
        scores = functional.interpolate(scores, scale_factor=network.binning, mode="bilinear")
        scores = scores[0, :, :lines, :samples].permute(1, 2, 0)
        return scores.softmax(2).cpu().numpy(), (1 + scores.argmax(2)).byte().cpu()

    return run
