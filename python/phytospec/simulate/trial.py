"""A simulated trial: one leaf of each plant, on several days."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from phytospec.aliases import PathLike
from phytospec.io.ownership import output_folder
from phytospec.progress import track
from phytospec.simulate.leaf import DISEASED, grow_leaf
from phytospec.simulate.recorder import Recorder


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
    moves: bool = False,
) -> Path:
    """Image one leaf of each plant on each day, at 400-1000 nm, and return the study sheet's path.

    Every fourth plant is a healthy control. `truth/NAME.png` marks healthy and infected tissue,
    and `visible/NAME.png` the infected tissue that shows. `grade` is 0 for no infection, and 1, 2
    and 3 for up to 25%, up to 50% and more of the leaf. Unless it is `labelled`, the sheet does not
    name the truth as its labels. A `hard` trial has the hard leaves of `grow_leaf`, and its lamp
    and dark level drift from day to day, after the one pair of references. With `moves`, each leaf
    is shifted, turned and bent anew on each day.
    """
    names = {
        (plant, day): f"plant{plant:02}_day{day:02}"
        for plant, day in product(range(1, plants + 1), days)
    }
    with output_folder(Path(folder), "simulate") as output:
        output.claim(Recorder.files(names.values()))
        recorder, rows = Recorder(Path(folder), shape, interleave, seed, labelled), []
        for (plant, day), name in track(list(names.items()), "Simulating leaves"):
            infected = plant % 4 != 0
            leaf = grow_leaf(
                plant, day, shape[:2], infected=infected, seed=seed, hard=hard, moves=moves
            )
            severity = round(100 * (leaf.truth[leaf.truth > 0] == DISEASED).mean(), 2)
            rows.append(
                {
                    **recorder.save(name, leaf, [seed, round(24 * day)] if hard else None),
                    "plant": plant,
                    "day": day,
                    "treatment": "inoculated" if infected else "control",
                    "true_severity_percent": severity,
                    "grade": int(np.searchsorted([0, 25, 50], severity)),
                }
            )
        return recorder.finish(rows)
