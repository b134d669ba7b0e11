"""Whole batches with all their files, and the viewer. The cubes are simulated."""

import shutil
import subprocess
from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from scipy.sparse import csr_array

import phytospec as ps
from bench.measure import Command
from bench.scenes import SMALL, USUAL, size
from tests.batch.runs import PHYTOSPEC
from tests.viewer.page import Page, chromium, serving

DISTINCT = 8  # The others are links to these, which are together far larger than any cache.


@pytest.fixture
def study(scenes, tmp_path):
    def write(shape, cubes):
        scene = scenes(shape)
        for row in range(cubes):
            data = tmp_path / f"c{row}.raw"
            shutil.copy(scene.folder / "leaf.hdr", data.with_suffix(".hdr"))
            if row < DISTINCT:
                shutil.copy(scene.folder / "leaf.raw", data)
            else:
                data.hardlink_to(tmp_path / f"c{row % DISTINCT}.raw")
        rows = np.arange(cubes)
        columns = {name: scene.folder / f"{name}.hdr" for name in ("white", "dark")}
        columns |= {"plant": rows // 4, "day": rows % 4, "treatment": rows // 4 % 2}
        sheet = pd.DataFrame({"cube": [f"c{row}.hdr" for row in rows], **columns})
        sheet.to_csv(tmp_path / "study.csv", index=False)
        ps.train(scene.pixels, recipe="pls", healthy=1).save(tmp_path / "m")
        return tmp_path / "study.csv"

    yield write
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize(
    ("shape", "cubes"), [(USUAL, 200), (USUAL, 20), (SMALL, 20), (SMALL, 2000)]
)
def test_batches(race, study, tmp_path, shape, cubes):
    sheet, out = study(shape, cubes), tmp_path / "maps"
    afresh = Command(tmp_path, "map", "m", sheet, "--out", out)

    def again():
        return ps.map_study(tmp_path / "m", sheet, out)

    def anew():
        shutil.rmtree(out, ignore_errors=True)
        return again()

    job = f"{cubes} cubes of {size(shape)}"
    race(f"map, PLS-DA: {job}", {"phytospec command": afresh, "phytospec": anew})
    if cubes > 100:
        command = Command(tmp_path, "map", "m", sheet, "--out", out, is_resumed=True)
        race(f"map, all finished before: {job}", {"phytospec command": command, "phytospec": again})


def test_a_cube_of_2_gb(race, scenes):
    scene = scenes((1600, 2500, 260))
    command = scene.command(ps.train(scene.pixels, recipe="pls", healthy=1))
    race("map, PLS-DA: 1 cube of 1600 x 2500 x 260", {"phytospec command": command})


@pytest.mark.parametrize("shape", [USUAL, SMALL], ids=size)
def test_leaf_spectra(race, scenes, shape):
    scene = scenes(shape)
    cube = scene.open()
    found, values = ps.train(scene.pixels, recipe="pls").map(cube), cube.read()
    pixels = np.flatnonzero(found.leaf_image)
    adding = csr_array((np.ones(len(pixels), "f4"), (0 * pixels, pixels)), (1, found.labels.size))
    race(
        f"Leaf spectra: {size(shape)}",
        {
            "phytospec": lambda: found.leaf_spectra(cube),
            "(SciPy, on reflectance in memory)": lambda: adding @ values.reshape(-1, shape[2]),
        },
    )


def test_the_page(race, study, scenes):
    sheet, truth, turns = study(USUAL, DISTINCT), scenes(USUAL).truth, count(1)

    def drawn():
        browser.execute_script("await new Promise(requestAnimationFrame)")

    def launch():
        command = *PHYTOSPEC, "view", sheet, "--no-browser"
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            Page(browser, process.stdout.readline().split()[1])
            drawn()
            process.kill()

    def show_next():  # The server keeps fewer cubes than there are.
        page.go_to(next(turns) % DISTINCT)
        drawn()

    def probe():
        line = 100 + next(turns) % 300
        page.click((300, line))
        page.wait(lambda: "".join(page.texts("#spectra .name")[-1:]).startswith(f"{line},"))

    with chromium() as browser, serving(sheet) as server:
        browser.set_window_size(1900, 1200)
        race(f"view, from launch to the first cube: {size(USUAL)}", {"phytospec command": launch})
        page = Page(browser, server.url)
        race(f"view, another cube: {size(USUAL)}", {"phytospec command": show_next})
        race(f"view, a spectrum: {size(USUAL)}", {"phytospec command": probe})
        for row in range(3):
            page.go_to(row)
            page.paint_truth(
                {"healthy": truth == 1, "diseased": ndimage.binary_erosion(truth == 2)}
            )
        race(
            f"view, training and the map: 3 cubes of {size(USUAL)}",
            {"phytospec command": page.train},
        )
