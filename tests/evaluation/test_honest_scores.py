import hashlib
import html
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import phytospec as ps
from phytospec.evaluation.folds import make_folds
from phytospec.evaluation.permutation import permuted
from phytospec.models import AutoClassifier
from phytospec.options.training import SampleOptions
from phytospec.training.recipes import load_recipe
from phytospec.training.samples import load_samples
from tests import planted

PLS = {"recipe": "pls"}


@pytest.fixture(scope="module")
def alike():
    """Each plant has its own signature, and a label that is drawn by lot."""
    rng = np.random.default_rng(1)
    plant = np.arange(200).repeat(2)
    x = planted.leaf_spectra(rng, 0 * plant, 0.001) + rng.normal(0, 0.01, (200, 24))[plant]
    meta = {"tree": plant, "label": rng.permutation(np.arange(200) % 2)[plant]}
    return ps.Spectra(x, planted.WAVELENGTHS, meta)


def accuracy(*data, **options):
    return ps.evaluate(*data, recipe=AutoClassifier(6), **options).metrics["balanced_accuracy"]


@pytest.mark.parametrize("way", ["tree", "Plant", "cube", "compare", "command"])
def test_labels_that_are_random_by_plant_score_at_chance(alike, rng, cli, tmp_path, way):
    """One draw of labels scores 0.5 give or take 0.06, so several are averaged."""
    (tmp_path / "r.toml").write_text('[classify]\nstep = "AutoClassifier"\nbudget = 6')

    def score(labels):
        column = way if way in ("Plant", "cube") else "tree"
        table = ps.Spectra(alike.values, meta={column: alike.meta["tree"], "label": labels})
        if way == "compare":
            grid = {"model": [AutoClassifier(6)]}
            return ps.compare(table, group="tree", grid=grid).scores["balanced_accuracy"][0]
        if way != "command":
            return accuracy(table, group="tree" if way == "tree" else None)
        table.save(tmp_path / "s.csv")
        flags = "--group", "tree", "--recipe", tmp_path / "r.toml", "--out", tmp_path / "out"
        cli("evaluate", tmp_path / "s.csv", *flags)
        return json.loads((tmp_path / "out/metrics.json").read_text())["balanced_accuracy"]

    draws = [rng.permutation(np.arange(200) % 2).repeat(2) for _ in range(4)]
    assert np.mean(list(map(score, draws))) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("per", ["cube", "pixel", "random"])
def test_so_do_cubes(per):
    assert (
        accuracy(planted.study(60, 3), "shuffled", per=per, regions=2 if per == "random" else None)
        < 0.68
    )


def test_a_random_split_flatters_and_says_so(alike):
    with pytest.warns(UserWarning, match="split is random"):
        assert accuracy(alike, group="tree", split="random") > 0.75
    with pytest.raises(ValueError, match="grouped or random"):
        ps.evaluate(alike, split="stratified")


def test_default_groups_are_plants_then_cubes_then_tiles_then_distinct_spectra(trial, alike):
    study = ps.read_study(trial)
    unnamed = ps.Study(replace(capture, columns={}) for capture in study)
    for data, column, folds in ((study, "plant", 4), (unnamed, "cube", 5)):
        rows = ps.evaluate(data, **PLS).predictions
        assert (rows.groupby(column)["fold"].nunique().max(), rows["fold"].max()) == (1, folds)
    assert ps.evaluate(study[1], **PLS).grouping.startswith("tiles")
    twice = ps.evaluate(alike[np.r_[:120, :120]], **PLS).predictions["fold"].to_numpy()
    assert twice[:120].tolist() == twice[120:].tolist()


@pytest.mark.parametrize("groups", [200, 3])
def test_identical_spectra_of_different_groups_are_never_on_both_sides(alike, groups):
    table = alike[np.r_[:400, 0:40:4]]
    table.meta["tree"] = np.append(alike.meta["tree"], np.arange(50, 60)) % groups
    samples = load_samples(table, load_recipe("pls"), SampleOptions("label", "tree"))
    folds = make_folds(samples, 5, 0)
    assert len(folds) == min(groups, 5)
    for training, held_out in folds:
        assert not set(table.values[training, 0]) & set(table.values[held_out, 0])


