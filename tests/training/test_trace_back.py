"""Simulated leaves that move. Only what shows is labelled, and the true infection is known."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import phytospec as ps
from phytospec.simulate import write_trial
from phytospec.training.trace_back import TracedStudy


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    path = write_trial(tmp_path_factory.mktemp("moving"), 4, (3, 6, 9), (140, 200, 30), moves=True)
    study = pd.read_csv(path)
    for name in study["labels"].str.removeprefix("truth/"):
        truth, shows = (
            np.array(Image.open(path.parent / kind / name)) > 0 for kind in ("truth", "visible")
        )
        Image.fromarray(truth + shows.astype(np.uint8)).save(path.parent / f"truth/seen-{name}")
    study["labels"] = study["labels"].str.replace("/", "/seen-").where(study["day"] > 3)
    study.to_csv(path, index=False)
    return path


def test_traced_labels_are_true(sheet):
    traced = TracedStudy(ps.read_study(sheet), "auto", None, None)
    counts = np.zeros((3, 3), int)
    for capture in traced.study[(traced.study.meta["day"] == 3).to_numpy()]:
        truth = np.array(Image.open(sheet.parent / f"truth/{capture.cube.stem}.png"))
        np.add.at(counts, (capture.settings["labels"].image[:], truth), 1)
    diseased, healthy = counts[1:]
    assert diseased[2] > max(100, 0.9 * diseased.sum())
    assert healthy[1] > 0.99 * healthy.sum() > 10_000
    assert not traced.problems


def test_evaluate_reports_detection_by_days_before_symptoms(sheet, cli, tmp_path):
    cli(
        "evaluate",
        sheet,
        "--trace-back",
        "--no-context",
        "--max-pixels",
        1000,
        "--out",
        tmp_path,
    )
    table = pd.read_csv(tmp_path / "tables/detection.csv").set_index("days_before_symptoms")
    assert table.loc[3, ["plants", "control_plants"]].tolist() == [3, 1]
    assert table.loc[0, "detected_percent"] > table.loc[3, "detected_percent"] > 3
    assert table.loc[3, "false_alarm_percent"] < 1
    assert "model-labelled as infected" in (tmp_path / "report.html").read_text("utf-8")


def test_a_leaf_that_is_not_the_same_is_left_out_and_named(sheet, tmp_path):
    study = ps.read_study(sheet)[:3]
    torn = study.open(0).read()
    torn[50:90, 90:] = torn[0, 100]
    ps.Cube(torn, study.open(0).wavelengths).save(tmp_path / "torn.hdr")
    first = study.captures[0]
    study.captures[0] = type(first)(tmp_path / "torn.hdr", "torn.hdr", {}, first.columns)
    with pytest.warns(UserWarning, match=r"left out: torn.hdr \(leaf 1\)"):
        assert "labels" not in TracedStudy(study, "auto", None, None).study.captures[0].settings


def test_it_needs_days(sheet):
    with pytest.raises(ValueError, match="trace_back needs a study with a column of days"):
        ps.train(ps.read_study(sheet)[2::3], trace_back=True)
