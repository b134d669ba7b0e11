"""Training each network beside the same one in PyTorch, on a GPU if there is one."""

from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from bench import torch_context, torch_networks
from bench.scenes import train_on_coffee
from phytospec.models import NetClassifier
from phytospec.nn.feed import ArrayFeed
from phytospec.nn.variables import restore


def race_torch(race, job, fit, network, epochs):
    """Its warm-up and its compilation are left out of its time."""
    torch.compiler.reset()
    compiled = torch.compile(network, dynamic=False)
    for name, own in {"PyTorch": network, "torch.compile": compiled}.items():
        fit(own, 1)
        race(job, {name: partial(fit, own, epochs)})


@pytest.mark.parametrize(
    ("net", "samples", "bands", "image", "epochs"),
    [
        ("maize-cnn", 280, 48, None, 150),
        ("maize-cnn", 30, 20, None, 150),
        ("maize-cnn", 2800, 48, None, 15),
        ("potato-classifier", 280, 256, None, 20),
        ("potato-regressor", 280, 256, None, 20),
        ("ssfnet", 508, 128, (64, 64, 6), 5),
        ("ssfnet", 500, 125, (32, 32, 6), 5),
        ("hyperspectral-resnet50", 2048, 0, (16, 16, 125), 1),
        ("cbam-cnn", 720, 0, (12, 12, 10), 20),
    ],
    ids=str,
)
def test_training(race, net, samples, bands, image, epochs):
    """A whole `fit`, with its set-up, against PyTorch's epochs alone."""
    rng = np.random.default_rng(0)
    y = np.arange(samples) % 2
    spectra = rng.standard_normal((samples, bands), np.float32) + y[:, None] / 4 if bands else None
    images = rng.standard_normal((samples, *image), np.float32) if image else None
    feed, model = ArrayFeed(spectra, images), NetClassifier(net, epochs, 32, 0)
    shown = " and ".join(
        " x ".join(map(str, part)) for part in ([bands], image) if part and part[0]
    )
    job = f"Train, {net}: {epochs} x {samples} samples of {shown}"
    race(job, {"phytospec estimator": lambda: model.fit(feed, y)})

    network = next(stage for stage in model.plan_.stages if hasattr(stage, "architecture"))
    if image:
        network.weights["mean"][:], network.weights["scale"][:] = 0, 1
    peer = torch_networks.convert(restore(network.architecture, network.weights, training=False))
    peer.to(torch_networks.DEVICE, memory_format=torch.channels_last).eval()
    rows, targets = (
        torch.tensor(a, device=torch_networks.DEVICE) for a in (feed.values.astype("f4"), y)
    )
    assert_allclose(peer(rows[:8]).detach().cpu(), network(feed.values[:8]), atol=1e-3)
    race_torch(race, job, lambda own, n: torch_networks.fit(own, rows, targets, n), peer, epochs)


def test_training_in_context(race):
    """We also read the data, cut the crops, and fit the model of single spectra."""
    epochs, network = 40, train_on_coffee(1).plans.context.network
    job = f"Train, context: {16 * epochs} x 12 crops of 64 x 64 x 3"
    race(job, {"phytospec": lambda: train_on_coffee(epochs)})
    race_torch(race, job, torch_context.fit, torch_context.Network(network), epochs)
