"""A first look at data, and a choice of bands, as folders with `report.html`."""

import numpy as np
import pandas as pd

from phytospec import figures
from phytospec.evaluation.band_choice import BandChoice
from phytospec.exploring.exploration import Exploration
from phytospec.io.csv_writing import write_csv
from phytospec.report import page
from phytospec.report.evaluation_folder import with_intervals
from phytospec.report.folder import Folder
from phytospec.segment.regions import MaskChoice


def _curves(found: Exploration) -> pd.DataFrame:
    kinds = {"PC": found.pca.loadings, "cluster_": found.clusters.means}
    kinds |= {"MNF": found.mnf.loadings} if found.mnf else {}
    named = {f"{name}{at}": row for name, rows in kinds.items() for at, row in enumerate(rows, 1)}
    return found.bands.assign(**named)


def _pictured(found: Exploration) -> list[int]:
    """The most usual cube, and the least."""
    assert found.study is not None
    if "cube" not in found.scores:
        return [0]
    ranked = found.scores.sort_values("distance", kind="stable")["cube"].iloc[[0, -1]]
    return list(dict.fromkeys(found.study.meta["cube"].tolist().index(name) for name in ranked))


def write_exploration(folder: Folder, found: Exploration, mask: MaskChoice) -> None:
    tables = {
        "scores": found.scores,
        "bands": _curves(found),
        "groups": found.groups,
        "cubes": found.cubes,
    }
    for name, table in tables.items():
        if table is not None and not table.empty:
            write_csv(folder.file(f"tables/{name}.csv"), table)
    links = page.links("Files:", list(folder.written), folder.path)
    folder.heading("Findings")
    folder.parts.append(page.bullets(found.findings))
    folder.heading("Scores")
    noun = (
        "a row"
        if found.study is None
        else "a cube or a place"
        if "cube" in found.scores
        else "a pixel"
    )
    folder.figure(
        "scores", figures.score_plots(found), f"Each point is {noun}. Outliers have a red ring."
    )
    if not found.groups.empty:
        folder.heading("Groups")
        folder.figure(
            "groups", figures.group_differences(found), "Mean spectra, and where they differ."
        )
    folder.heading("Components and clusters")
    folder.figure(
        "loadings",
        figures.loadings(found),
        "PCA follows the most variance, and MNF the most signal for its noise.",
    )
    for row in _pictured(found) if found.study else []:
        assert found.study is not None
        cube, name = found.study.open(row), found.study.captures[row].name
        if np.size(found.pca.mean) == cube.shape[2]:
            folder.figure(f"images {row + 1}", figures.component_images(found, cube, mask), name)
    folder.heading("Checks")
    if found.bands["noise"].notna().any():
        folder.figure("noise", figures.band_noise(found), "Noisy bands are red.")
    if found.cubes is not None:
        worst = found.cubes.drop(columns="cube").max().rename(page.with_unit)
        folder.say("The worst cube in each respect has:")
        folder.parts.append(page.table(worst.dropna().to_frame().T, ".2f"))
    folder.parts.append(links)
    folder.finish("A first look")


def write_band_choice(folder: Folder, choice: BandChoice) -> None:
    shown = ["camera", "count", "wavelengths", "stability"]
    shown += [choice.main_metric + end for end in ("", "_low", "_high")]
    folder.say(
        f"Filters are Gaussians {choice.fwhm:g} nm wide, simulated from the data. They are chosen "
        f"anew in each fold, with groups by {choice.grouping}. A real camera adds its own noise, "
        "so check the choice with it."
    )
    folder.figure("bands", figures.band_curve(choice), "The shade is a 95% interval.")
    folder.heading("Chosen filters")
    folder.say("Stability is the share of them that a fold chose too, within two widths.")
    folder.table("bands", choice.table, ".2f", with_intervals(choice.table.filter(shown)))
    folder.heading("Other cameras")
    folder.table("cameras", choice.cameras, ".2f", with_intervals(choice.cameras.filter(shown)))
    write_csv(folder.file("tables/choices.csv"), choice.choices)
    for count in choice.table["count"]:
        choice.model(count).save(folder.file(f"{count}-bands.phytospec"))
    folder.say("Each file COUNT-bands.phytospec beside this page is a model of just those bands.")
    folder.finish("Choosing bands")
