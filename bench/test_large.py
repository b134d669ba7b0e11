"""Streams, mosaics and large studies. All but the coffee leaves are simulated."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.pipeline import make_pipeline

import phytospec as ps
from bench.accuracy import DATA
from bench.measure import Command
from bench.mosaic import mosaic_model, write_mosaic
from bench.scenes import SMALL, USUAL, size
from phytospec.models import PLSDA
from phytospec.preprocess import MSC, SavitzkyGolay


@pytest.mark.parametrize("shape", [USUAL, SMALL], ids=size)
def test_stream(race, scenes, shape):
    scene = scenes(shape)
    model = ps.train(scene.pixels, recipe=make_pipeline(SavitzkyGolay(11, 2), MSC(), PLSDA(10)))
    by_bands = np.fromfile(scene.folder / "leaf.raw", np.uint16).reshape(shape[0], shape[2], -1)
    counts = np.ascontiguousarray(by_bands.transpose(0, 2, 1))

    def line_by_line():
        stream = model.stream(scene.wavelengths, **scene.references)
        return [stream.push(line[None]).labels for line in counts]

    def whole():
        return model.map(ps.Cube(counts, scene.wavelengths), None, **scene.references).labels

    assert np.array_equal(np.vstack(line_by_line()), whole())
    race(
        f"Stream, SG + MSC + PLS-DA: {size(shape)}, line by line",
        {"phytospec": line_by_line, "(one map of all the lines)": whole},
    )


@pytest.mark.parametrize("side", [20_000, 5000])
def test_mosaic(race, tmp_path, side):
    write_mosaic(tmp_path / "mosaic.tif", side)
    mosaic_model().save(tmp_path / "model")
    command = Command(tmp_path, "map", "model", "mosaic.tif", "--out", "maps")
    race(f"map, a compressed GeoTIFF: {size((side, side, 5))}", {"phytospec command": command})
    for path in tmp_path.rglob("*.tif"):
        path.unlink()


def test_training_on_large_cubes(race, scenes):
    scene = scenes(USUAL)
    Image.fromarray(scene.truth.astype(np.uint8) + 1).save(scene.folder / "labels.png")
    names = [f"copy{number}" for number in range(20)]
    for name in names:
        for suffix in (".hdr", ".raw"):
            (scene.folder / f"{name}{suffix}").symlink_to(scene.folder / f"leaf{suffix}")
    columns = {"white": "white.hdr", "dark": "dark.hdr", "labels": "labels.png"}
    sheet = pd.DataFrame({"cube": [f"{name}.hdr" for name in names], **columns})
    sheet.to_csv(scene.folder / "study.csv", index=False)
    command = Command(scene.folder, "train", "study.csv", "--out", "model")
    race(f"train, auto: 20 fully labelled cubes of {size(USUAL)}", {"phytospec command": command})


def test_training_on_photographs(race, tmp_path):
    folder = DATA / "coffee-leaf-rgb"
    leaves = pd.read_csv(folder / "labels.csv").sample(20, random_state=0)
    sheet = leaves[["image", "mask"]].map(folder.joinpath).set_axis(["cube", "labels"], axis=1)
    sheet.to_csv(tmp_path / "study.csv", index=False)
    command = Command(tmp_path, "train", "study.csv", "--out", "model")
    race(
        "train, auto: 20 fully masked photographs of coffee-leaf-rgb",
        {"phytospec command": command},
    )
