"""scikit-learn's models, run as stages, against their own predictions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectFromModel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import phytospec as ps
from phytospec.engine.plan import Plan
from phytospec.select import LASSO

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*converge")

CLASSIFIERS = [
    ensemble.RandomForestClassifier(40),
    ensemble.RandomForestClassifier(5, min_samples_leaf=4, class_weight="balanced"),
    ensemble.ExtraTreesClassifier(4),
    tree.DecisionTreeClassifier(max_depth=1),
    neighbors.KNeighborsClassifier(1),
    neighbors.KNeighborsClassifier(7, weights="distance"),
    neural_network.MLPClassifier((9, 5), max_iter=30),
    neural_network.MLPClassifier((9,), "tanh", max_iter=30),
    neural_network.MLPClassifier((9,), "logistic", max_iter=30),
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(),
    LinearDiscriminantAnalysis(),
    svm.LinearSVC(),
    *(svm.SVC(kernel=kernel, coef0=0.2) for kernel in ("rbf", "linear", "poly", "sigmoid")),
    *([svm.SVC(probability=True)] if "probability" in svm.SVC().get_params() else []),
]
REGRESSORS = [
    ensemble.RandomForestRegressor(6),
    tree.DecisionTreeRegressor(max_depth=3),
    neighbors.KNeighborsRegressor(4),
    neural_network.MLPRegressor(hidden_layer_sizes=(9,), max_iter=30),
    linear_model.Lasso(0.05),
    svm.SVR(),
    TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()),
]


def problem(classes):
    rng = np.random.default_rng(classes)
    x = rng.normal(size=(1100, 11))
    signal = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(0, 0.7, 1100)
    y = np.digitize(signal, np.linspace(-2, 2, classes + 1)[1:-1]) if classes else 50 + 9 * signal
    return x, y


@pytest.fixture(
    scope="module",
    params=[(m, n) for m in CLASSIFIERS for n in (2, 5)] + [(m, 0) for m in REGRESSORS],
    ids=str,
)
def trained(request, tmp_path_factory):
    estimator, classes = request.param
    x, y = problem(classes)
    model = ps.train(ps.Spectra(x[:800], meta={"label": y[:800]}), recipe=clone(estimator))
    path = tmp_path_factory.mktemp("baseline") / "m"
    model.save(path)
    return model.steps[-1], ps.load_model(path), x[800:]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_saved_baseline_answers_as_scikit_learn(trained, instruction_set, dtype):
    estimator, model, x = trained
    x = x.astype(dtype)
    if not is_classifier(estimator):
        assert_allclose(model.predict(x), estimator.predict(x), rtol=2e-5)
    elif hasattr(estimator, "predict_proba"):
        # LIBSVM stops its own coupling early.
        tolerance = 6e-3 if isinstance(estimator, svm.SVC) else 2e-5
        assert_allclose(model.predict_proba(x), estimator.predict_proba(x), atol=tolerance)
    else:
        assert_array_equal(model.predict(x), estimator.predict(x))
        assert_allclose(model.predict_proba(x).sum(axis=1), 1, atol=1e-5)


def test_a_baseline_maps_and_passes_over_bad_pixels(trained):
    _, model, x = trained
    cube = x.reshape(6, 50, 11).copy()
    cube[2, 7, 3], cube[4, 9, 0] = np.nan, np.inf
    found, good = model.map(cube, None), np.isfinite(cube).all(axis=2)
    assert_array_equal(found.labels > 0, good)
    mapped = found.values if model.classes is None else model.classes[found.labels - good]
    assert_array_equal(mapped[good], model.predict(cube[good]).astype(mapped.dtype))


def test_a_tree_parts_neighbouring_floats_as_scikit_learn(rng):
    x = (1 + np.arange(200) * 2.0**-22).astype(np.float32)[:, None] * 1024
    spectra = ps.Spectra(x, meta={"label": rng.integers(3, size=200)})
    model = ps.train(spectra, recipe=tree.DecisionTreeClassifier())
    between = np.vstack([x, np.nextafter(x, 0), np.nextafter(x, 1e9)])
    for values in (between, between.astype(np.float64) + 1e-5):
        assert_array_equal(model.predict(values), model.steps[0].predict(values))


def test_a_damaged_forest_is_refused():
    x, y = problem(2)
    model = ps.train(ps.Spectra(x, meta={"label": y}), recipe=ensemble.RandomForestClassifier(2))
    (forest,) = model.plan.stages
    for change in (
        {"features": forest.features + 11},
        {"children": forest.children[::-1]},
        {"thresholds": forest.thresholds + 2},
        {"bounds": forest.bounds + 1},
    ):
        with pytest.raises(ValueError, match="do not fit"):
            Plan(11, [replace(forest, **change)]).transform(x)


@pytest.mark.parametrize("selector", [PCA(0.95), SelectFromModel(linear_model.Lasso(0.02))])
def test_a_pipeline_with_selection_is_saved(tmp_path, selector):
    x, y = problem(5)
    pipeline = make_pipeline(StandardScaler(), selector, svm.SVC())
    ps.train(ps.Spectra(x, meta={"label": y}), recipe=pipeline).save(tmp_path / "m")
    assert_array_equal(ps.load_model(tmp_path / "m").predict(x), pipeline.fit(x, y).predict(x))


def test_other_settings_still_predict_but_are_not_saved(tmp_path):
    x, y = problem(2)
    estimator = neighbors.KNeighborsClassifier(metric="manhattan")
    model = ps.train(ps.Spectra(x, meta={"label": y}), recipe=estimator)
    assert_array_equal(model.predict(x), estimator.fit(x, y).predict(x))
    with pytest.raises(ValueError, match="KNeighborsClassifier cannot be saved"):
        model.save(tmp_path / "m")


def test_the_command_says_so_before_it_trains(cli, tmp_path, monkeypatch):
    x, y = problem(2)
    ps.Spectra(x, meta={"label": y}).save(tmp_path / "s.csv")
    (tmp_path / "r.toml").write_text("classify = { step = 'KNeighborsClassifier', p = 1 }")
    monkeypatch.setattr(neighbors.KNeighborsClassifier, "fit", None)
    words = tmp_path / "s.csv", "--recipe", tmp_path / "r.toml", "--out", tmp_path / "m"
    assert "cannot be saved with these settings" in cli("train", *words, fails=True)


def test_lasso_finds_planted_bands_whatever_their_scale(rng):
    x = rng.normal(size=(200, 40))
    y = np.array(["a", "b", "c"])[x[:, [3, 17, 30]].argmax(axis=1)]
    chosen = LASSO().fit(x * np.geomspace(1e-3, 1e3, 40), y)
    assert set(np.abs(chosen.coefficients_).argmax(axis=1)) == {3, 17, 30}
    assert 3 <= chosen.get_support().sum() < 30
    assert LASSO().fit(x, rng.normal(size=200)).get_support().any()
