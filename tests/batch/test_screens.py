"""Simulated plates, from cubes to a ranking."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import phytospec as ps
from phytospec.simulate import write_plates


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    sheet = write_plates(
        tmp_path_factory.mktemp("plates"), 2, (5, 7, 9), (150, 210, 30), genotypes=4
    )
    return sheet, ps.train(sheet, recipe="pls", max_pixels=4000)


@pytest.fixture
def model(screen, tmp_path, monkeypatch):
    shutil.copytree(screen[0].parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return screen[1]


def test_each_well_gets_its_own_severity_and_genotypes_their_rank(model):
    tables = ps.map_study(model, "study.csv", "maps").tables
    leaves = tables["leaves"].merge(
        pd.read_csv("truth/severities.csv"), on=["plate", "day", "well"]
    )
    assert len(leaves) == 2 * 3 * 24
    assert (leaves["position"] == leaves["well"]).all()
    assert (leaves["severity_percent"].isna() == leaves["infected_percent"].isna()).all()
    assert leaves["severity_percent"].corr(leaves["infected_percent"]) > 0.9
    assert tables["plants"]["times"].tolist() == [3] * 46
    assert tables["ranking"]["genotype"].tolist() == ["G01", "G02", "G03", "check"]
    assert tables["tests"].loc[0, ["unit", "blocks", "control"]].tolist() == [
        "plant",
        "plate",
        "check",
    ]
    assert len(tables["cubes"]) == 6
    page = Path("maps/report.html").read_text("utf-8")
    order = [
        page.index(f"<h2>{name}") for name in ("Findings", "Plates", "Ranking", "Leaves", "Methods")
    ]
    assert order == sorted(order)
    assert "cotton" not in page


def test_new_genotypes_map_nothing_again_and_new_wells_do(model):
    ps.map_study(model, "study.csv", "maps")
    layout = pd.read_csv("layout.csv")
    layout.replace("G01", "<i>new").to_csv("layout.csv", index=False)
    again = ps.map_study(model, "study.csv", "maps", cotton=True)
    assert (again.skipped, again.tables["ranking"]["genotype"][0]) == (6, "<i>new")
    page = Path("maps/report.html").read_text("utf-8")
    assert "cotton" in page
    assert "<i>" not in page
    layout[::-1].to_csv("layout.csv", index=False)
    assert ps.map_study(model, "study.csv", "maps").skipped == 0


def test_a_row_for_each_well_is_a_layout(model):
    expected = ps.map_study(model, "study.csv", "first").tables["ranking"]
    rows = pd.read_csv("study.csv").drop(columns="layout").merge(pd.read_csv("layout.csv"))
    rows.to_csv("long.csv", index=False)
    pd.testing.assert_frame_equal(
        ps.map_study(model, "long.csv", "maps").tables["ranking"], expected
    )
    rows.drop(columns="well").to_csv("long.csv", index=False)
    with pytest.raises(ValueError, match="several times, with a different genotype"):
        ps.map_study(model, "long.csv", "maps")


def test_without_a_layout_leaves_keep_their_identity(model):
    named = ps.map_study(model, "study.csv", "first").tables["leaves"].query("area_px > 0")
    pd.read_csv("study.csv").drop(columns="layout").to_csv("study.csv", index=False)
    found = ps.map_study(model, "study.csv", "maps").tables
    both = named.merge(found["leaves"], on=["cube", "plate", "line_px", "sample_px"])
    assert (
        len(both.drop_duplicates(["plate", "position_x", "position_y"]))
        == len(found["plants"])
        == 46
    )


def test_an_unclear_plate_is_named_and_left_out(model):
    pd.read_csv("layout.csv").query("plate == 1 or well < 'C'").to_csv("layout.csv", index=False)
    with pytest.warns(UserWarning, match="no position"):
        tables = ps.map_study(model, "study.csv", "maps").tables
    assert set(tables["plants"]["plate"]) == {1}
    lost = tables["leaves"].query("plate == 2 and area_px > 0")
    assert len(lost) == 69
    assert lost[["position", "genotype"]].isna().all(axis=None)


def test_spectra_of_each_well(model):
    spectra = ps.extract(ps.read_study("study.csv")[:1], labels=False)
    expected = pd.read_csv("layout.csv").query("plate == 1").dropna()
    assert (
        spectra.meta[["well", "genotype"]].to_numpy().tolist()
        == expected[["well", "genotype"]].to_numpy().tolist()
    )


def test_lesions_are_followed_as_a_leaf_turns(tmp_path):
    """Two spots grow by 2 pixels a day and merge. A third comes later, and grows by 1."""
    tissue = np.array([[0.05, 0.05], [0.05, 0.5], [0.25, 0.4]])
    rows = ps.Spectra(tissue[[1, 2] * 4], [670, 800], {"label": ["healthy", "spot"] * 4})
    model, (down, across) = ps.train(rows, recipe=ps.models.PLSDA(1)), np.indices((200, 240))
    for day, turn in enumerate([0, 0.5, -0.3, 0.9, 0.2], 1):
        at = (across - 120 + 1j * (down - 100 - 3 * day)) * np.exp(1j * turn)
        spots = (abs(at + 40) < 4 + 2 * day) | (abs(at + 19) < 1.5 + 2 * day)
        spots |= (abs(at - 45 - 10j) < 2 + day) & (day > 2)
        leaf = np.hypot(at.real / 85, at.imag / (45 - at.real / 6)) < 1
        ps.Cube(tissue[leaf * (1 + spots)], [670, 800]).save(tmp_path / f"{day}.hdr")
    days = pd.DataFrame({"day": range(1, 6), "plant": 1})
    days.assign(cube=days["day"].map("{}.hdr".format)).to_csv(tmp_path / "study.csv", index=False)
    growth = ps.map_study(model, tmp_path / "study.csv", tmp_path / "maps").tables["lesion_growth"]
    assert growth[["first_time", "last_time"]].to_numpy().tolist() == [[1, 5], [1, 3], [3, 5]]
    assert growth["merged_into"].fillna(0).tolist() == [0, 1, 0]
    assert_allclose(growth["radius_rate_px"], [2, 2, 1], atol=0.1)
    assert_allclose(growth["area_rate_px"][2], 2 * np.pi * 6, rtol=0.1)
