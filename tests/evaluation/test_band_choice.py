from itertools import combinations

import numpy as np
import pytest

import phytospec as ps
from phytospec.select.filters import best_filters

WAVELENGTHS = np.arange(450.0, 900, 10)


def test_the_search_finds_the_best_subset(rng):
    for _ in range(10):
        x = rng.normal(0, 1, (60, 9)) @ rng.normal(0, 1, (9, 9)) + rng.normal(0, 1, (60, 9))
        y = x @ rng.normal(0, 1, (9, 1)) + rng.normal(0, 3, (60, 1))

        def residual(bands, x=x, y=y):
            return np.linalg.lstsq(np.c_[np.ones(60), x[:, list(bands)]], y)[1][0]

        found = best_filters(x, y, np.ones(60), ~np.eye(9, dtype=bool), 3)[-1]
        assert residual(found) < 1.005 * min(map(residual, combinations(range(9), 3)))


def test_planted_bands_are_found_and_their_model_takes_just_those(rng, tmp_path, cli):
    x = rng.uniform(0.3, 0.5, (120, 45))
    table = ps.Spectra(x, WAVELENGTHS, {"label": np.where(x[:, 10] > x[:, 30], "a", "b")})
    table.save(tmp_path / "t.csv")
    assert "550, 750" in cli(
        "bands", tmp_path / "t.csv", "--counts", "1,2", "--fwhm", 5, "--out", tmp_path / "o"
    )
    model = ps.load_model(tmp_path / "o/2-bands.phytospec")
    assert (
        model.predict(ps.Spectra(x[:, [10, 30]], [550, 750])) == table.meta["label"]
    ).mean() > 0.9
    assert "Parrot Sequoia" in (tmp_path / "o/tables/cameras.csv").read_text()


def test_noise_scores_at_chance(rng):
    table = ps.Spectra(rng.uniform(0.3, 0.5, (60, 45)), WAVELENGTHS, {"y": rng.normal(0, 1, 60)})
    found = ps.choose_bands(table, "y", counts=[6], recipe=ps.models.PLS(3))
    assert found.table["r2"].item() < 0
    with pytest.raises(ValueError, match=r"one of \[6\]"):
        found.model(5)
