"""A study's cubes share one scale and one set of bands, and the methods say what was done."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import phytospec as ps
from tests import planted


def test_counts_and_reflectance_never_mix(work):
    sheet = pd.read_csv("study.csv")
    sheet.loc[2, ["white", "dark"]] = None
    sheet.to_csv("study.csv", index=False)
    for per in ("pixel", "cube"):
        with pytest.raises(ValueError, match=r"two scales.*1 cubes \(cubes/plant02_day06.hdr\)"):
            ps.train("study.csv", recipe="pls", per=per)
    table = planted.table(20)
    for rows in (slice(1), slice(58)):
        values = table.values.copy()
        values[rows] *= 100
        with pytest.raises(ValueError, match="two scales"):
            ps.evaluate(ps.Spectra(values, meta=table.meta), recipe="pls")


@pytest.mark.parametrize("per", ["pixel", "cube"])
def test_cubes_that_differ_by_a_band_or_two_get_common_bands(work, per):
    study = ps.read_study("study.csv")
    first, second, third = (study.open(row) for row in range(3))
    finer = np.linspace(400, 1000, 79)
    cubes = (
        first[..., :-1],
        second[..., 2:],
        ps.Cube(ps.kernels.resample(third.read(), third.wavelengths, finer), finer),
    )
    for row, cube in enumerate(cubes):
        cube.save(f"{row}.hdr")
    rows = pd.read_csv("study.csv")[:3].drop(columns=["white", "dark"])
    rows.assign(cube=["0.hdr", "1.hdr", "2.hdr"]).to_csv("s.csv", index=False)
    with pytest.warns(UserWarning, match="are brought to 37 bands"):
        found, model = ps.extract("s.csv", per=per), ps.train("s.csv", recipe="pls", per=per)
    assert_allclose(found.values, ps.extract(study[:3], per=per).values[:, 2:-1], atol=1e-3)
    assert "interpolated to the 37 bands" in model.methods


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_methods_say_what_was_left_out(work):
    sheet = pd.read_csv("study.csv")
    sheet.loc[0, "labels"] = None
    sheet.to_csv("study.csv", index=False)
    spectra = ps.extract("study.csv", per="cube")
    spectra.values[:, 0] = spectra.values[3, 5] = np.nan
    text = ps.evaluate(spectra, recipe="pls", split="random", hold_out="day=6").methods
    for fact in (
        "1 of 8 cubes had no labels, and were left out.",
        "calibrated to reflectance",
        "each cube's means within the labels",
        "1 of 40 bands were marked bad or mostly empty",
        "had a NaN or infinite value, and were left out",
        "of 39 bands (415.38-1000 nm)",
        "with a random split",
        "also tested on day=6",
    ):
        assert fact in text
    assert "No group was split" not in text
