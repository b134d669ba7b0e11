"""Work on whole studies, which has no peer, as functions and as commands. All is simulated."""

import shutil

import numpy as np
import pytest

import phytospec as ps
from bench.measure import Command
from bench.scenes import SMALL, TENFOLD, USUAL, size
from bench.test_backend import problem
from phytospec.simulate import write_plates, write_trial

LEAF, PLATE = (112, 160, 100), (150, 210, 100)


@pytest.mark.parametrize("cubes", [20, 4, 200])
def test_a_first_look(race, tmp_path, cubes):
    sheet = write_trial(tmp_path / "trial", cubes // 2, (4, 8), LEAF, labelled=False)
    job = f"{cubes} cubes of {size(LEAF)}"
    command = Command(tmp_path, "explore", sheet, "--out", "look")
    race(f"explore: {job}", {"phytospec": lambda: ps.explore(sheet), "phytospec command": command})
    command = Command(tmp_path, "train", sheet, "--recipe", "anomaly", "--out", "m")
    race(
        f"train, anomaly: {job}",
        {"phytospec": lambda: ps.train(sheet, recipe="anomaly"), "phytospec command": command},
    )


@pytest.mark.parametrize("shape", [(420, 260), (40, 60), (4200, 260)], ids=size)
def test_other_instruments(race, tmp_path, shape):
    x, y = problem(shape)
    old = ps.Spectra(x, np.linspace(400, 1000, shape[1]), {"y": y})
    new = ps.Spectra(x * np.linspace(0.9, 1.1, shape[1]) + 0.01, old.wavelengths, old.meta)
    model = ps.train(old, "y", recipe="pls")
    for name, each in {"old.csv": old, "new.csv": new, "m": model}.items():
        each.save(tmp_path / name)
    command = Command(tmp_path, "transfer", "m", "new.csv", "--reference", "old.csv", "--out", "n")
    race(
        f"transfer, pls: {size(shape)}",
        {"phytospec": lambda: model.transfer(new, old), "phytospec command": command},
    )
    flags = "--target", "y", "--counts", "4", "--recipe", "pls", "--out", "bands"
    race(
        f"bands, four for pls: {size(shape)}",
        {
            "phytospec": lambda: ps.choose_bands(old, "y", counts=[4], recipe="pls"),
            "phytospec command": Command(tmp_path, "bands", "old.csv", *flags),
        },
    )


@pytest.mark.parametrize("shape", [USUAL, SMALL, TENFOLD], ids=size)
def test_one_cube(race, scenes, shape):
    scene = scenes(shape)
    cube = scene.open()
    race(f"find_leaves: {size(shape)}", {"phytospec": lambda: ps.find_leaves(cube)})
    moved = cube[shape[0] // 100 :, shape[1] // 50 :]
    race(f"register: {size(shape)}", {"phytospec": lambda: ps.register(moved, cube)})


@pytest.mark.parametrize("plates", [5, 1, 50])
def test_a_screen(race, tmp_path, plates):
    sheet, out = write_plates(tmp_path / "screen", plates, (4, 8), PLATE), tmp_path / "maps"
    ps.train(ps.read_study(sheet)[:2], recipe="pls").save(tmp_path / "m")

    def anew():
        shutil.rmtree(out, ignore_errors=True)
        return ps.map_study(tmp_path / "m", sheet, out)

    race(
        f"map, plates to a ranking: {2 * plates} cubes of {size(PLATE)}",
        {
            "phytospec": anew,
            "phytospec command": Command(tmp_path, "map", "m", sheet, "--out", out),
        },
    )


@pytest.mark.parametrize("plants", [8, 2])
def test_tracing_back(race, tmp_path, plants):
    sheet = write_trial(tmp_path / "trial", plants, shape=LEAF, moves=True)
    race(
        f"train, pls, tracing back: {4 * plants} cubes of {size(LEAF)}",
        {
            "phytospec": lambda: ps.train(sheet, recipe="pls", trace_back=True),
            "phytospec command": Command(
                tmp_path, "train", sheet, "--recipe", "pls", "--trace-back", "--out", "m"
            ),
        },
    )
