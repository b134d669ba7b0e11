"""Rows that belong together stay together, though no group is named."""

import numpy as np
import pandas as pd
import pytest

import phytospec as ps

PLANT = np.repeat(np.arange(30), 6)
NAMES = np.char.add("P", PLANT.astype(str)).astype(object)


def table(**columns):
    """Each plant has its own spectrum, and a label that has nothing to do with it."""
    rng = np.random.default_rng(0)
    values = 0.4 + 0.02 * rng.normal(size=(30, 60))[PLANT] + 0.003 * rng.normal(size=(180, 60))
    labels = rng.permutation(["healthy", "diseased"] * 15)[PLANT]
    return ps.Spectra(values, meta={"label": labels, "scan": range(180), **columns})


def assert_keeps_plants_whole(result):
    assert result.predictions.groupby(PLANT[result.predictions.index])["fold"].nunique().max() == 1
    assert result.metrics.get("balanced_accuracy", 0) < 0.75


@pytest.mark.parametrize("cells", [NAMES, PLANT + 100], ids=["text", "numbers"])
@pytest.mark.parametrize(
    "heading", ["Plant No", "plantID", "Plant #", "tree_nr.", "Pot", "leaf_id", "Pflanze", "unit"]
)
def test_a_column_that_groups_the_rows_is_found(heading, cells):
    others = {"rep": np.arange(180) % 6, "day": PLANT % 7, "height": np.arange(180) / 7}
    result = ps.evaluate(table(**others, **{heading: cells}), recipe="pls")
    assert result.grouping == f"the column {heading}"
    assert_keeps_plants_whole(result)


def test_it_is_found_by_the_spectra_where_the_target_varies_within_it():
    spectra = table(unit=NAMES, wilt=PLANT + np.arange(180) % 6 / 10)
    assert_keeps_plants_whole(ps.evaluate(spectra, "wilt", recipe="pls"))


def test_scores_and_factors_are_no_groups(rng):
    score = rng.geometric(0.3, 180)
    spectra = table(score=score, batch=np.arange(180) % 9, label=np.where(score > 2, "ill", "well"))
    result = ps.evaluate(spectra, recipe="pls")
    assert "no column groups the rows" in result.grouping
    assert "No group was split" not in result.methods


def test_rows_without_a_plant_are_not_scored():
    spectra = table(plant=np.where(np.isin(np.arange(180), [6, 17]), None, NAMES))
    with pytest.warns(UserWarning, match="2 of 180 spectra have nothing in the column plant"):
        result = ps.evaluate(spectra, recipe="pls")
    assert_keeps_plants_whole(result)
    assert "2 of 180 spectra were left out" in result.methods
    assert "180 spectra, of" in ps.train(spectra, recipe="pls").methods


def test_a_name_above_its_rows_holds_for_them():
    result = ps.evaluate(table(plant=np.where(np.arange(180) % 6, None, NAMES)), recipe="pls")
    assert (result.groups, len(result.predictions)) == (30, 180)


def test_groups_that_cannot_be_held_out_are_not_split_instead():
    spectra = table()
    is_healthy = spectra.meta["label"] == "healthy"
    for plants, cause in (
        (is_healthy * 1, "at least two groups"),
        (pd.Series(NAMES).mask(is_healthy), "Fill it in"),
    ):
        spectra.meta["plant"] = plants
        with pytest.raises(ValueError, match=cause):
            ps.evaluate(spectra, recipe="pls")
        assert ps.train(spectra, recipe="pls").task == "classify"


def test_genotypes_keep_their_case_and_classes_do_not():
    spectra = table(genotype=np.where(PLANT % 2, "Mlo", "mlo"))
    with pytest.warns(UserWarning, match="mlo and Mlo differ only in letter case, and are kept"):
        assert list(ps.train(spectra, "genotype", recipe="pls").classes) == ["Mlo", "mlo"]
    spectra.meta.loc[spectra.meta["label"].eq("healthy").idxmax(), "label"] = "Healthy"
    with pytest.warns(UserWarning, match="'Healthy' is read as 'healthy'"):
        assert list(ps.train(spectra, recipe="pls").classes) == ["diseased", "healthy"]


@pytest.mark.parametrize("per", ["pixel", "cube"])
def test_a_column_that_groups_a_studys_cubes_is_found(work, per):
    pd.read_csv("study.csv").rename(columns={"plant": "leaf_id"}).to_csv("study.csv", index=False)
    result = ps.evaluate("study.csv", recipe="pls", per=per, max_pixels=2000)
    assert (result.groups, result.grouping.split(",")[0]) == (4, "the column leaf_id")
