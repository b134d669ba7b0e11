"""Our networks as ordinary PyTorch modules, with the same weights."""

import jax.numpy as jnp
import numpy as np
import torch
from flax import nnx
from torch import nn

from phytospec.nn import attention, blocks, layers
from phytospec.nn.networks import ImageInput, backbones, cbam_cnn, plain, resnet50, ssfnet
from phytospec.nn.variables import restore

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.backends.cudnn.allow_tf32 = False  # Both sides work in float32.
torch.backends.cudnn.benchmark = True


def _tensor(variable):
    return torch.tensor(np.array(variable.get_value()))


class Joined(nn.Module):
    """Parts, and a function of them and the input."""

    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, *inputs):
        return self.function(*inputs, *self.parts)


def _dense(layer, _):
    made = nn.Linear(*layer.kernel.shape, bias=layer.bias is not None)
    made.weight.data = _tensor(layer.kernel).T.contiguous()
    if layer.bias is not None:
        made.bias.data = _tensor(layer.bias)
    return made


def _convolution(layer, _):
    axes, width, filters = len(layer.shape) - 1, layer.width, layer.shape[-1]
    kernel = _tensor(layer.kernel).reshape(*[width] * axes, -1, filters)
    made = (nn.Conv1d, nn.Conv2d)[axes - 1](
        kernel.shape[-2],
        filters,
        width,
        1 if width == 1 else layer.stride,
        width // 2 if layer.padded else 0,
        bias=layer.bias is not None,
    )
    made.weight.data = kernel.permute(axes + 1, axes, *range(axes)).contiguous()
    if layer.bias is not None:
        made.bias.data = _tensor(layer.bias)
    if width == 1 and layer.stride > 1:  # oneDNN crashes on the gradient of some such strides.
        every = (..., *[slice(None, None, layer.stride)] * axes)
        return Joined(lambda x, convolution: convolution(x[every]), made)
    return made


def _norm(layer, axes):
    made = (nn.BatchNorm1d, nn.BatchNorm2d)[axes - 1](layer.scale.shape[0])
    made.weight.data, made.bias.data = _tensor(layer.scale), _tensor(layer.bias)
    made.running_mean, made.running_var = _tensor(layer.mean), _tensor(layer.var)
    return made


def _chain(parts, axes):
    return nn.Sequential(*(convert(part, axes) for part in parts if part is not None))


def _gated(x, logits):
    return x * torch.sigmoid(logits).reshape(*logits.shape[:2], *[1] * (x.ndim - 2))


def _eca(x, convolution):
    return _gated(x, convolution(x.flatten(2).mean(2)[:, None])[:, 0])


def _cbam(x, perceptron, spatial):
    x = _gated(x, perceptron(x.flatten(2).mean(2)) + perceptron(x.flatten(2).amax(2)))
    return x * torch.sigmoid(spatial(torch.stack([x.mean(1), x.amax(1)], 1)))


def _non_local(x, query, key, value, output, norm):
    rows = x.flatten(2).transpose(1, 2)[:, None]
    mixed = nn.functional.scaled_dot_product_attention(query(rows), key(rows), value(rows))
    return x + norm(output(mixed[:, 0]).transpose(1, 2)).reshape(x.shape)


def _shortcut(block, axes):
    def forward(x, body, projection, activation):
        return activation(body(x) + projection(x))

    parts = [block.body], [block.projection], [block.activation]
    return Joined(forward, *(_chain(part, axes) for part in parts))


def _flat(x):
    return x.movedim(1, -1).flatten(1)


def _ssfnet(network, _):
    def forward(spectra, images, spectral, spatial, dropout, output):
        features = _flat(spectral(spectra[:, None])), dropout(spatial(images).mean((2, 3)))
        return output(torch.cat(features, 1))

    parts = (network.spectral, 1), (network.spatial, 2), (network.dropout, 1), (network.output, 1)
    return Joined(forward, *(convert(*part) for part in parts))


def _image_input(network, _):
    """Rows are standardised beforehand. Images are channels-last, which PyTorch runs fastest."""

    def forward(rows, inner):
        images = rows[:, network.bands :].reshape(-1, *network.image).permute(0, 3, 1, 2)
        return inner(rows[:, : network.bands], images) if network.bands else inner(images)

    return Joined(forward, convert(network.network, 2))


