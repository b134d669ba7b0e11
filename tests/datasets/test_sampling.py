"""The bounded sample of a study's labelled pixels."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest

import phytospec as ps
from phytospec.datasets.sampling import Marked, plan_sample
from tests import planted


def marked_study(labels_of, cubes=6):
    return ps.Study(
        replace(
            capture,
            cube=ps.Cube(
                planted.leaf_spectra(np.random.default_rng(at), labels_of(at) == 2, 0.02),
                planted.WAVELENGTHS,
            ),
            settings={"labels": labels_of(at)},
            columns={"plant": at},
        )
        for at, capture in enumerate(planted.study(cubes))
    )


@pytest.fixture(scope="module")
def study():
    """Class 2 is a 40th of the pixels."""
    return marked_study(lambda at: 1 + (np.arange(2000).reshape(40, 50) % 40 == at))


def test_quotas_fit_the_bound_and_the_pixels(rng):
    for _ in range(200):
        sizes = (10 ** rng.uniform(0, 6, (rng.integers(1, 9), 3))).astype(int)
        most = int(10 ** rng.uniform(0, 6))
        values = np.arange(1, 4)
        quotas = np.array(plan_sample([Marked(values, row, values) for row in sizes], most))
        assert quotas.sum() == min(most, sizes.sum())
        assert ((quotas >= 0) & (quotas <= sizes)).all()
        assert most < sizes.size * 20 or quotas.all()


def test_a_sample_is_seeded_and_holds_real_pixels_of_every_cube_and_class(study):
    whole, drawn = ps.extract(study), ps.extract(study, max_pixels=600)
    assert (len(whole), len(drawn)) == (12_000, 600)
    keys = ["cube", "line_px", "sample_px", "label"]
    rows = drawn.meta.merge(whole.meta.reset_index(), on=keys)["index"]
    assert_array_equal(drawn.values, whole.values[rows])
    stands_for = drawn.meta.groupby(["cube", "label"])["sampling_weight"].sum()
    assert_allclose(stands_for, whole.meta.groupby(["cube", "label"]).size())
    assert (drawn.meta["label"] == 2).sum() > 600 / 20
    assert_array_equal(ps.extract(study, max_pixels=600).values, drawn.values)


def test_training_says_what_it_drew(study, caplog):
    with caplog.at_level(logging.INFO, "phytospec"):
        models = [ps.train(study, recipe="pls", max_pixels=500, seed=seed) for seed in (0, 0, 1)]
    assert "500 of the 12,000 pixels" in caplog.text
    assert "drawn at random from 12,000 pixels" in models[0].methods
    first, again, other = (model.map(study.open(0), None).probability for model in models)
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert "drawn" not in ps.train(study, recipe="pls", max_pixels=0).methods


def test_scores_stand_for_all_the_pixels(study):
    found = ps.evaluate(study, "label", "plant", "pls", folds=3, max_pixels=900)
    rows = found.predictions
    assert len(rows) == 900
    is_right = rows["label"] == rows["prediction"]
    weighed = np.average(is_right, weights=rows["sampling_weight"])
    assert found.metrics["accuracy"] == pytest.approx(weighed) != is_right.mean()


def test_compare_draws_too(study, tmp_path):
    (tmp_path / "grid.toml").write_text("recipe = 'pls'\naxes.scatter = ['none', 'SNV']")
    found = ps.compare(study, "label", "plant", tmp_path / "grid.toml", folds=3, max_pixels=300)
    assert len(found.samples.y) == 300


@pytest.mark.parametrize("learner", [KMeans(2, random_state=0), IsolationForest(random_state=0)])
def test_no_target_is_needed_to_cluster_or_find_outliers(rng, learner):
    values = planted.leaf_spectra(rng, 10 * (np.arange(200) < 20))
    model = ps.train(ps.Spectra(values, planted.WAVELENGTHS), recipe=learner)
    labels = model.map(ps.Cube(values[None], planted.WAVELENGTHS), None).labels[0]
    assert pd.Series(labels[:20]).mode()[0] != pd.Series(labels[20:]).mode()[0]
