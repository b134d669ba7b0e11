"""A simulated trial: one leaf of each plant, on several days."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Literal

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
    interleave: Literal["bil", "bip", "bsq"] = "bil",
    seed: int = 0,
    labelled: bool = True,
    hard: bool = False,
    moves: bool = False,
) -> Path:
    """Simulate a trial in which one leaf of each plant is imaged on each day, and write its files.

    Every fourth plant is a healthy control. The sheet's ``grade`` is 0 for no infection, and 1, 2
    and 3 for up to 25%, up to 50% and more of the leaf.

    Parameters
    ----------
    folder : path
        It gets ``study.csv``, the raw cubes and their references. ``truth/NAME.png`` marks healthy
        and infected tissue, and ``visible/NAME.png`` the infected tissue that shows.
    plants : int, default=8
        The number of plants.
    days : sequence of int, default=(2, 4, 6, 8)
        The days after inoculation on which images are taken.
    shape : (int, int, int), default=(112, 160, 100)
        Each cube's lines, samples and bands. The bands span 400-1000 nm.
    interleave : {"bil", "bip", "bsq"}, default="bil"
        The order of the values in the ENVI files.
    seed : int, default=0
        The seed of every random choice.
    labelled : bool, default=True
        Whether the sheet names the true infected tissue as its labels.
    hard : bool, default=False
        Use the hard leaves of `grow_leaf`, and let the lamp and the dark level drift from day to
        day, after the one pair of references.
    moves : bool, default=False
        Shift each leaf, turn it by up to 25 degrees and bend it, anew on each day.

    Returns
    -------
    Path
        The study sheet.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> len(ps.read_study(sheet))
    4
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
