"""Simulated scenes on disk, with pixels to train on, and one real photograph."""

from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.pipeline import make_pipeline

import phytospec as ps
from bench.accuracy import DATA
from bench.measure import Command
from phytospec.io.cubes.writing import write_envi
from phytospec.models import NetClassifier
from phytospec.preprocess import MSC
from phytospec.select import FixedBands
from phytospec.simulate import Camera, grow_leaf

USUAL, SMALL, TENFOLD = (520, 696, 260), (100, 130, 60), (1500, 2400, 260)
COFFEE = DATA / "coffee-leaf-rgb"


def size(shape):
    return " x ".join(map(str, shape))


def photograph(repeats):
    return ps.Cube(np.tile(np.asarray(Image.open(COFFEE / "images/20.jpg")), (*repeats, 1)))


def train_on_coffee(epochs):
    """The default network, beside a model of single spectra that takes no time to fit."""
    recipe = Path(__file__).with_name("context.toml")
    labels = COFFEE / "masks/20.png"
    return ps.train(COFFEE / "images/20.jpg", labels=labels, recipe=recipe, epochs=epochs)


class Scene:
    def __init__(self, folder, shape, interleave="bil"):
        self.folder, self.shape, self.interleave = folder, shape, interleave
        self.wavelengths = np.linspace(375, 1032, shape[2])
        # A tall scene repeats a leaf, which is quicker to make.
        repeats = 5 if shape[0] > 1000 else 1
        leaf = grow_leaf(1, 8, (shape[0] // repeats, shape[1]))
        camera = Camera(shape[1], self.wavelengths)
        self.references = {"white": camera.white(), "dark": camera.dark()}
        counts = np.tile(camera.record(leaf.reflectance(self.wavelengths)), (repeats, 1, 1))
        self.truth = np.tile(leaf.truth, (repeats, 1))
        for name, values in {"leaf": counts, **self.references}.items():
            write_envi(folder / f"{name}.hdr", values, self.wavelengths, interleave, "Simulated")

    def open(self):
        return ps.open_cube(self.folder / "leaf.hdr").calibrate(**self.references)

    @cached_property
    def pixels(self):
        """About a thousand, labelled 1 for healthy and 2 for infected."""
        sparse = np.zeros_like(self.truth)
        sparse[:: self.shape[0] // 50, :: self.shape[1] // 50] = 1
        return ps.extract(self.open(), self.truth * sparse)

    def network_model(self, net, bands):
        chosen = FixedBands(np.linspace(0, self.shape[2] - 1, bands).round().astype(int))
        network = NetClassifier(net, 10, 64)  # Batches of 32 are left for test_training to compile.
        return ps.train(self.pixels, recipe=make_pipeline(MSC(), chosen, network))

    def command(self, model, *flags):
        model.save(self.folder / "model")
        references = "--white", "white.hdr", "--dark", "dark.hdr"
        return Command(
            self.folder, "map", "model", "leaf.hdr", *references, *flags, "--out", "maps"
        )

    def remove(self):
        (self.folder / "leaf.raw").unlink()