def test_classes_have_intervals_and_there_is_a_baseline():
    table = planted.table(40)
    result = ps.evaluate(table, "shuffled", "plant", AutoClassifier(10))
    for name in ("precision", "recall", "f1"):
        low, value, high = (result.per_class[name + end] for end in ("_low", "", "_high"))
        assert ((low < value) & (value < high)).all()
    assert result.baseline.metrics == ps.evaluate(table, "shuffled", "plant", **PLS).metrics
    assert result.reliability["count"].sum() == 120


def test_a_permutation_test_moves_whole_plants(rng):
    table = planted.table(40)
    real, false = (
        ps.evaluate(table, name, "plant", **PLS, permutations=19) for name in ("label", "shuffled")
    )
    assert real.metrics["p_value"] == 1 / 20 < false.metrics["p_value"]
    assert real.permuted.mean() == pytest.approx(0.5, abs=0.07)
    for target, column in (("label", "plant"), ("day", "day")):
        samples = load_samples(table, load_recipe("pls"), SampleOptions(target, "plant"))
        by_plant = pd.Series(permuted(samples, rng)).groupby(table.meta["plant"])
        assert set(by_plant.nunique()) == {1 if column == "plant" else 3}


def test_a_held_out_site_or_day_shows_what_folds_hide():
    table = planted.table(60)
    table.meta["site"] = np.array(["north", "south", "west"])[table.meta["plant"] // 20]
    west = (table.meta["site"] == "west").to_numpy()
    table.values[west] = planted.leaf_spectra(np.random.default_rng(0), -table.meta["sick"][west])
    tests = ps.evaluate(table, group="plant", recipe=AutoClassifier(10), hold_out="site").held_out
    assert list(tests) == ["site=north", "site=south", "site=west"]
    assert tests["site=west"].metrics["accuracy"] < 0.7 < tests["site=north"].metrics["accuracy"]
    (day,) = ps.evaluate(table, group="plant", **PLS, hold_out="day=2").held_out.values()
    assert (len(day.predictions), set(day.predictions["day"])) == (60, {2})
    with pytest.raises(ValueError, match="must pick some rows"):
        ps.evaluate(table, hold_out="site=east")


def test_classes_that_coincide_with_the_day_or_the_white_are_named(trial, tmp_path, recwarn):
    table = planted.table(20)
    ps.train(table, **PLS)
    assert not recwarn
    table.meta["Date"] = np.where(table.meta["sick"], "2024-05-01", "2024-05-02")
    with pytest.warns(UserWarning, match="coincide with the day of imaging"):
        assert "Date" in ps.evaluate(table, **PLS).cautions[0]

    for suffix in (".hdr", ".raw"):
        (tmp_path / f"other{suffix}").symlink_to(trial.parent / f"references/white{suffix}")
    other = {"white": tmp_path / "other.hdr"}
    study = ps.Study(
        replace(each, settings=each.settings | (other if each.columns["plant"] == 4 else {}))
        for each in ps.read_study(trial)
    )
    ps.extract(study, per="cube").save(tmp_path / "s.csv")
    with pytest.warns(UserWarning, match="coincide with the white reference"):
        ps.train(tmp_path / "s.csv", "treatment", **PLS)


def test_reports_end_with_the_methods_and_what_reproduces_them(cli, tmp_path):
    planted.table(20).save(tmp_path / "s.csv")
    flags = tmp_path / "s.csv", "--group", "plant", "--seed", 7
    cli("train", *flags, "--out", tmp_path / "m.phytospec")
    more = "--recipe", "pls", "--hold-out", "day", "--permutations", 3
    assert "For day=2" in cli("evaluate", *flags, *more, "--out", tmp_path / "out")
    digest = hashlib.sha256((tmp_path / "s.csv").read_bytes()).hexdigest()
    pages = [
        html.unescape((tmp_path / name).read_text("utf-8"))
        for name in ("m.report.html", "out/report.html")
    ]
    for page in pages:
        end = page.partition("<h2>Methods")[2]
        assert all(words in end for words in ("sick (n = 30)", "Seed 7", np.__version__, digest))
        assert str(tmp_path) not in page
    assert ps.load_model(tmp_path / "m.phytospec").methods in pages[0]
    assert "3 permutations" in pages[1]
