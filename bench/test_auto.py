"""The `auto` recipe, which has no peer: its fits, and its maps."""

import numpy as np
import pytest

import phytospec as ps
from bench.accuracy import DATA
from bench.measure import Command
from bench.scenes import SMALL, TENFOLD, USUAL, size
from bench.test_backend import problem
from phytospec.models import AutoRegressor


def test_myrtle_rust(race, tmp_path):
    path = DATA / "myrtle-rust/spectra.csv"
    table = ps.read_spectra(path)
    race(
        "train, auto: myrtle-rust",
        {
            "phytospec": lambda: ps.train(table, group="block"),
            "phytospec command": Command(tmp_path, "train", path, "--group", "block", "--out", "m"),
        },
    )
    linear = ps.train(table, group="block", recipe="pls")
    model, shape = ps.load_model(tmp_path / "m"), (520, 696, table.bands)
    ps.Cube(np.resize(table.values.astype(np.float32), shape), table.wavelengths).save(
        tmp_path / "c.hdr"
    )
    race(
        f"Map, default of a table: {size(shape)} of myrtle-rust",
        {
            "phytospec": lambda: model.map(tmp_path / "c.hdr", None),
            "(our linear map)": lambda: linear.map(tmp_path / "c.hdr", None),
            "phytospec command": Command(
                tmp_path, "map", "m", "c.hdr", "--mask", "none", "--out", "."
            ),
        },
    )


@pytest.mark.parametrize("shape", [USUAL, SMALL, TENFOLD], ids=size)
def test_raw_counts(race, scenes, shape):
    scene = scenes(shape)
    model, linear = (ps.train(scene.pixels, recipe=recipe) for recipe in ("auto", "pls"))
    contenders = {
        "phytospec": lambda: model.map(scene.open(), None),
        "phytospec command": scene.command(model),
        "(our linear map)": lambda: linear.map(scene.open(), None),
    }
    race(f"Map, default of a table: {size(shape)}", contenders)


@pytest.mark.parametrize(
    "shape", [(30, 2000), (50_000, 260), (50_000, 8), (50_000, 2000)], ids=size
)
def test_sizes(race, shape):
    x, y = problem(shape)
    race(
        f"Fit, auto: {size(shape)}",
        {"phytospec estimator": lambda: AutoRegressor(random_state=0).fit(x, y)},
    )
