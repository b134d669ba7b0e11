"""No command replaces or removes a file that it did not write."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import phytospec as ps
from phytospec.io.images import write_png
from phytospec.io.ownership import output_folder
from tests.batch.runs import contents

CUBE, PLS = "cubes/plant01_day06.hdr", "study.csv --recipe pls --max-pixels 500"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("demo --out o", "trial/study.csv"),
        ("demo --out o", "model.phytospec"),
        ("simulate --plants 1 --out o", "references/white.raw"),
        ("map m.phytospec study.csv --out o", "plant01_day06.png"),
        ("map m.phytospec study.csv --out o", "leaves.csv"),
        ("map m.phytospec study.csv --out o", "tables/groups.csv"),
        (f"evaluate {PLS} --out o", "report.html"),
        ("explain m.phytospec study.csv --per cube --out o", "report.html"),
        (f"train {PLS} --out o/m", "m"),
        (f"train {PLS} --out o/m", "m.report.html"),
        ("extract study.csv --per cube --out o/s.csv", "s.csv"),
        ("predict m.phytospec study.csv --per cube --out o/s.csv", "s.csv"),
        (f"convert {CUBE} --out o/c.hdr", "c.raw"),
        (f"convert {CUBE} --out o/c.tif", "c.tif"),
        ("convert table.csv --out o/s.csv", "s.csv"),
    ],
)
def test_a_users_file_is_refused_and_an_earlier_result_replaced(cli, work, command, name):
    Path("table.csv").write_text("leaf,450,550\na,0.1,0.2\n")
    (mine := work / "o" / name).parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "which this command did not write" in cli(*command.split(), fails=True)
    assert contents(work / "o") == {name: b"mine"}
    mine.unlink()
    if command.split()[0] not in ("demo", "simulate"):
        cli(*command.split())
        before = contents(work / "o")
        cli(*command.split())
        assert contents(work / "o") == before


def test_a_folder_in_use_is_refused(cli, work):
    with output_folder(work / "o", "map"):
        for command in ("map m.phytospec study.csv", f"evaluate {PLS}"):
            assert "in use by another run" in cli(*command.split(), "--out", "o", fails=True)
    assert not (work / "o").exists()


def test_maps_of_cubes_that_have_left_are_moved_away(work):
    study = ps.read_study("study.csv")
    ps.map_study("m.phytospec", study[:2], "o")
    before = contents(work / "o")
    (work / "o/notes.png").write_text("mine")
    shutil.rmtree("o/.finished")
    ps.map_study("m.phytospec", study[:1], "o")
    gone = {name: data for name, data in before.items() if name.startswith("plant01_day10")}
    assert (len(gone), contents(work / "o/earlier")) == (5, gone)
    assert [path.name for path in sorted(work.glob("o/*.png"))] == [
        "notes.png",
        "plant01_day06.png",
    ]


def test_an_edited_result_is_kept(work, rng):
    ps.map_study("m.phytospec", "study.csv", "o")
    before = contents(work / "o")
    pd.read_csv("o/leaves.csv").assign(note="curled").to_csv("o/leaves.csv")
    write_png(work / "o/plant01_day06.png", rng.integers(0, 3, (48, 70), "u1"))
    edited = {
        name: (work / "o" / name).read_bytes() for name in ("leaves.csv", "plant01_day06.png")
    }
    with pytest.warns(UserWarning, match="edited after the last run"):
        ps.map_study("m.phytospec", "study.csv", "o")
    assert contents(work / "o") == before | {f"earlier/{k}": data for k, data in edited.items()}


def test_results_that_were_copied_without_hidden_files_are_kept(work):
    ps.map_study("m.phytospec", "study.csv", "o")
    shutil.copytree("o", "copy", ignore=shutil.ignore_patterns(".*"))
    before = contents(work / "copy")
    with pytest.warns(UserWarning, match="are kept as"):
        assert ps.map_study("m.phytospec", "study.csv", "copy").mapped == 8
    assert contents(work / "copy/earlier") == before


def test_one_warning_serves_many_cubes(work):
    Path("flat").mkdir()
    for row in range(4):
        ps.read_study("study.csv").open(row)[..., :].with_wavelengths(
            ps.open_cube(CUBE).wavelengths + 4
        ).save(f"flat/leaf{row}.hdr")
    with pytest.warns(UserWarning, match="resampled. The same holds for 3 more") as caught:
        ps.map_study("m.phytospec", "flat", "o")
    assert len(caught) == 1
