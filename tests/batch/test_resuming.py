import os
import shutil
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

import phytospec as ps
from phytospec.io.images import write_png
from tests.batch.runs import PHYTOSPEC, contents, finished, repeat_study, wait_until

pytestmark = pytest.mark.filterwarnings("ignore:Most pixels")


@pytest.fixture
def skipped(work):
    """Maps two days of one plant, and gives how many cubes a further run skips."""
    pd.read_csv("study.csv")[:2].drop(columns="day").to_csv("study.csv", index=False)
    write_png(work / "mask.png", np.ones((48, 70), np.uint8))
    options = {"model": "m.phytospec", "cubes": "study.csv", "out": "maps", "mask": "mask.png"}
    ps.map_study(**options)
    return lambda **changes: ps.map_study(**options | changes).skipped


def test_a_second_run_skips_all_and_changes_nothing(skipped, work, model, monkeypatch):
    before, written = contents(work / "maps"), (work / "maps/plant01_day06.png").stat().st_mtime_ns
    assert skipped() == 2
    assert contents(work / "maps") == before
    assert skipped(model=model, grades="1,50", by="plant") == 2
    monkeypatch.chdir("maps")
    assert skipped(model="../m.phytospec", cubes="../study.csv", out=".", mask="../mask.png") == 2
    assert (work / "maps/plant01_day06.png").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    "change",
    [
        {"smooth": 1},
        {"mask": "auto"},
        {"healthy": "diseased"},
        {"pixel_mm": 2},
        {"panel_reflectance": 0.9},
        {"split": False},
        {"indices": "PRI"},
        {"format": "envi"},
        {"show_labels": True},
    ],
    ids=str,
)
def test_other_settings_map_again(skipped, change):
    assert [skipped(**change), skipped(**change), skipped()] == [0, 2, 0]


def rewrite_last_byte(path):
    """As a copy that keeps the date would."""
    before, content = path.stat(), bytearray(path.read_bytes())
    content[-2] ^= 1
    time.sleep(0.02)
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_other_inputs_and_damaged_outputs_map_again(skipped, work):
    rewrite_last_byte(work / "cubes/plant01_day06.raw")
    assert skipped() == 1
    rewrite_last_byte(work / "references/dark.raw")
    assert skipped() == 0
    write_png(work / "mask.png", np.tri(48, 70, dtype=np.uint8))
    assert skipped() == 0
    ps.train("study.csv", recipe="pls").save("m.phytospec")
    assert skipped() == 0
    before = contents(work / "maps")
    (work / "maps/plant01_day06.labels.tif").unlink()
    assert skipped() == 1
    (work / "maps/plant01_day10.png").write_bytes(b"cut")
    (work / "maps/.finished/plant01_day06").write_bytes(b"cut")
    assert skipped() == 0
    assert contents(work / "maps") == before


def test_a_mended_cube_is_all_that_is_mapped_again(cli, work):
    command = "map", "m.phytospec", "study.csv", "--out", "maps"
    shutil.move("cubes/plant02_day06.raw", "aside")
    assert "plant02_day06.hdr was not mapped" in cli(*command, fails=True)
    shutil.move("aside", "cubes/plant02_day06.raw")
    assert "Skipped 7" in cli(*command)
    assert "not mapped" not in (work / "maps/report.html").read_text("utf-8")
    shutil.move("cubes/plant02_day06.raw", "aside")
    cli(*command, fails=True)
    assert [path.parent.name for path in work.glob("maps/**/plant02_day06.png")] == ["earlier"]
    assert len(pd.read_csv("maps/leaves.csv")) == 7


def test_maps_beside_their_cubes_are_not_taken_for_cubes(work):
    (work / "flat").mkdir()
    study = ps.read_study("study.csv")
    for row in range(2):
        study.open(row).save(f"flat/leaf{row}.tif")
    for format, skipped in (("tiff", 0), ("tiff", 2), ("envi", 0), ("envi", 2)):
        found = ps.map_study("m.phytospec", "flat", "flat", format=format)
        assert (found.cubes, found.mapped, found.skipped) == (2, 2, skipped)


def test_killing_a_batch_at_random_moments_loses_nothing(work, rng):
    cubes = repeat_study(8)
    command = *PHYTOSPEC, "map", "m.phytospec", "study.csv", "--out"
    subprocess.run([*command, "calm"], check=True, capture_output=True)
    expected, out = contents(work / "calm"), work / "killed"
    # The last two strike while the tables and the report are written.
    for count in [*np.sort(rng.integers(1, cubes, 5)), cubes, cubes]:
        with subprocess.Popen([*command, out.name], stdout=subprocess.DEVNULL) as process:
            wait_until(lambda count=count: finished(out) >= count)
            time.sleep(rng.uniform(0, 0.03 if count < cubes else 1))
            process.kill()
        unfinished = ".partial", ".written", ".lock"
        whole = {k: data for k, data in contents(out).items() if not k.endswith(unfinished)}
        assert whole.items() <= expected.items()
    (out / ".leaves.csv.0123.partial").touch()
    subprocess.run([*command, out.name], check=True, capture_output=True)
    assert contents(out) == expected
