"""The simulated data and the models that the jobs share. Each is made when it is first needed."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats
from phytospec.data.cube import Cube, open_cube
from phytospec.data.spectra import Spectra
from phytospec.datasets.extraction import extract
from phytospec.io.cubes.writing import write_envi
from phytospec.model.model import Model
from phytospec.simulate import Camera, Leaf, grow_leaf, write_trial
from phytospec.simulate.leaf import HEALTHY
from phytospec.training.train import train

ON_LABELS = "label image"
_DAY = 8
_ROWS_OF_A_PLANT = 4


class Sizes(NamedTuple):
    cube: tuple[int, int, int] = 520, 696, 260
    batch_cube: tuple[int, int, int] = 112, 160, 100
    batch_plants: int = 8  # Each gives four cubes.
    training_rows: int = 420
    table_rows: int = 4200
    kernel_rows: int = 50_000
    # Training on a label image is cut short. Its map takes as long as after the whole of it.
    epochs: int = 10
    labelled_pixels: int = 1000


class Workload:
    def __init__(self, folder: Path, sizes: Sizes) -> None:
        self.folder, self.sizes = folder, sizes
        self.wavelengths = np.linspace(400, 1000, sizes.cube[2]).round(2)
        self._models: dict[str, Model] = {}

    @cached_property
    def leaf(self) -> Leaf:
        return grow_leaf(1, _DAY, self.sizes.cube[:2])

    @cached_property
    def _references(self) -> list[Path]:
        """The white and the dark. The leaf's raw counts are written beside them."""
        camera = Camera(self.sizes.cube[1], self.wavelengths)
        counts = camera.record(self.leaf.reflectance(self.wavelengths))
        files = {"leaf": counts, "white": camera.white(), "dark": camera.dark()}
        for name, values in files.items():
            write_envi(self.folder / f"{name}.hdr", values, self.wavelengths, "bil", "Simulated")
        return [self.folder / "white.hdr", self.folder / "dark.hdr"]

    def open_cube(self) -> Cube:
        white, dark = self._references
        return open_cube(self.folder / "leaf.hdr").calibrate(white, dark)

    @cached_property
    def _leaf_pixels(self) -> Spectra:
        sparse = np.zeros_like(self.leaf.truth)
        sparse[::4, ::4] = self.leaf.truth[::4, ::4]
        return extract(self.open_cube(), sparse)

    def table(self, rows: int) -> Spectra:
        """Pixels of the leaf. `plant` only gives cross-validation some groups."""
        pixels = self._leaf_pixels
        chosen = np.random.default_rng(0).choice(len(pixels), rows, replace=rows > len(pixels))
        is_healthy = pixels.column("label").to_numpy()[chosen] == HEALTHY
        meta = {
            "label": np.where(is_healthy, "healthy", "diseased"),
            "plant": np.arange(rows) // _ROWS_OF_A_PLANT,
        }
        return Spectra(pixels.values[chosen], self.wavelengths, meta)

    @cached_property
    def training_table(self) -> Spectra:
        return self.table(self.sizes.training_rows)

    @cached_property
    def calibration_set(self) -> tuple[Floats, Floats]:
        """Spectra and a number to predict, for PLS and the selectors."""
        table = self.training_table
        is_diseased = table.column("label") == "diseased"
        return table.values.astype(np.float64), np.asarray(is_diseased, np.float64)

    def train(self, kind: str) -> Model:
        """`kind` is a recipe for the table, or `ON_LABELS`."""
        if kind == ON_LABELS:
            model = train(
                self.open_cube(),
                labels=self.leaf.truth,
                healthy=HEALTHY,
                epochs=self.sizes.epochs,
                max_pixels=self.sizes.labelled_pixels,
            )
        else:
            model = train(self.training_table, "label", "plant", kind)
        self._models[kind] = model
        return model

    def model(self, kind: str) -> Model:
        return self._models.get(kind) or self.train(kind)

    @cached_property
    def study(self) -> Path:
        sizes = self.sizes
        return write_trial(self.folder / "trial", sizes.batch_plants, shape=sizes.batch_cube)
