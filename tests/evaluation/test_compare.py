import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.pipeline import make_pipeline

import phytospec as ps
from phytospec.evaluation.grids.files import built_in_grids
from phytospec.evaluation.grids.grid import load_grid
from phytospec.evaluation.metrics import class_scores, number_scores
from phytospec.models import PLSDA
from phytospec.preprocess import MSC
from phytospec.select import CARS
from tests import planted

AXES = {"scatter": ["none", "MSC"], "selection": ["all bands", "CARS"], "model": ["PLS", "SVM"]}


@pytest.fixture
def fits(monkeypatch):
    """The row counts of every fit of CARS."""
    seen, select = [], CARS._select

    def counting(self, spectra, *rest):
        seen.append(len(spectra))
        return select(self, spectra, *rest)

    monkeypatch.setattr(CARS, "_select", counting)
    return seen


def test_rows_equal_evaluations_and_share_their_first_steps(fits):
    table = planted.table()
    result = ps.compare(table, "shuffled", "plant", AXES, 3)
    assert fits == [192] * 10  # Not once more for the second model, and never on held-out rows.
    alone = ps.evaluate(table, "shuffled", "plant", make_pipeline(MSC(), CARS(30), PLSDA()), 3)
    pd.testing.assert_frame_equal(
        result.tables["scores"].evaluations["classify"][6].predictions, alone.predictions
    )
    row = result.scores.iloc[6]
    assert row[list(AXES)].tolist() == ["MSC", "CARS", "PLS"]
    assert row["balanced_accuracy"] == alone.metrics["balanced_accuracy"]
    assert row["bands"] < 24
    assert result.scores["balanced_accuracy"].between(0.35, 0.65).all()


def test_it_resumes_only_the_same_work(tmp_path, fits):
    table = planted.table()
    first = ps.compare(table, grid=AXES, checkpoint=tmp_path).scores
    pd.testing.assert_frame_equal(ps.compare(table, grid=AXES, checkpoint=tmp_path).scores, first)
    assert len(fits) == 10
    for path in sorted(tmp_path.iterdir())[::2]:
        path.unlink()
    pd.testing.assert_frame_equal(ps.compare(table, grid=AXES, checkpoint=tmp_path).scores, first)
    table.values[0, 0] += 0.01
    table.meta["pair"] = table.meta["plant"] // 2
    for change in ({}, {"seed": 1}, {"target": "shuffled"}, {"group": "pair"}):
        fits.clear()
        ps.compare(table, grid=AXES, checkpoint=tmp_path, **change)
        assert len(fits) == 10


def test_a_failing_row_is_named_and_the_others_finish():
    grid = {"step": [ps.preprocess.Crop(2000, 2100), ps.preprocess.Crop(600, 900)]}
    with pytest.warns(UserWarning, match="A row failed. Crop"):
        scores = ps.compare(planted.table(), grid=grid).scores
    assert scores["step"][1] == "Crop(high=900, low=600)"
    assert scores["error"].notna().tolist() == [True, False]
    assert scores["accuracy"][1] > 0.9


def test_the_built_in_grids_are_the_papers_tables():
    sizes = {
        name: len(load_grid(name).tables[0].rows) for name, (_, t) in built_in_grids().items() if t
    }
    assert (
        sizes.items()
        >= {
            "maize-preprocessing": 10,
            "maize-models": 6,
            "potato-steps": 10,
            "potato-64": 64,
            "cotton-images": 12,
            "cotton-spectra": 12,
            "cotton-image-attention": 4,
            "cotton-spectral-attention": 4,
            "rapeseed-changes": 4,
            "adzuki-selection": 3,
        }.items()
    )
    network = load_grid("cotton-images").tables[0].rows[4].recipe.models["classify"]
    assert (network.net, network.net_options, network.decay) == (
        "densenet-2d",
        {"colours": "lab"},
        "plateau",
    )


def test_the_64_grid_on_myrtle_rust(cli, shared, tmp_path):
    start = time.perf_counter()
    flags = "--group", "block", "--grid", "potato-64", "--recipe", "pls"
    cli("compare", shared / "data/myrtle-rust/spectra.csv", *flags, "--out", tmp_path)
    print(f"{time.perf_counter() - start:.1f} s")
    scores = pd.read_csv(tmp_path / "results.csv")
    assert len(scores.drop_duplicates(["baseline", "scatter", "scaling", "selection"])) == 64
    assert scores["balanced_accuracy"].between(0.75, 0.97).all()
    assert ((scores["bands"] == 201) == (scores["selection"] == "all bands")).all()