def _pool(layer, axes):
    return (nn.MaxPool1d, nn.MaxPool2d)[axes - 1](layer.sizes, ceil_mode=layer.whole)


_FUNCTIONS = {
    nnx.relu: nn.ReLU,
    jnp.tanh: nn.Tanh,
    resnet50._leaky_relu: lambda: nn.LeakyReLU(0.1),
    layers.flatten: lambda: Joined(_flat),
}
_MODULES = {
    layers.Convolution: _convolution,
    layers.Dense: _dense,
    layers.BatchNorm: _norm,
    layers.Dropout: lambda layer, _: nn.Dropout(layer.rate),
    layers.MaxPool: _pool,
    layers.SlidingPool: lambda *_: nn.MaxPool2d(3, 2, 1),
    attention.EfficientChannelAttention: lambda m, _: Joined(_eca, convert(m.convolution)),
    attention.BlockAttention: lambda m, _: Joined(
        _cbam, _chain([m.squeeze, m.activation, m.expand], 1), convert(m.spatial)
    ),
    attention.NonLocal: lambda m, _: Joined(
        _non_local, *map(convert, (m.query, m.key, m.value, m.output, m.norm))
    ),
    blocks.Tower: lambda m, axes: _chain(m.blocks, axes),
    blocks.ConvolutionUnit: lambda m, axes: _chain([m.convolution, m.norm, m.activation], axes),
    blocks.Residual: _shortcut,
    blocks.Bottleneck: _shortcut,
    plain.PlainNetwork: lambda m, _: Joined(lambda x, f: f(x[:, None]), _chain(m.layers(), 1)),
    backbones.PooledTower: lambda m, _: Joined(
        lambda x, tower, output: output(tower(x).mean((2, 3))),
        convert(m.tower, 2),
        convert(m.output),
    ),
    cbam_cnn.CbamCNN: lambda m, _: _chain([m.tower, layers.flatten, m.output], 2),
    ssfnet.SSFNet: _ssfnet,
    ImageInput: _image_input,
}


def convert(part, axes=1):
    if not isinstance(part, nnx.Module):
        return _FUNCTIONS[part]()
    return next(_MODULES[kind] for kind in type(part).__mro__ if kind in _MODULES)(part, axes)


def fit(network, rows, targets, epochs, batch_size=32):
    """Adam on cross-entropy, as a PyTorch user would write it for speed."""
    optimiser = torch.optim.Adam(network.parameters(), 1e-3, fused=True)
    network.train()
    for _ in range(epochs):
        order = torch.randperm(len(rows), device=rows.device)
        # As in our trainer, the last batch is filled up. So one shape is compiled.
        for batch in torch.cat([order, order[: -len(rows) % batch_size]]).split(batch_size):
            outputs = network(rows[batch])
            if outputs.shape[1] == 1:
                loss = nn.functional.binary_cross_entropy_with_logits(
                    outputs[:, 0], 1.0 * targets[batch]
                )
            else:
                loss = nn.functional.cross_entropy(outputs, targets[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return loss.item()


def mapper(model, cube):
    """Calibration, MSC, band picking, scaling and a two-class network, on counts in host memory."""
    correction, pick, scaling, network, *_ = model.plan.stages
    module = convert(restore(network.architecture, network.weights, training=False))
    module.to(DEVICE).eval()
    frames = cube.pixels.calibration
    constants = (
        frames.dark,
        frames.gain,
        correction.slope_weights,
        scaling.weights[:, 0],
        scaling.bias,
    )
    dark, gain, slope, scale, shift = (
        torch.tensor(c, dtype=torch.float32, device=DEVICE) for c in constants
    )
    counts = torch.from_numpy(cube.pixels.storage.view(np.int16))  # They have 12 bits.
    bands, level = torch.tensor(pick.starts, device=DEVICE), float(correction.reference.mean())

    def answer(lines):
        x = ((lines.to(DEVICE, non_blocking=True) - dark) * gain).flatten(0, 1)
        x = (x[:, bands] - x.mean(1, keepdim=True)) / (x @ slope)[:, None] + level
        return torch.sigmoid(module(x * scale + shift)).reshape(len(lines), -1, 1)

    @torch.inference_mode()
    def run():
        second = torch.cat([answer(lines) for lines in counts.split(1 if DEVICE == "cpu" else 48)])
        return torch.cat([1 - second, second], 2).cpu().numpy(), (1 + (second > 0.5)).byte().cpu()

    return run
