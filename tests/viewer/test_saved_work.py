"""Drawings follow their cubes, and the page's models and roles are not lost."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import phytospec as ps
from phytospec.options.cubes import ViewOptions
from phytospec.viewer.workspace import Workspace
from tests.batch.runs import contents

pytestmark = pytest.mark.filterwarnings("error:.*match no cube", "ignore:.*have no labels")


def paint(page, row, runs, layer="labels"):
    edit = {"number": 1, "row": row, "layer": layer, "runs": runs}
    page.edit(f"{row} {runs} {layer}", [edit])


def drawn(source):
    meta = ps.extract(source).meta
    return meta.groupby(["plant", "day", "label"]).size().to_dict()


@pytest.fixture(params=["format_1", "format_2"])
def sheet(request, work):
    """A study without labels of its own, and with saved drawings of its first cube."""
    shutil.copytree(Path(__file__).parent / request.param, "study.labels")
    rows = pd.read_csv("study.csv").drop(columns="labels")
    rows.to_csv("study.csv", index=False)
    return rows


SAVED = {(1, 6, "healthy"): 20, (1, 6, "rust"): 10, (1, 6, "shadow"): 5}


@pytest.mark.parametrize("name", ["study.csv", "second.csv", "other.xlsx"])
@pytest.mark.parametrize("folder", ["cubes", "raw"])
def test_drawings_follow_a_new_name_of_the_sheet_or_the_folder(sheet, name, folder):
    Path("cubes").rename(folder)
    sheet = sheet.assign(cube=sheet["cube"].str.replace("cubes", folder))[::-1]
    (sheet.to_csv if name.endswith("csv") else sheet.to_excel)(name, index=False)
    assert drawn(name) == SAVED
    leaves = ps.map_study("m.phytospec", ps.read_study(name)[-1:], "o").tables["leaves"]
    assert leaves["area_px"].tolist() == [100, 50]


def test_another_cube_of_the_same_name_gets_none(sheet):
    Path("later").mkdir()
    for suffix in ("hdr", "raw"):
        shutil.copy(f"cubes/plant02_day10.{suffix}", f"later/plant01_day06.{suffix}")
    sheet.loc[0, "cube"] = "later/plant01_day06.hdr"
    sheet.to_csv("study.csv", index=False)
    with pytest.warns(UserWarning, match="match no cube, and are not used: plant01_day06-"):
        assert not ps.extract("study.csv").has("label")


def test_drawings_follow_cubes_that_trade_their_names(work):
    pd.read_csv("study.csv").drop(columns="labels").to_csv("study.csv", index=False)
    paint(Workspace(Path("study.csv")), 0, [0, 7, 1])
    for old, new in (
        ("plant01_day06", "x"),
        ("plant02_day06", "plant01_day06"),
        ("x", "plant02_day06"),
    ):
        Path(f"cubes/{old}.raw").rename(f"cubes/{new}.raw")
    assert drawn("study.csv") == {(2, 6, "healthy"): 7}
    paint(Workspace(Path("study.csv")), 0, [0, 3, 2])
    assert drawn("study.csv") == {(2, 6, "healthy"): 7, (1, 6, "diseased"): 3}


def test_drawing_on_a_renamed_sheet_leaves_the_first_alone(sheet, work):
    sheet.to_csv("second.csv", index=False)
    before = contents(work / "study.labels")
    paint(Workspace(Path("second.csv")), 1, [0, 4, 2])
    assert contents(work / "study.labels") == before
    assert drawn("second.csv") == SAVED | {(1, 10, "rust"): 4}
    sheet.to_csv("third.csv", index=False)
    with pytest.warns(UserWarning, match="second.labels, study.labels. The first has the latest"):
        assert drawn("third.csv") == drawn("second.csv")


def test_format_1_was_drawn_on_a_photograph_as_it_is_stored(tmp_path, rng):
    stored, tags = rng.integers(0, 255, (6, 8, 3), "u1"), Image.Exif()
    tags[274] = 3
    Image.fromarray(stored).save(tmp_path / "p.png", exif=tags)
    paint(Workspace(tmp_path, options=ViewOptions(mask=None)), 0, [0, 1, 1])
    assert_array_equal(ps.extract(tmp_path).values, stored[-1, -1:])
    (path,) = tmp_path.glob("cubes.labels/*.png")
    Image.fromarray(np.asarray(Image.open(path))).save(path)
    assert_array_equal(ps.extract(tmp_path).values, stored[0, :1])


def test_training_in_the_page_keeps_every_earlier_model(work):
    Path("study.labels").mkdir()
    given = Path(shutil.copy("m.phytospec", "study.labels/model.phytospec"))
    page = Workspace(Path("study.csv"), given)
    page.train("pls")
    assert given.read_bytes() == Path("m.phytospec").read_bytes()
    page = Workspace(Path("study.csv"))
    assert "model-2.phytospec" in page.study()["command"]
    for _ in range(2):
        page.train("pls")
    earlier = contents(work / "study.labels/earlier")
    assert (len(earlier), earlier["model.phytospec"]) == (2, Path("m.phytospec").read_bytes())


def test_train_honours_the_saved_roles(work):
    page = Workspace(Path("study.csv"))
    for name, role, start in (
        ("vein", "healthy", 0),
        ("tape", "ignored", 70),
        ("stem", "diseased", 140),
    ):
        paint(page, 0, [start, 30, page.change_class(name, None, role)["value"]])
    model = ps.train("study.csv", recipe="pls")
    assert model.severity.describe(model.classes).endswith(
        "diseased: diseased, stem. Counted as healthy: healthy, vein. Left out: tape."
    )
    model = ps.train("study.csv", recipe="pls", ignore="vein")
    assert model.severity.describe(model.classes).endswith("healthy: healthy. Left out: vein.")