def days_since_onset(rng):
    days = np.arange(240) % 4 * 2
    meta = {"day": days, "plant": np.arange(240) // 4}
    return ps.Spectra(planted.leaf_spectra(rng, (days > 0) + days / 4), planted.WAVELENGTHS, meta)


def test_days_are_both_classified_and_regressed(rng):
    spectra = days_since_onset(rng)
    scores = ps.compare(spectra, "day", "plant", "potato-steps", recipe="pls").scores
    assert (scores[["balanced_accuracy", "r2"]] > 0.4).all(axis=None)
    only = ps.compare(spectra, "day", "plant", "potato-steps", recipe="pls", task="regress").scores
    assert "accuracy" not in only


def test_other_views_of_the_same_folds(rng, tmp_path):
    views = ("by-class", "healthy-or-infected", "unseen")
    text = "".join(f"[tables.{view}]\nview = '{view}'\naxes.m = ['SVM']\n" for view in views)
    (tmp_path / "grid.toml").write_text(text)
    by_class, infection, unseen = ps.compare(
        days_since_onset(rng), "day", "plant", tmp_path / "grid.toml"
    ).tables.values()
    result = by_class.evaluations["classify"][0]
    assert_allclose(
        by_class.scores["all_folds"], [*result.per_class["recall"], result.metrics["accuracy"]]
    )
    assert infection.evaluations["classify"][0].confusion.tolist() == [[60, 0], [0, 180]]
    tested = unseen.evaluations["classify"][0].predictions
    assert tested["day"].value_counts().to_dict() == {0: 60, 6: 60}
    assert "leaves out day 6" in unseen.note

    table = planted.table()
    table.meta["label"] = table.meta["label"].replace("healthy", "well")
    with pytest.warns(UserWarning, match="healthy-or-infected is left out. No class is called"):
        tables = ps.compare(table, grid=tmp_path / "grid.toml", unseen="day=1").tables
    assert set(tables["unseen"].evaluations["classify"][0].predictions["day"]) == {1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs axes"),
        ("axes.a = 'SNV'", "each a list"),
        ("axes.a = ['SVN']", "no choice or recipe file 'SVN'"),
        ("axes.a = ['RF']\naxes.b = ['SVM']", "2 models"),
        ("axes.a = ['rapeseed-sclerotinia', 'cotton-verticillium-wilt']", "cannot share folds"),
        ("[tables.'../x']\naxes.a = ['RF']", "that of its file"),
        ("axes.a = ['x']\nchoices.x.set.net = 'y'", "Invalid parameter 'net'"),
        ("".join(f"axes.a{i} = ['SG', 'MA']\n" for i in range(40)), "limit of 10000 rows"),
    ],
)
def test_a_wrong_grid_is_named(tmp_path, text, message):
    (tmp_path / "grid.toml").write_text(text)
    with pytest.raises(ValueError, match=f"grid.toml: .*{message}"):
        load_grid(tmp_path / "grid.toml")


@pytest.mark.parametrize("heaviest", [1, 9])
def test_scores_equal_scikit_learns(rng, heaviest):
    weights = rng.uniform(1, heaviest, 200)
    weighed = {"sample_weight": weights}
    truth = rng.integers(3, size=200)
    probability = (rng.random((200, 3)) + 0.4 * np.eye(3)[truth]).round(1)
    called = probability.argmax(axis=1)
    found, _, _ = class_scores(truth, probability, np.arange(3), weights)
    expected = metrics.precision_recall_fscore_support(truth, called, average="macro", **weighed)[
        :3
    ]
    assert_allclose([found[name] for name in ("precision", "recall", "f1")], expected)
    assert found["auc"] == pytest.approx(
        metrics.roc_auc_score(np.eye(3)[truth], probability, **weighed)
    )
    x, y = 1e6 + rng.normal(size=(2, 200))
    expected = metrics.root_mean_squared_error(x, y, **weighed), metrics.r2_score(x, y, **weighed)
    assert_allclose(list(number_scores(x, y, weights).values()), expected)
