import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

import phytospec as ps
from phytospec.models import PLS, PLSDA
from phytospec.preprocess import MSC, SNV
from phytospec.select import CARS
from tests import reference


@pytest.fixture
def table(rng):
    x = reference.spectra(rng, 120, 30)
    amount = reference.snv(x)[:, 8]
    label = np.where(amount > np.median(amount), "rust", "healthy")
    meta = {
        "label": label,
        "amount": amount,
        "plant": np.arange(120) // 6,
        "grade": np.arange(120) % 4,
    }
    return ps.Spectra(x, np.linspace(400, 1000, 30), meta)


def test_the_target_decides_the_task(table):
    assert ps.train(table, "LABEL").classes.tolist() == ["healthy", "rust"]
    assert ps.train(table, "grade").classes.tolist() == [0, 1, 2, 3]
    assert (
        ps.train(table, "plant").task == ps.train(table, "grade", task="regress").task == "regress"
    )
    assert ps.evaluate(table, "amount", "plant").metrics["r2"] > 0.99


def test_data_frames_and_lists_of_spectra_train_alike(table):
    expected = ps.train(table).predict_proba(table)
    frame = table.meta.join(pd.DataFrame(table.values, columns=table.wavelengths))
    for data in (frame, [table[:50], table[50:]]):
        assert_allclose(ps.train(data).predict_proba(data), expected)


def test_spellings_of_a_class_are_one_class(table):
    table.meta.loc[table.meta.index[table.meta["label"] == "rust"][:2], "label"] = ["Rust ", "RUST"]
    assert ps.train(table).classes.tolist() == ["healthy", "rust"]
    table.meta["label"] = np.resize(["AA", "Aa", "aa"], 120)
    assert len(ps.train(table).classes) == 3


@pytest.mark.parametrize(
    "pipeline",
    [
        make_pipeline(MSC(), StandardScaler(), PCA(6, whiten=True), PLSDA(3)),
        make_pipeline(SNV(), MinMaxScaler(), CARS(3, random_state=0), PLSDA(2)),
        make_pipeline(SNV(), RandomForestClassifier(10, random_state=0)),
        make_pipeline(StandardScaler(with_mean=False), SVC()),
    ],
)
def test_a_pipeline_predicts_and_maps_as_scikit_learn_does(table, pipeline):
    model = ps.train(ps.Spectra(table.values, meta=table.meta[["label"]]), recipe=pipeline)
    expected = pipeline.fit(table.values, table.meta["label"]).predict(table.values)
    assert model.predict(table).tolist() == expected.tolist()
    found = model.map(table.values.reshape(10, 12, 30), None)
    assert model.classes[found.labels.ravel() - 1].tolist() == expected.tolist()


def test_a_recipe_file(tmp_path, table):
    path = tmp_path / "mine.toml"
    path.write_text('[[steps]]\nstep = "SNV"\n[regress]\nstep = "PLS"\nn_components = 4\n')
    x = reference.snv(table.values)
    expected = reference.pls(x, table.meta["amount"], 4).predict(x)
    assert_allclose(ps.train(table, "amount", recipe=path).predict(table), expected, atol=1e-8)
    for text, message in [
        ('[classify]\nstep = "os.system"', "no step 'os.system'"),
        ('[classify]\nstep = "PLSDA"\ncomponents = 3', "components"),
        ('[classify]\nstep = "PLS"', "PLS cannot classify"),
        ("[clasify]", "'clasify' is none of"),
    ]:
        path.write_text(text)
        with pytest.raises(ValueError, match=message):
            ps.train(table, recipe=path)


def test_missing_values_are_left_out_and_get_no_answer(table):
    table.values[:, 4] = table.values[7, 9] = np.nan
    table.meta.loc[3, "label"] = None
    with pytest.warns(UserWarning, match="left out") as caught:
        model = ps.train(table)
    assert len(caught) == 3
    assert np.flatnonzero(pd.isna(model.predict(table))).tolist() == [7]


def test_bad_requests_name_the_cause(table):
    for arguments, message in [
        ({"target": "disease"}, "column 'disease' is missing.*'label'"),
        ({"group": "tree"}, "column 'tree' is missing"),
        ({"recipe": "magic"}, "'magic'.*maize-leaf-blight"),
        ({"task": "regress"}, "is not a number"),
        ({"epochs": 3}, "no epochs"),
        ({"white": "w.hdr"}, "white applies to cubes"),
    ]:
        with pytest.raises(ValueError, match=message):
            ps.train(table, **arguments)
    with pytest.raises(ValueError, match="only one class, rust"):
        ps.train(table[(table.meta["label"] == "rust").to_numpy()])


def test_training_never_refuses_for_lack_of_groups(table):
    table.meta["plant"] = 1
    assert (ps.train(table, group="plant").predict(table) == table.meta["label"]).mean() > 0.9
    with pytest.raises(ValueError, match="2 groups"):
        ps.evaluate(table, group="plant")


def test_each_fold_refits_every_step_on_its_training_groups_alone(table):
    seen = []

    class Witness(TransformerMixin, BaseEstimator):
        def fit(self, X, y):
            seen.append(set(X[:, 0]))
            return self

        def transform(self, X):
            return X

    result = ps.evaluate(table, "amount", "plant", make_pipeline(Witness(), PLS(3)))
    predictions = result.predictions
    assert predictions.groupby("plant")["fold"].nunique().max() == 1
    assert seen == [set(table.values[predictions["fold"] != fold, 0]) for fold in range(1, 6)]
    folds = [np.flatnonzero(predictions["fold"] == fold) for fold in range(1, 6)]
    expected = reference.held_out_rmse(table.values, table.meta["amount"].to_numpy(), 3, folds)
    assert result.metrics["rmse"] == pytest.approx(expected)


def test_band_selection_does_not_leak(rng):
    noise = ps.Spectra(rng.normal(0, 1, (100, 1500)), meta={"label": np.arange(100) % 2})
    assert ps.evaluate(noise, recipe=make_pipeline(CARS(3), PLSDA(3))).metrics["accuracy"] < 0.65


def test_metrics_equal_scikit_learns(table):
    from sklearn import metrics

    result = ps.evaluate(table[:110], "grade", "plant", "pls")
    truth, called = result.predictions["truth"], result.predictions["prediction"]
    probability = result.predictions.filter(like="probability_")
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, called, average="macro"
    )
    assert result.metrics == pytest.approx(
        {
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
            "accuracy": metrics.accuracy_score(truth, called),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "auc": metrics.roc_auc_score(truth, probability, multi_class="ovr"),
        }
    )
