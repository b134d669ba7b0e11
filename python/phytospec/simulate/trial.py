"""A simulated trial on disk: raw cubes, references, truth masks and a study sheet."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats, PathLike
from phytospec.io.csv_writing import write_csv
from phytospec.io.cubes.writing import write_envi
from phytospec.io.images import write_png
from phytospec.io.ownership import output_folder
from phytospec.progress import track
from phytospec.simulate.camera import Camera
from phytospec.simulate.leaf import DISEASED, HEALTHY, grow_leaf


def write_trial(
    folder: PathLike,
    plants: int = 8,
    days: Sequence[int] = (2, 4, 6, 8),
    shape: tuple[int, int, int] = (112, 160, 100),
    *,
    interleave: str = "bil",
    seed: int = 0,
    labelled: bool = True,
    hard: bool = False,
) -> Path:
    """Image one leaf of each plant on each day, at 400-1000 nm, and return the study sheet's path.

    Every fourth plant is a healthy control. `truth/NAME.png` marks healthy and infected tissue,
    and `visible/NAME.png` the infected tissue that shows. `grade` is 0 for no infection, and 1, 2
    and 3 for up to 25%, up to 50% and more of the leaf. Unless it is `labelled`, the sheet does not
    name the truth as its labels. A `hard` trial has the hard leaves of `grow_leaf`, and its lamp
    and dark level drift from day to day, after the one pair of references.
    """
    names = [_name(plant, day) for plant, day in product(range(1, plants + 1), days)]
    cubes = ["references/white", "references/dark", *(f"cubes/{name}" for name in names)]
    files = [f"{cube}.{suffix}" for cube in cubes for suffix in ("hdr", "raw")]
    files += [f"{kind}/{name}.png" for kind in ("truth", "visible") for name in names]
    with output_folder(Path(folder), "simulate") as output:
        output.claim(["study.csv", "truth/classes.csv", *files])
        _write(Path(folder), plants, days, shape, interleave, seed, labelled, hard)
    return Path(folder) / "study.csv"


def _name(plant: int, day: int) -> str:
    return f"plant{plant:02}_day{day:02}"


def _with_drift(camera: Camera, scene: Floats, day: list[int]) -> Array:
    gain, tilt, warming = np.random.default_rng(day).normal(0, [0.03, 0.02, 5])
    lamp = 1 + gain + tilt * np.linspace(-1, 1, scene.shape[2])
    return camera.record(scene * lamp.astype(np.float32)) + np.uint16(abs(warming))


def _write(
    folder: Path,
    plants: int,
    days: Sequence[int],
    shape: tuple[int, int, int],
    interleave: str,
    seed: int,
    labelled: bool,
    hard: bool,
) -> None:
    camera = Camera(shape[1], np.linspace(400, 1000, shape[2]).round(2), seed)

    def save(name: str, counts: Array) -> str:
        write_envi(
            folder / name,
            counts,
            camera.wavelengths,
            interleave,
            "Simulated by phytospec",
        )
        return name

    references = {
        "white": save("references/white.hdr", camera.white()),
        "dark": save("references/dark.hdr", camera.dark()),
    }
    rows = []
    for plant, day in track(list(product(range(1, plants + 1), days)), "Simulating leaves"):
        name, infected = _name(plant, day), plant % 4 != 0
        leaf = grow_leaf(plant, day, shape[:2], infected=infected, seed=seed, hard=hard)
        scene = leaf.reflectance(camera.wavelengths)
        counts = (
            _with_drift(camera, scene, [seed, round(24 * day)]) if hard else camera.record(scene)
        )
        write_png(folder / f"truth/{name}.png", leaf.truth)
        write_png(folder / f"visible/{name}.png", leaf.visible.astype(np.uint8) * 255)
        severity = round(100 * (leaf.truth[leaf.truth > 0] == DISEASED).mean(), 2)
        rows.append(
            {
                "cube": save(f"cubes/{name}.hdr", counts),
                **references,
                **({"labels": f"truth/{name}.png"} if labelled else {}),
                "plant": plant,
                "day": day,
                "treatment": "inoculated" if infected else "control",
                "true_severity_percent": severity,
                "grade": int(np.searchsorted([0, 25, 50], severity)),
            }
        )
    write_csv(
        folder / "truth/classes.csv",
        pd.DataFrame({"class": [HEALTHY, DISEASED], "name": ["healthy", "diseased"]}),
    )
    write_csv(folder / "study.csv", pd.DataFrame(rows))
