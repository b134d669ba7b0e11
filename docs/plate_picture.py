"""Draws plate.png, the README's picture: `python3 run.py python docs/plate_picture.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from PIL import Image

import phytospec as ps
from phytospec.figures.canvas import GREEN, ORANGE

PICTURE = Path(__file__).with_name("plate.png")


def draw(folder: Path) -> Figure:
    """The model learns from other plates than those that it ranks."""
    model = ps.train(ps.simulate.write_plates(folder / "training", 2, seed=1))
    study = ps.read_study(ps.simulate.write_plates(folder / "screen", 4, labelled=False))
    trial = ps.map_study(model, study, folder / "maps").trial
    cube = study.open(3)
    labels = model.map(cube).labels

    figure = Figure(figsize=(10.5, 2.9), layout="constrained")
    plate, mapped, ranked = figure.subplots(1, 3)
    colour = ps.kernels.resample(cube, cube.wavelengths, [640, 550, 460])
    plate.imshow(np.clip(3 * colour, 0, 1) ** 0.6)
    colours = ["#eceeed", *(GREEN if name == "healthy" else ORANGE for name in model.classes)]
    mapped.imshow(labels, ListedColormap(colours), interpolation="nearest")
    ps.figures.ranking(trial, ax=ranked)
    ranked.spines[["top", "right"]].set_visible(False)
    titles = "A simulated plate", "Its map: diseased is orange", "The ranking, from four plates"
    for ax, title in zip((plate, mapped, ranked), titles, strict=True):
        ax.set_title(title, fontsize=11)
    plate.set_axis_off()
    mapped.set_axis_off()
    return figure


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        draw(Path(scratch)).savefig(PICTURE, dpi=110)
    Image.open(PICTURE).quantize(256).save(PICTURE, optimize=True)
