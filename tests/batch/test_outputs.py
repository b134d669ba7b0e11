import re
import sys
from urllib.parse import unquote

import numpy as np
import openpyxl
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose

import phytospec as ps
from tests.batch.runs import repeat_study


def test_the_tables_agree_with_the_maps(cli, work):
    flags = "--visual-percent", "true_severity_percent", "--visual-grade", "grade"
    cli(
        "map",
        "m.phytospec",
        "study.csv",
        *flags,
        "--grades",
        "3,25,50",
        "--figures",
        "svg",
        "--out",
        "o",
    )
    leaves = pd.read_csv("o/leaves.csv")
    spectra, cube = ps.read_spectra("o/tables/leaf_spectra.csv"), ps.read_study("study.csv").open(1)
    labels, flagged, numbers = (
        tifffile.imread(f"o/plant01_day10.{part}.tif") for part in ("labels", "flags", "leaves")
    )
    assert leaves["severity_percent"][1] == pytest.approx(
        100 * (labels[(flagged == 0) & (numbers == 1)] == 1).mean()
    )
    mean = cube.read()[(numbers == 1) & (flagged % 4 == 0)].mean(axis=0, dtype=np.float64)
    assert_allclose(spectra.values[1], mean, rtol=1e-5)
    assert spectra.meta["day"].tolist() == leaves["day"].tolist()
    assert len(pd.read_csv("o/tables/lesions.csv")) == leaves["lesions"].sum()
    plants = pd.read_csv("o/tables/plants.csv")
    assert_allclose(plants["audpc"], 4 * leaves.groupby("plant")["severity_percent"].mean())
    x, y = leaves["severity_percent"], leaves["true_severity_percent"]
    chance = ((x.to_numpy()[:, None] - y.to_numpy()) ** 2).mean()
    assert pd.read_csv("o/tables/agreement.csv")["value"][0] == pytest.approx(
        1 - ((x - y) ** 2).mean() / chance
    )
    for name, sheet in pd.read_excel("o/tables/results.xlsx", sheet_name=None).items():
        table = leaves if name == "leaves" else pd.read_csv(f"o/tables/{name}.csv")
        pd.testing.assert_frame_equal(sheet, table, check_dtype=False)
    assert len(list(work.glob("o/figures/*.svg"))) == 3

    cli("map", "m.phytospec", "study.csv", "--out", "o")
    assert not list(work.glob("o/*/agreement.*"))


def test_leaves_that_touch_are_measured_apart(work, model):
    study = ps.read_study("study.csv")
    sick, well = (study.open(row) for row in (1, 7))
    masks = [model.map(cube).mask for cube in (sick, well)]
    bottom, top = np.flatnonzero(masks[0].any(1))[-2], np.flatnonzero(masks[1].any(1))[1]
    both = ps.Cube(np.vstack([sick.read()[:bottom], well.read()[top:]]), sick.wavelengths)
    assert len(model.map(both, split=False).leaves) == 1
    expected = [model.map(cube).leaves["severity_percent"][0] for cube in (sick, well)]
    assert model.map(both).leaves["severity_percent"].tolist() == pytest.approx(expected, abs=2)


def test_names_stay_text_and_a_long_report_stays_small(work):
    sheet = pd.read_csv("study.csv").assign(genotype="=1+1", treatment="<b>$x$")
    for suffix in (".hdr", ".raw"):
        (work / f"cubes/plant01_day06{suffix}").rename(f"cubes/a#b <i>{suffix}")
    sheet.loc[0, "cube"] = "cubes/a#b <i>.hdr"
    sheet.to_csv("study.csv", index=False)
    cubes = repeat_study(9)
    ps.map_study("m.phytospec", "study.csv", "o", note="<b>")
    report = (work / "o/report.html").read_text("utf-8")
    assert not re.search("<[bi]>", report)
    pictures = re.findall(r'loading="lazy" alt="" src="(.*?)"', report)
    assert len(pictures) == cubes
    assert all((work / "o" / unquote(name)).is_file() for name in pictures)
    assert len(report) < 300_000
    cell = openpyxl.load_workbook("o/tables/results.xlsx")["groups"]["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert pd.read_csv("o/tables/groups.csv")["genotype"][0] == "'=1+1"


def test_a_node_without_the_writing_libraries_still_maps(work, monkeypatch):
    for name in ("xlsxwriter", "orjson"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.warns(UserWarning, match="is not installed") as caught:
        assert ps.map_study("m.phytospec", "study.csv", "o").mapped == 8
    assert len(caught) == 2
    assert ".xlsx" not in (work / "o/report.html").read_text("utf-8")


def test_cubes_with_other_bands_get_their_own_spectra(work):
    cube = ps.read_study("study.csv").open(1)
    finer = np.linspace(400, 1000, 79)
    cube.save("a.hdr")
    ps.Cube(ps.kernels.resample(cube.read(), cube.wavelengths, finer), finer).save("b.hdr")
    with pytest.warns(UserWarning, match="resampled"):
        ps.map_study("m.phytospec", ["a.hdr", "b.hdr"], "o")
    files = sorted(work.glob("o/tables/leaf_spectra*"))
    assert [ps.read_spectra(path).shape for path in files] == [(1, 40), (1, 79)]
    ps.map_study("m.phytospec", "a.hdr", "o")
    assert len(list(work.glob("o/tables/leaf_spectra*"))) == 1
