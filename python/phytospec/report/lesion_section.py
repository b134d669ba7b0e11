"""The part of an evaluation that is about held-out cubes' maps."""

from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Array
from phytospec.data.band_images import band_means
from phytospec.datasets.labelled_images import Source
from phytospec.evaluation.lesion_scores import FOUND, LABELLED, LesionScores, picture_step
from phytospec.io.csv_writing import write_csv
from phytospec.report import colours, page
from phytospec.report.folder import Folder

_OUTLINES = {LABELLED: ("labelled", "#00c8ff"), FOUND: ("mapped", "#ff2bd6")}
_TITLES = {
    "lesion_dice": "Lesion Dice",
    "severity_error": "Mean error of severity, in points",
    "severity_bias": "Bias, in points",
    "severity_concordance": "Concordance",
}


def _draw(axes: Any, source: Source, lesions: Array, row: Any) -> None:
    cube = source.cube()
    light = band_means(cube.pixels, colours.colour_bands(cube)[0], picture_step(cube))
    axes.imshow(colours.photograph(cube, light, None))
    for bit, (_, colour) in _OUTLINES.items():
        if (inside := np.pad(lesions & bit > 0, 1)).any():
            down, across = (np.arange(size) - 1 for size in inside.shape)
            axes.contour(across, down, inside, [0.5], colors=colour, linewidths=0.8)
    severities = f"{row.severity_percent:.1f}% for {row.labelled_severity_percent:.1f}%"
    axes.set_title(f"{row.cube[-32:]}\n{severities}", fontsize=9, parse_math=False)


def _worst_figure(scores: LesionScores) -> Any:
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    rows, (lines, samples) = -(-len(scores.pictures) // 3), scores.pictures[0][1].shape
    height = rows * (0.5 + 3.6 * np.clip(lines / samples, 0.3, 1.5)) + 0.4
    figure = Figure((11, height), layout="constrained")
    panels = figure.subplots(rows, 3, squeeze=False).ravel()
    for axes in panels:
        axes.set_axis_off()
    for axes, picture, row in zip(panels, scores.pictures, scores.cubes.itertuples(), strict=False):
        _draw(axes, *picture, row)
    keys = [Line2D([], [], color=colour, label=name) for name, colour in _OUTLINES.values()]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    return panels[0]


def write_lesion_section(folder: Folder, scores: LesionScores) -> None:
    folder.heading("Lesions and severity")
    folder.say(
        "Each cube is mapped by the model that did not see it, with that model's own mask, and "
        "compared with all its labelled pixels. Dice is the overlap of mapped and labelled "
        "lesions, from 0 to 1. tables/cubes.csv has each cube."
    )
    folder.parts.append(page.table(pd.DataFrame([scores.metrics]).rename(columns=_TITLES), ".3f"))
    write_csv(folder.file("tables/cubes.csv"), scores.cubes)
    caption = "The worst maps, each with its severity and that of its labels."
    folder.figure("worst-maps", _worst_figure(scores), caption)
