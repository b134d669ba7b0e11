"""Plants and patches as samples."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.signal import savgol_filter
from sklearn.svm import SVC

import phytospec as ps
from phytospec.data.capture import Capture
from phytospec.datasets.dataset import Request
from phytospec.datasets.kinds import patch_feed
from phytospec.datasets.kinds.patches import Patches
from phytospec.datasets.kinds.plant import Plant
from phytospec.engine.plan import Plan
from phytospec.evaluation.folds import make_folds
from phytospec.options.data import DataOptions
from phytospec.options.training import SampleOptions
from phytospec.preprocess import SavitzkyGolay
from phytospec.training.recipes import Recipe
from phytospec.training.samples import load_samples
from tests import planted


def by_svm(kind):
    return Recipe("svm", [], {"classify": SVC(C=100)}, kind=kind)


def test_a_plant_is_its_masked_mean_and_its_three_bands(rng):
    values, mask = rng.random((20, 30, 24)), np.zeros((20, 30), bool)
    mask[4:12, 10:18] = True
    mask[4, 10] = False
    study = ps.Study([Capture.of(ps.Cube(values, planted.WAVELENGTHS))])
    read = Plant(8).read_study(study, Request(DataOptions(mask=mask), True))
    assert_allclose(read.spectra.values[0], values[mask].mean(axis=0))
    bands = [np.abs(planted.WAVELENGTHS - centre).argmin() for centre in (698, 548, 461)]
    assert_allclose(read.detail[0], (values * mask[..., None])[4:12, 10:18, bands], rtol=1e-6)
    assert Plant().read_study(study, Request(DataOptions(mask=mask), True)).kind.size == 20


def test_lab_is_that_of_standard_srgb():
    light = np.array([[2.0, 2, 2], [2, 0, 0], [0, 2, 0], [0, 0, 0], [0.36837, 0.36837, 0.36837]])
    colours = Plant(white=2).colours(light)
    lab = [[100, 0, 0], [53.24, 80.09, 67.2], [87.73, -86.18, 83.18], [0, 0, 0], [50, 0, 0]]
    assert_allclose(colours[:, 3:], lab, atol=0.02)
    assert colours[4, 0] == pytest.approx(119 / 255, abs=0.002)


def test_photographs_of_coffee_leaves_are_masked(shared):
    folder = shared / "data/coffee-leaf-rgb"
    overlaps = []
    for capture in ps.read_study(folder / "labels.csv")[::9]:
        truth = np.asarray(Image.open(folder / capture.columns["mask"])) > 1
        pixels = ps.extract(capture.cube, per="pixel").meta
        overlaps.append(
            2 * truth[pixels.line_px, pixels.sample_px].sum() / (len(pixels) + truth.sum())
        )
    print(f"Dice: mean {np.mean(overlaps):.3f}, least {min(overlaps):.3f}")
    assert np.mean(overlaps) > 0.95


@pytest.mark.parametrize("kind", [Plant(), Patches()])
def test_each_cube_gets_one_answer_and_an_empty_one_none(kind):
    study = planted.study(20)
    model = ps.train(study, recipe=by_svm(kind))
    captures = list(study[:4])
    captures[1] = replace(captures[1], cube=ps.Cube(np.full((8, 8, 24), 0.2), planted.WAVELENGTHS))
    captures[2] = replace(
        captures[2], cube=ps.Cube(study.open(2).read()[:3, :6], planted.WAVELENGTHS)
    )
    with pytest.warns(UserWarning, match="empty mask"):
        assert model.predict(ps.Study(captures)).tolist() == ["healthy", None, "healthy", "sick"]
    assert ps.train(study, recipe=by_svm(kind), mask=None).predict(ps.Study(captures))[1]


@pytest.mark.parametrize("room", [1 << 26, 3000])
def test_patches_are_the_smoothed_cubes_in_memory_or_streamed(rng, monkeypatch, room):
    monkeypatch.setattr(patch_feed, "_VALUES_IN_MEMORY", room)
    monkeypatch.setattr(patch_feed, "_VALUES_PER_STRIP", 500)
    cubes = rng.random((3, 16, 19, 9)).astype(np.float32)
    mask = np.hypot(*np.ogrid[-8:8, -9:10]) < 7.5
    read = Patches(4, 2, 0.75).read_study(
        ps.Study(map(Capture.of, cubes)), Request(DataOptions(mask=mask), True, "label")
    )
    steps = SavitzkyGolay(5, 2).fit(cubes[0, 0]).plan_
    feed = patch_feed.PatchFeed(read.detail, steps, read.spectra.values)
    smooth = np.where(mask[..., None], savgol_filter(cubes, 5, 2), np.nan)
    seen = []
    for rows, values in feed.chunks(np.arange(len(feed)), 8, rng):
        seen += rows.tolist()
        for (cube, _, top, left), row, patch in zip(
            read.detail.places[rows], rows, values, strict=True
        ):
            window = slice(top, top + 4), slice(left, left + 4)
            assert mask[window].mean() >= 0.75
            assert_allclose(patch, smooth[cube][window].ravel(), atol=1e-5)
            assert_allclose(
                read.spectra.values[row], cubes[cube][window][mask[window]].mean(0), 1e-5
            )
    assert sorted(seen) == list(range(len(feed))) != seen


def test_streaming_holds_a_small_part_of_a_study(rng, monkeypatch):
    monkeypatch.setattr(patch_feed, "_VALUES_IN_MEMORY", 1 << 18)
    study = ps.Study([Capture.of(rng.random((64, 64, 32)).astype(np.float32))] * 40)
    read = Patches().read_study(study, Request(DataOptions(mask=None), True, "label"))
    feed = patch_feed.PatchFeed(read.detail, Plan(32, []), read.spectra.values)
    tracemalloc.start()
    total = sum(values.nbytes for _, values in feed.chunks(np.arange(len(feed)), 16, rng))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total > 60e6
    assert peak < total / 10


def test_a_plants_patches_stay_together_and_are_scored_as_cubes():
    sides = [
        replace(capture, name=f"{capture.name}-{side}")
        for capture in planted.study(12)
        for side in "ab"
    ]
    result = ps.evaluate(ps.Study(sides), "label", "plant", by_svm(Patches()))
    assert (result.noun, len(result.predictions)) == ("cubes", 24)
    assert (result.predictions.groupby("plant")["fold"].nunique() == 1).all()
    assert result.metrics["accuracy"] == 1


def test_patches_of_one_scene_share_no_pixel_across_folds(rng):
    labels = 1 + (np.add.outer(np.arange(80), np.arange(80)) // 20) % 2
    cube = ps.Cube(planted.leaf_spectra(rng, labels - 1), planted.WAVELENGTHS)
    samples = load_samples(cube, by_svm(Patches()), SampleOptions(labels=labels))
    meta = samples.spectra.meta
    assert_array_equal(samples.y, labels[meta["line_px"], meta["sample_px"]])
    assert samples.groups.description.startswith("tiles")
    for fold in make_folds(samples, 5, 0):
        covered = np.zeros((2, 84, 84), bool)
        for side, rows in zip(covered, fold, strict=True):
            for line, sample in meta.iloc[rows][["line_px", "sample_px"]].to_numpy():
                side[line : line + 5, sample : sample + 5] = True
        assert covered[0].mean() > 0.4
        assert not covered.all(axis=0).any()

    model = ps.train(cube, recipe=by_svm(Patches(3)), labels=labels)
    assert (model.map(cube, None).labels == labels).mean() > 0.93


def test_the_commands_on_a_study(cli, tmp_path, trial):
    recipe = tmp_path / "patches.toml"
    recipe.write_text("[input]\nkind = 'patches'\n[classify]\nstep = 'PLSDA'")
    flags = "--target", "treatment", "--recipe", recipe, "--size", 6, "--stride", 4
    assert "patches" in cli("train", trial, *flags, "--out", tmp_path / "m")
    assert ps.load_model(tmp_path / "m").kind == Patches(6, 4)
    cli("predict", tmp_path / "m", trial, "--out", tmp_path / "p.csv")
    assert (
        pd.read_csv(tmp_path / "p.csv")["cube"].tolist()
        == ps.read_study(trial).meta["cube"].tolist()
    )
    assert "Mapped 8 of 8" in cli("map", tmp_path / "m", trial, "--out", tmp_path / "maps")
    error = cli("train", trial, *flags, "--per", "pixel", "--out", tmp_path / "m", fails=True)
    assert "per applies to other recipes" in error
