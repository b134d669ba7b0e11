"""The context network in PyTorch, with the same weights."""

import torch
from torch import nn
from torch.nn import functional

from bench.torch_networks import DEVICE
from phytospec.nn.context import encode_and_decode

_UNUSED = torch.zeros(9)  # The modules hold the weights.


class Network(nn.Module):
    def __init__(self, network):
        super().__init__()
        self.inputs, self.outputs = network.inputs, network.outputs
        last = network.weights["output.kernel"], network.weights["output.bias"]
        self.layers = nn.ModuleList(_convolution(*pair, 3) for pair in network.layers)
        self.last = _convolution(*last, 1)
        self.to(DEVICE, memory_format=torch.channels_last)

    def forward(self, images):
        remaining = iter(self.layers)

        def layer(x, coarse, kernel, bias, pools):
            if pools:
                x = functional.max_pool2d(x, 2)
            elif coarse.shape[0]:
                x = x + functional.interpolate(coarse, scale_factor=2)
            return next(remaining)(x).relu_()

        return self.last(encode_and_decode(layer, [(_UNUSED, [0])] * len(self.layers), images))


def _convolution(kernel, bias, width):
    kernel = torch.tensor(kernel).reshape(width, width, -1, len(bias)).permute(3, 2, 0, 1)
    made = nn.Conv2d(kernel.shape[1], len(bias), width, padding=width // 2)
    made.weight.data, made.bias.data = kernel.contiguous(), torch.tensor(bias)
    return made


def fit(network, epochs):
    """Adam on cross-entropy, with one batch that is on the device already."""
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    crops = torch.randn(12, network.inputs, 64, 64).to(DEVICE, memory_format=torch.channels_last)
    labels = torch.randint(network.outputs, (12, 64, 64), device=DEVICE)
    for _ in range(16 * epochs):
        optimiser.zero_grad()
        loss = functional.cross_entropy(network(crops), labels)
        loss.backward()
        optimiser.step()
    return loss.item()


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
