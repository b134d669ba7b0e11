"""Figures in the docs, by the commands alone."""

import json

import numpy as np
import pandas as pd
import tifffile
from PIL import Image

import phytospec as ps

MAIZE = ("--recipe", "maize-leaf-blight")


def test_indian_pines_from_a_tenth_of_its_labels(cli, shared, tmp_path):
    scene = shared / "data/indian-pines"
    truth = np.asarray(Image.open(scene / "ground_truth.png"))
    labelled = np.flatnonzero(truth)
    chosen = np.random.default_rng(10).choice(labelled, len(labelled) // 10, replace=False)
    tenth = np.zeros_like(truth)
    tenth.flat[chosen] = truth.flat[chosen]
    Image.fromarray(tenth).save(tmp_path / "tenth.png")

    cli(
        "extract",
        scene / "cube.hdr",
        "--labels",
        tmp_path / "tenth.png",
        "--out",
        tmp_path / "s.csv",
    )
    cli("train", tmp_path / "s.csv", "--target", "label", *MAIZE, "--out", tmp_path / "m")
    cli("map", tmp_path / "m", scene / "cube.hdr", "--mask", "none", "--out", tmp_path)
    called = ps.load_model(tmp_path / "m").classes[
        tifffile.imread(tmp_path / "cube.labels.tif") - 1
    ]
    accuracy = (called == truth)[(truth > 0) & (tenth == 0)].mean()
    print(f"overall accuracy {accuracy:.3f}")
    assert accuracy >= 0.80


def test_fully_masked_photographs_give_severities(cli, shared, tmp_path):
    folder = shared / "data/coffee-leaf-rgb"
    leaves = pd.read_csv(folder / "labels.csv").groupby("grade").head(3)
    sheet = leaves[["image", "mask"]].map(folder.joinpath).set_axis(["cube", "labels"], axis=1)
    sheet[::2].to_csv(tmp_path / "known.csv", index=False)
    printed = cli(
        "train",
        tmp_path / "known.csv",
        "--max-pixels",
        2000,
        "--epochs",
        16,
        "--out",
        tmp_path / "m",
    )
    assert "2,000 of the 1,048,576 pixels" in printed
    assert "diseased: symptom. Counted as healthy: leaf. Left out: background." in printed
    cli("map", tmp_path / "m", *sheet["cube"][1::2], "--out", tmp_path / "maps")
    found = pd.read_csv(tmp_path / "maps/leaves.csv")
    assert "finds the leaves itself" in printed
    assert len(found) == 7
    assert np.abs(found["severity_percent"] - leaves["symptom_percent"][1::2].to_numpy()).mean() < 3


def test_myrtle_rust_by_block(cli, shared, tmp_path):
    table = shared / "data/myrtle-rust/spectra.csv"
    print(
        cli("evaluate", table, "--target", "label", "--group", "block", *MAIZE, "--out", tmp_path)
    )
    assert json.loads((tmp_path / "metrics.json").read_text())["balanced_accuracy"] >= 0.78


def marked(blades, stems):
    """Squares of 3 x 3 pixels around each (line, sample)."""
    marks = np.zeros((445, 320), np.uint8)
    for value, centres in enumerate((blades, stems), 1):
        for line, sample in centres:
            marks[line - 1 : line + 2, sample - 1 : sample + 2] = value
    return marks


def test_the_maize_plant_is_masked_and_mapped(cli, shared, tmp_path):
    # All regions are model-labelled.
    training = marked(
        [(53, 48), (86, 173), (137, 61), (110, 100), (24, 167), (349, 128)],
        [(165, 155), (240, 156), (260, 156), (283, 155), (353, 154), (400, 152)],
    )
    checking = marked([(203, 62), (41, 228), (144, 203)], [(190, 156), (315, 155), (375, 153)])
    Image.fromarray(training).save(tmp_path / "marks.png")
    (tmp_path / "classes.csv").write_text("class,name\n1,blade\n2,stem\n")

    cube = shared / "data/maize-plant-cube/cube.hdr"
    cli(
        "train",
        cube,
        "--labels",
        tmp_path / "marks.png",
        "--recipe",
        "pls",
        "--out",
        tmp_path / "m",
    )
    cli("map", tmp_path / "m", cube, "--out", tmp_path)
    labels = tifffile.imread(tmp_path / "cube.labels.tif")
    right, area = (
        (labels == checking)[checking > 0],
        pd.read_csv(tmp_path / "leaves.csv")["area_px"].sum(),
    )
    print(f"{right.sum()} of {right.size} held-out marks are right, in a mask of {area} pixels")
    assert right.mean() > 0.9
    assert 12_000 < area < 20_000
    # The backdrop, and the dark frame on its left.
    assert not labels[260:420, :100].any()
    assert not labels[:, :25].any()
