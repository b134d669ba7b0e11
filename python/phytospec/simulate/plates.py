"""A simulated screen: plates of leaf discs, cut from genotypes that differ in resistance."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, PathLike
from phytospec.io.csv_writing import write_csv
from phytospec.io.ownership import output_folder
from phytospec.progress import track
from phytospec.simulate import optics
from phytospec.simulate.leaf import (
    CLOTH,
    DISEASED,
    HEALTHY,
    YELLOWING,
    Leaf,
    healthy_tissue,
    infect,
    texture,
)
from phytospec.simulate.recorder import Recorder

_RADIUS = 0.4  # Of a disc, in steps of the grid.
_PACES = 0.018, 0.05  # Of lesions, in steps a day: in the most resistant genotype, and the least.


def _plate(
    paces: Floats, day: float, shape: tuple[int, int], plate: list[int]
) -> tuple[Leaf, Floats]:
    """Also each well's infected percentage. `paces` are (rows, columns), or NaN if empty."""
    rows, columns = paces.shape
    traits, sitting = (
        np.random.default_rng(plate),
        np.random.default_rng([*plate, 1 + round(24 * day)]),
    )
    down, across = np.indices(shape)
    step = min(shape[0] / (rows + 0.1 * columns + 0.3), shape[1] / (columns + 0.1 * rows + 0.3))
    points = (across - shape[1] / 2 + 1j * (down - shape[0] / 2)) / step
    points = points * np.exp(1j * sitting.uniform(-0.08, 0.08)) + sitting.uniform(-0.1, 0.1, 2) @ [
        1,
        1j,
    ]
    points += complex(columns - 1, rows - 1) / 2
    row, column = points.imag.round().clip(0, rows - 1), points.real.round().clip(0, columns - 1)
    well = (row * columns + column).astype(int)

    def of_discs(spread: float) -> Floats:
        return traits.uniform(-spread, spread, paces.size)[well]

    own = points - column - 1j * row + of_discs(0.05) + 1j * of_discs(0.05)
    own *= np.exp(1j * of_discs(np.pi))
    on_leaf = (abs(own) < _RADIUS) & np.isfinite(paces.ravel()[well])
    veins = 0.55 * np.exp(-((np.sin(9 * own.real + of_discs(3)) / 0.25) ** 2))
    properties = healthy_tissue(traits, veins)
    layers = np.moveaxis(properties, -1, 0)
    for trait in (optics.CHLOROPHYLL, optics.WATER):
        layers[trait] *= np.exp(of_discs(0.12))
    days, pace = np.full(shape, -np.inf), np.nan_to_num(paces, nan=1).ravel()[well]
    for _ in range(2):
        distance = abs(own - of_discs(0.2) - 1j * of_discs(0.2)) * (1 + 0.1 * np.sin(14 * own.imag))
        days = np.maximum(days, day - 0.4 - of_discs(0.4) - distance / pace)
    infect(layers, days)
    layers[optics.LIGHT] = (1 + 0.05 * texture(sitting, shape, 4)) * np.where(on_leaf, 1, CLOTH)
    layers[optics.STRUCTURE] *= on_leaf
    truth = (on_leaf * np.where(days > 0, DISEASED, HEALTHY)).astype(np.uint8)
    infected = pd.Series(100.0 * (days[on_leaf] > 0)).groupby(well[on_leaf]).mean()
    scene = Leaf(properties, truth, on_leaf & (days > YELLOWING), (0, 0, 0, 0))
    return scene, infected.reindex(range(paces.size)).to_numpy()


def write_plates(
    folder: PathLike,
    plates: int = 4,
    days: Sequence[int] = (2, 4, 6, 8),
    shape: tuple[int, int, int] = (150, 210, 100),
    *,
    wells: tuple[int, int] = (4, 6),
    genotypes: int = 8,
    seed: int = 0,
    labelled: bool = True,
) -> Path:
    """Simulate a screen of leaf discs in plates, and write its files.

    The genotypes are G01, G02 and so on, and last ``check``, from the most resistant to the least.
    Each plate has its own random order, its own vigour and one empty well, and lies a little
    differently on each day.

    Parameters
    ----------
    folder : path
        It gets ``study.csv``, ``layout.csv``, the raw cubes and their references.
        ``truth/severities.csv`` has each well's infected percentage.
    plates : int, default=4
        The number of plates.
    days : sequence of int, default=(2, 4, 6, 8)
        The days after inoculation on which images are taken.
    shape : (int, int, int), default=(150, 210, 100)
        Each cube's lines, samples and bands. The bands span 400-1000 nm.
    wells : (int, int), default=(4, 6)
        The rows and columns of a plate.
    genotypes : int, default=8
        The number of genotypes.
    seed : int, default=0
        The seed of every random choice.
    labelled : bool, default=True
        Whether the sheet names the true infected tissue as its labels.

    Returns
    -------
    Path
        The study sheet.

    Examples
    --------
    >>> import phytospec as ps
    >>> ps.simulate.write_plates("screen", plates=1, days=[6], shape=(60, 80, 20)).name
    'study.csv'
    """
    folder, rng = Path(folder), np.random.default_rng(seed)
    names = [
        f"{row}{column + 1}"
        for row, column in product(ascii_uppercase[: wells[0]], range(wells[1]))
    ]
    kinds = np.array([*(f"G{number:02}" for number in range(1, genotypes)), "check"])
    cubes = {
        (plate, day): f"plate{plate:02}_day{day:02}"
        for plate, day in product(range(1, plates + 1), days)
    }
    layouts, paces = {}, {}
    for plate in range(1, plates + 1):
        order = rng.permutation(np.append(-1, (np.arange(len(names) - 1) - plate) % genotypes))
        paces[plate] = np.append(np.linspace(*_PACES, genotypes), np.nan)[order]
        paces[plate] *= rng.lognormal(rng.normal(0, 0.1), 0.12, len(names))
        layouts[plate] = pd.DataFrame(
            {"plate": plate, "well": names, "genotype": np.append(kinds, "")[order]}
        )
    with output_folder(folder, "simulate") as output:
        output.claim(["layout.csv", "truth/severities.csv", *Recorder.files(cubes.values())])
        recorder, rows, truths = Recorder(folder, shape, "bil", seed, labelled), [], []
        for (plate, day), name in track(list(cubes.items()), "Simulating plates"):
            scene, infected = _plate(paces[plate].reshape(wells), day, shape[:2], [seed, plate])
            rows.append(
                recorder.save(name, scene) | {"layout": "layout.csv", "plate": plate, "day": day}
            )
            truths.append(layouts[plate].assign(day=day, infected_percent=infected.round(2)))
        write_csv(folder / "layout.csv", pd.concat(layouts.values()))
        write_csv(folder / "truth/severities.csv", pd.concat(truths))
        return recorder.finish(rows)
