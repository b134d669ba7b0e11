import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score

import phytospec as ps
from phytospec.auto import ensemble
from phytospec.models import AutoClassifier, AutoRegressor
from tests import planted


def test_a_seed_fixes_the_result_on_any_threads(rng, on_threads):
    y = np.arange(500) % 2
    x = planted.leaf_spectra(rng, y / 4)
    first, *others = on_threads(lambda: AutoClassifier(24, 3).fit(x, y))
    assert 18 <= first.n_fits_ <= 24
    assert sum(weight for _, weight in first.members_) == pytest.approx(1)
    for other in others:
        assert_array_equal(other.predict_proba(x), first.predict_proba(x))


def test_it_is_the_default_and_finds_what_no_line_can(rng):
    strength = rng.uniform(-1, 1, 300)
    table = ps.Spectra(
        planted.leaf_spectra(rng, strength, 0.001), meta={"label": abs(strength) > 0.5}
    )
    model = ps.train(table[:100])
    assert model.recipe == "auto"
    assert (model.predict(table[100:]) == table.meta["label"][100:]).mean() > 0.9


@pytest.mark.parametrize("bands", [1, 2, 3, 8, 23, 2500])
def test_any_number_of_bands(rng, bands):
    amount, places = rng.uniform(0, 1, 130), np.linspace(0, 1, bands)
    x = 1 + np.outer(amount, np.cos(9 * places)) / 2 + rng.normal(0, 0.01, (130, bands))
    assert AutoRegressor(60).fit(x[:30], amount[:30]).score(x[30:], amount[30:]) > 0.97


def test_a_rare_class_counts_as_much_and_all_rows_are_used(rng, monkeypatch):
    monkeypatch.setattr(ensemble, "_MOST_SEARCHED", 150)
    y, unseen = np.arange(6000) % 50 == 0, np.arange(2000) % 2 == 0
    model = AutoClassifier(20, 0).fit(planted.leaf_spectra(rng, y / 6), y)
    called = model.predict(planted.leaf_spectra(rng, unseen / 6))
    assert balanced_accuracy_score(unseen, called) > 0.85
    assert called.mean() == pytest.approx(0.5, abs=0.06)


def test_probabilities_are_calibrated(rng):
    y = np.arange(4200) % 2
    x = planted.leaf_spectra(rng, y / 10)
    probability = AutoClassifier(60, 0).fit(x[:200], y[:200]).predict_proba(x[200:])
    right = probability.argmax(axis=1) == y[200:]
    assert 0.65 < right.mean() < 0.9
    assert probability.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.06)


@pytest.mark.parametrize("x", [np.ones((6, 30)), np.zeros((6, 5)), np.eye(6)[[0, 0, 0, 0, 0, 1]]])
def test_spectra_that_say_nothing(x):
    probability = AutoClassifier().fit(x, [0, 1] * 3).predict_proba(x[:1])
    assert_allclose(probability, 0.5, atol=0.2)
    assert 0 < AutoRegressor().fit(x, np.arange(6.0)).predict(x[:1])[0] < 5


def test_one_sample_of_each_class(rng):
    x = planted.leaf_spectra(rng, [0, 1, 2])
    assert AutoClassifier().fit(x, list("abc")).predict(x).tolist() == list("abc")


def test_real_spectra_from_few_samples(shared):
    meat = ps.read_spectra(shared / "data/tecator/spectra.csv")
    few, rest = meat[:120:3], meat[172:]
    errors = [
        np.std(ps.train(few, "fat", recipe=recipe).predict(rest) - rest.meta["fat"])
        for recipe in ("auto", "pls")
    ]
    assert errors[0] < errors[1] / 1.5
