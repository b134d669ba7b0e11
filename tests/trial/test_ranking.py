"""The references are R 4.2 with emmeans (see bench/rankings.py), SciPy, and a dense model."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.formula.api import ols

from phytospec.trial.corrections import dunnett, letters, tukey
from tests.trial.simulated import null_trial, trial_of


def test_a_published_trial_matches_r(shared):
    plots = pd.read_csv(shared / "data/chickpea-ascochyta/spectra.csv", usecols=range(8))
    plots = plots[
        plots["replicate"].str.startswith("VarxFung") & (plots["treatment"] == "No fungicide")
    ]
    control = min(plots["genotype"], key=str.casefold)
    (found,) = trial_of(plots.drop(columns="year"), plots["severity"], control=control).rankings
    means = found.means
    assert (found.blocks, found.test["residual_df"]) == (["replicate"], 24)
    assert_allclose(means["mean"], [11.25, 13.75, 13.75, 22.5, 26.25, 42.5, 58.75, 72.5, 81.25])
    assert_allclose(means["low"].iloc[0], 4.65854878446)
    assert_allclose(found.test["f"], 70.8553191489)
    assert_allclose(np.sort(found.pairs["p"])[23:26], [0.0323111952, 0.0590754819, 0.1044767742])
    assert_allclose(means["p_control"].iloc[[5, 7]], [0.0093, 0.0332], atol=3e-4)


def test_adjusted_means_of_an_unbalanced_trial(rng):
    meta = pd.DataFrame(
        {"genotype": rng.choice(list("ABCDE"), 60), "block": rng.integers(0, 4, 60)}
    )
    meta["y"] = 30 + 5 * meta["block"] + rng.normal(0, 4, 60)
    (found,) = trial_of(meta, meta["y"]).rankings
    dense = ols("y ~ 0 + C(genotype) + C(block)", meta).fit()
    expected = dense.t_test(np.hstack([np.eye(5), np.full((5, 3), 1 / 4)]))
    means = found.means.sort_index()
    assert_allclose(means["mean"], expected.effect)
    assert_allclose(means[["low", "high"]], expected.conf_int())
    assert_allclose(found.test["p"], dense.compare_f_test(ols("y ~ C(block)", meta).fit())[1])


@pytest.mark.parametrize(("groups", "freedom"), [(2, 2), (5, 12), (96, 5000)])
def test_tukey_is_scipys(groups, freedom):
    t = np.linspace(0, 6, 401)
    expected = stats.studentized_range.sf(t[::50] * 2**0.5, groups, freedom)
    assert_allclose(tukey(t[::50], groups, freedom), expected, atol=1e-7)
    assert_allclose(tukey(t, groups, freedom)[::50], expected, atol=5e-4)


def test_dunnett_is_scipys(rng):
    sizes = np.array([9, 3, 5, 12])
    control, *others = (rng.normal(at / 2, 1, size) for at, size in enumerate(sizes))
    expected = stats.dunnett(*others, control=control, rng=0)
    found = dunnett(expected.statistic, np.diag(1 / sizes[1:]) + 1 / sizes[0], sizes.sum() - 4)
    assert_allclose(found, expected.pvalue, atol=1e-3)


def test_groups_share_a_letter_exactly_if_they_are_alike(rng):
    for _ in range(50):
        alike = np.triu(rng.random((8, 8)) < rng.random(), 1)
        names = letters(alike | alike.T | np.eye(8, dtype=bool))
        assert all(names)
        assert all(
            bool({*names[a]} & {*names[b]}) == alike[a, b] for a, b in combinations(range(8), 2)
        )


@pytest.mark.parametrize(
    ("design", "unit", "blocks"),
    [("a tray each", "plate", []), ("three leaves a plant", "plant", ["plate"])],
)
def test_leaves_and_neighbours_are_not_replicates(design, unit, blocks):
    found = [null_trial(design, seed).rankings[0] for seed in range(80)]
    assert {(each.unit, *each.blocks) for each in found} == {(unit, *blocks)}
    assert stats.kstest([each.test["p"] for each in found], "uniform").pvalue > 0.01


def test_heritability_is_the_genetic_share(rng):
    meta = pd.DataFrame({"genotype": np.arange(400).repeat(3), "block": np.tile([1, 2, 3], 400)})
    values = 40 + rng.normal(0, 3, 400).repeat(3) + 4 * meta["block"] + rng.normal(0, 3, 1200)
    test = trial_of(meta, values).rankings[0].test
    assert (
        test["heritability_low"] < 0.75 < test["heritability_high"] < test["heritability_low"] + 0.1
    )
    assert test["heritability_of_one_unit"] == pytest.approx(0.5, abs=0.07)


def test_one_tray_for_each_genotype_supports_no_test(rng):
    meta = pd.DataFrame({"genotype": list("AB") * 10, "tray": [1, 2] * 10, "plant": range(20)})
    tables = trial_of(meta, rng.uniform(0, 50, 20)).tables()
    assert tables["tests"][["unit", "why_no_test"]].to_numpy().tolist() == [
        ["tray", "no group is replicated"]
    ]
    assert "letters" not in tables["ranking"]


def test_genotypes_are_ranked_within_treatments_and_linked_plates(rng):
    meta = pd.DataFrame(
        {"genotype": list("ABABCDCD") * 2, "plate": np.arange(16) // 2, "plant": range(16)}
    )
    meta["treatment"] = ["mock"] * 8 + ["inoculated"] * 8
    found = trial_of(meta, rng.uniform(0, 50, 16)).rankings
    assert [(each.title, "".join(sorted(each.means.index))) for each in found[1:3]] == [
        ("treatment mock, set 2", "CD"),
        ("treatment inoculated, set 1", "AB"),
    ]
