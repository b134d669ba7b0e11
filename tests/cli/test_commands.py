import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_array_equal

import phytospec as ps
from tests.reference import write_envi

REFERENCES = ("--white", "references/white.hdr", "--dark", "references/dark.hdr")
PLS = ("--recipe", "pls")


def test_from_a_study_to_maps(cli, work):
    cli("extract", "study.csv", "--per", "pixel", "--out", "s.csv")
    assert "classify" in cli(
        "train", "s.csv", "--target", "label", "--group", "plant", *PLS, "--out", "new"
    )
    cli("evaluate", "s.csv", "--target", "label", "--group", "plant", *PLS, "--out", "scores")
    assert json.loads((work / "scores/metrics.json").read_text())["accuracy"] > 0.85
    cli("predict", "new", "s.csv", "--out", "p.csv")
    predictions = pd.read_csv("p.csv")
    assert (predictions["prediction"] == predictions["label"]).mean() > 0.85

    cli("map", "new", "study.csv", "--pixel-mm", 0.5, "--out", "maps")
    leaves = pd.read_csv("maps/leaves.csv")
    assert leaves["severity_percent"].corr(leaves["true_severity_percent"]) > 0.95
    assert_array_equal(leaves["area_mm2"], leaves["area_px"] / 4)
    found = ps.load_model("new").map(ps.read_study("study.csv").open(0))
    assert_array_equal(tifffile.imread("maps/plant01_day06.labels.tif"), found.labels)
    assert_array_equal(tifffile.imread("maps/plant01_day06.probability.tif"), found.probability)
    assert_array_equal(tifffile.imread("maps/plant01_day06.flags.tif"), found.flags)
    report = (work / "maps/report.html").read_text("utf-8")
    assert [link[:15] for link in re.findall(r'src="(.*?)"', report)] == ["data:image/png;"] * 18
    assert all((work / "maps" / link).is_file() for link in re.findall(r'href="(.*?)"', report))


def test_a_regressor_maps_values(cli, work):
    cli("train", "study.csv", "--target", "true_severity_percent", "--per", "cube", "--out", "r")
    cli("evaluate", "study.csv", "--target", "true_severity_percent", *PLS, "--out", "scores")
    cli("map", "r", "cubes/plant01_day10.hdr", *REFERENCES, "--out", "maps")
    values = tifffile.imread("maps/plant01_day10.values.tif")
    flags = tifffile.imread("maps/plant01_day10.flags.tif")
    assert np.count_nonzero(flags) < 0.01 * np.isfinite(values).sum()
    assert pd.read_csv("maps/leaves.csv")["mean_value"][0] == pytest.approx(
        np.nanmean(values[flags == 0]), 1e-4
    )


def test_bad_and_empty_cubes_are_named_and_the_rest_go_on(cli, work):
    (work / "cubes/plant01_day06.raw").write_bytes(b"cut short")
    blank = ps.open_cube("references/white.hdr")
    write_envi(work / "cubes/blank.hdr", blank.read() / 2, wavelengths=blank.wavelengths)
    message = cli("map", "m.phytospec", "cubes", *REFERENCES, "--out", "maps", fails=True)
    for text in (message, (work / "maps/report.html").read_text("utf-8")):
        assert "plant01_day06.raw is truncated" in text
        assert "blank.hdr has an empty mask" in text
    assert len(pd.read_csv("maps/leaves.csv")) == len(list(work.glob("maps/*.png"))) == 7


def test_cubes_with_one_name_do_not_collide(cli, work):
    for folder, name in (("a", "plant01_day06"), ("b", "plant02_day06")):
        (work / folder).mkdir()
        for suffix in (".hdr", ".raw"):
            shutil.copy(work / f"cubes/{name}{suffix}", work / folder / f"leaf{suffix}")
    cli("map", "m.phytospec", "a", "b", *REFERENCES, "--out", "maps")
    assert sorted(path.name for path in work.glob("maps/*.png")) == ["a_leaf.png", "b_leaf.png"]


def test_no_output_replaces_an_input(cli, work):
    cli("extract", "study.csv", "--per", "region", "--out", "predictions.csv")
    before = {path: path.read_bytes() for path in work.rglob("*") if path.is_file()}
    for command in (
        ("extract", "study.csv", "--out", "study.csv"),
        ("extract", "study.csv", "--out", "truth/classes.csv"),
        ("train", "study.csv", "--out", "references/dark.raw"),
        ("train", "predictions.csv", "--out", "./predictions.csv"),
        ("evaluate", "predictions.csv", "--out", "."),
        ("predict", "m.phytospec", "predictions.csv", "--out", "m.phytospec"),
        ("map", "m.phytospec", "study.csv", "--out", "truth"),
    ):
        assert "would overwrite the input" in cli(*command, fails=True)
    assert {path: path.read_bytes() for path in work.rglob("*") if path.is_file()} == before


def test_names_stay_text(cli, work):
    (work / "truth/classes.csv").write_text("class,name\n1,<b>well\n2,=1+1\n")
    cli("train", "study.csv", "--healthy", "<b>well", *PLS, "--out", "m")
    cli("map", "m", "study.csv", "--out", "maps")
    cli("evaluate", "study.csv", *PLS, "--out", "scores")
    for page in ("m.report.html", "maps/report.html", "scores/report.html"):
        assert "&lt;b&gt;well" in (work / page).read_text("utf-8")
        assert "<b>" not in (work / page).read_text("utf-8")
    assert set(pd.read_csv("scores/predictions.csv")["prediction"]) == {"<b>well", "'=1+1"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("train", "study.csv", "--target", "sickness"), "column 'sickness' is missing"),
        (("train", "absent.csv"), "absent.csv"),
        (("map", "study.csv", "cubes"), "not a readable phytospec model"),
        (("map", "m.phytospec", "cubes/plant01_day06.hdr"), "another scale"),
        (("map", "m.phytospec", "study.csv", "--healthy", "green"), "not one of the classes"),
    ],
)
def test_failures_are_messages(cli, work, command, message):
    assert message in cli(*command, "--out", "out", fails=True)
    assert not (work / "out").exists()


def test_the_demo(cli, tmp_path):
    printed = cli("demo", "--out", tmp_path)
    assert float(re.search(r"accuracy is (\S+),", printed)[1]) > 0.88
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(words in report for words in ("are simulated", "Held-out accuracy", "severity (%)"))
    assert report.count("beside its map") == len(pd.read_csv(tmp_path / "leaves.csv")) == 32


def test_info_knows_a_layout(cli, tmp_path):
    (tmp_path / "layout.csv").write_text("well,genotype\nA1,x\nA2,y\n")
    printed = cli("info", tmp_path / "layout.csv")
    assert "a layout" in printed
    assert "A1, A2" in printed
