"""Simulated scenes on disk: raw cubes, references, truth masks and a study sheet."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Array
from phytospec.io.csv_writing import write_csv
from phytospec.io.cubes.writing import write_envi
from phytospec.io.images import write_png
from phytospec.simulate.camera import Camera
from phytospec.simulate.leaf import DISEASED, HEALTHY, Leaf


class Recorder:
    def __init__(
        self, folder: Path, shape: tuple[int, int, int], interleave: str, seed: int, labelled: bool
    ) -> None:
        self._folder, self._interleave, self._labelled = folder, interleave, labelled
        self._camera = Camera(shape[1], np.linspace(400, 1000, shape[2]).round(2), seed)
        self._references = {
            "white": self._write("references/white.hdr", self._camera.white()),
            "dark": self._write("references/dark.hdr", self._camera.dark()),
        }

    @staticmethod
    def files(names: Collection[str]) -> list[str]:
        """All that it writes for scenes of these names."""
        cubes = ["references/white", "references/dark", *(f"cubes/{name}" for name in names)]
        files = [f"{cube}.{suffix}" for cube in cubes for suffix in ("hdr", "raw")]
        files += [f"{kind}/{name}.png" for kind in ("truth", "visible") for name in names]
        return ["study.csv", "truth/classes.csv", *files]

    def _write(self, name: str, counts: Array) -> str:
        facts = self._camera.wavelengths, self._interleave, "Simulated by phytospec"
        write_envi(self._folder / name, counts, *facts)
        return name

    def save(self, name: str, leaf: Leaf, drift_seed: list[int] | None = None) -> dict[str, Any]:
        """Return its cells of the sheet. With `drift_seed`, the lamp and the dark level drift."""
        scene = leaf.reflectance(self._camera.wavelengths)
        if drift_seed is None:
            counts = self._camera.record(scene)
        else:
            gain, tilt, warming = np.random.default_rng(drift_seed).normal(0, [0.03, 0.02, 5])
            lamp = 1 + gain + tilt * np.linspace(-1, 1, scene.shape[2])
            counts = self._camera.record(scene * lamp.astype(np.float32)) + np.uint16(abs(warming))
        write_png(self._folder / f"truth/{name}.png", leaf.truth)
        write_png(self._folder / f"visible/{name}.png", leaf.visible.astype(np.uint8) * 255)
        labels = {"labels": f"truth/{name}.png"} if self._labelled else {}
        return {"cube": self._write(f"cubes/{name}.hdr", counts), **self._references, **labels}

    def finish(self, rows: list[dict[str, Any]]) -> Path:
        classes = pd.DataFrame({"class": [HEALTHY, DISEASED], "name": ["healthy", "diseased"]})
        write_csv(self._folder / "truth/classes.csv", classes)
        write_csv(self._folder / "study.csv", pd.DataFrame(rows))
        return self._folder / "study.csv"
