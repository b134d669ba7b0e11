import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict

from phytospec.models import PLS, PLSDA
from phytospec.select import CARS
from tests import reference


@pytest.mark.parametrize("classes", [2, 3, 17])
def test_plsda_is_pls_on_one_hot_classes(rng, instruction_set, classes):
    x = reference.spectra(rng, 300, 40)
    y = np.argsort(np.argsort(x[:, 5] - x[:, 30])) * classes // 300
    scores = reference.pls(x, np.eye(classes)[y], 5).predict(x)
    model = PLSDA(5).fit(x, y + 10)
    assert_array_equal(model.predict(x), scores.argmax(1) + 10)
    assert_allclose(
        model.decision_function(x), np.diff(scores)[:, 0] if classes == 2 else scores, atol=1e-7
    )


def test_probabilities_are_calibrated(rng):
    y = rng.integers(0, 2, 8000)
    x = rng.normal(0, 1, (8000, 6)) + 0.5 * y[:, None]
    probability = PLSDA(2).fit(x[:4000], y[:4000]).predict_proba(x[4000:])[:, 1]
    exact = 1 / (1 + np.exp(-(0.5 * x[4000:].sum(1) - 0.75)))
    assert np.abs(probability - exact).mean() < 0.03


def test_components_are_chosen_on_grouped_folds(rng):
    x, groups = reference.spectra(rng, 60, 25), np.arange(60) % 4
    y = x[:, 3] + rng.normal(0, 0.05, 60)
    folds = [np.flatnonzero(groups == group) for group in range(4)]
    expected = [reference.held_out_rmse(x, y, count, folds) for count in range(1, 9)]
    for cv in (4, GroupKFold(4)):
        model = PLS(max_components=8, cv=cv).fit(x, y, groups)
        assert_allclose(model.rmsecv_, expected)
        assert_allclose(model.predict(x), reference.pls(x, y, np.argmin(expected) + 1).predict(x))


def test_cars_selects_for_named_classes(rng):
    y = rng.integers(0, 4, 400)
    x = rng.normal(0, 1, (400, 80))
    x[np.arange(400), 10 * y] += 3
    selector = CARS(5, random_state=0).fit(x, np.array(list("abcd"))[y])
    assert selector.get_support()[[0, 10, 20, 30]].all()
    assert_array_equal(selector.transform(x), x[:, selector.get_support()])
    assert selector.counts_[selector.best_run_] == selector.get_support().sum() < 40


def test_plsda_takes_splits_that_can_be_read_only_once(rng):
    x, y, groups = reference.spectra(rng, 60, 25), np.arange(60) % 2, np.arange(60) // 15
    once = PLSDA(cv=GroupKFold(4).split(x, y, groups)).fit(x, y)
    assert_array_equal(
        once.predict_proba(x), PLSDA(cv=GroupKFold(4)).fit(x, y, groups).predict_proba(x)
    )


def test_held_out_errors_are_those_of_the_chosen_count(rng):
    x = reference.spectra(rng, 50, 30)
    y = x[:, [3, 20]] + rng.normal(0, 0.05, (50, 2))
    folds = list(KFold(4).split(x))
    model = PLS(max_components=12, cv=folds).fit(x, y)
    assert model.n_components_ < 12
    expected = cross_val_predict(PLS(model.n_components_), x, y, cv=folds) - y
    assert_allclose(model.held_out_errors_, expected, atol=1e-10)
