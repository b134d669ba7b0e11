"""When a context is learnt, what it learns from, and how it is scored. The images are made up."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import phytospec as ps
from phytospec.options.training import TrainOptions
from phytospec.training.label_tiles import ClassImage, LabelStyle
from phytospec.training.recipes import load_recipe
from phytospec.training.samples import load_samples


def blobs(seed, side=96, size=6):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(side, side)), size)
    return 1 + (field > np.quantile(field, 0.7))


def textured(seed):
    """One band, whose classes have the same two values: in stripes, or as a chequer."""
    labels, (down, across) = blobs(seed), np.indices((96, 96)) // 2
    pattern = np.where(labels == 1, down % 2, (down + across) % 2)
    return (1 + pattern + np.random.default_rng(seed).normal(0, 0.1, pattern.shape))[
        ..., None
    ], labels


def samples_of(cube, labels, **options):
    return load_samples(ps.Cube(cube), load_recipe("auto"), TrainOptions(labels=labels, **options))


def test_it_learns_what_no_pixel_shows():
    (cube, labels), (new, truth) = textured(0), textured(1)
    model = ps.train(ps.Cube(cube), labels=labels, epochs=12, max_pixels=1000)
    assert (
        model.map(new).labels == truth
    ).mean() > 0.9  # The labels fill the frame, so all is mapped.


def test_labels_without_shape_get_the_model_of_pixels():
    rng = np.random.default_rng(0)
    labels = rng.integers(1, 3, (24, 24))
    cube = 1 + rng.normal(0, 0.02, (24, 24, 4)) + labels[..., None] * [0, 0.2, 0, 0]
    model = ps.train(ps.Cube(cube), labels=labels)
    assert model.plans.context is None
    assert (model.map(cube).labels == labels).all()


def test_a_signal_that_each_pixel_shows_keeps_the_model_of_pixels():
    rng, labels = np.random.default_rng(0), blobs(0, 48, 1.5)
    cube = 5 + 0.1 * rng.normal(size=(48, 48, 5)) @ rng.normal(size=(5, 40))
    cube[..., 7] += 0.2 * (labels == 2)
    model = ps.train(ps.Cube(cube), labels=labels, epochs=2)
    assert model.plans.context is None
    assert (model.map(cube).labels == labels).all()


def test_held_out_labels_are_hidden_though_only_some_pixels_were_drawn():
    cube, labels = textured(0)
    samples = samples_of(cube, labels, max_pixels=2000)
    upper = samples.take(np.flatnonzero(samples.spectra.meta["line_px"] < 48))
    seen = ClassImage(upper, samples.classes, 0, ps.Cube(cube)).piece(slice(0, 96), slice(0, 96))
    assert (seen[:43] == labels[:43]).all()
    assert not seen[53:].any()


def test_the_style_of_labels():
    coarse = np.kron(blobs(0, 80, 8), np.ones((8, 8), int))
    strokes = coarse * (np.arange(640) % 40 < 3)
    cube = np.random.default_rng(0).random((640, 640, 1))
    full, sparse = (
        LabelStyle.of(samples_of(cube, each, max_pixels=500)) for each in (coarse, strokes)
    )
    assert (full.are_outlines, full.labelled_share, full.binning) == (True, 1, 4)
    assert (sparse.are_outlines, sparse.binning) == (False, 1)


def test_a_model_of_a_field_maps_the_field(shared):
    folder = shared / "data/indian-pines"
    model = ps.train(folder / "cube.hdr", labels=folder / "ground_truth.png", recipe="pls")
    assert model.map(folder / "cube.hdr").labels.all()


@pytest.mark.parametrize(
    "legend",
    ["class,name\n1,Background\n2,leaf\n", "class,name,role\n1,agar,background\n2,leaf,\n"],
)
def test_a_background_class_teaches_any_recipe_the_mask(legend, tmp_path):
    labels = blobs(0)
    np.save(tmp_path / "labels.npy", labels)
    (tmp_path / "classes.csv").write_text(legend)
    cube = np.array([[1, 2, 4, 1], [3, 2, 1, 5]])[labels - 1] + np.random.default_rng(0).random(
        (96, 96, 4)
    )
    ps.train(ps.Cube(cube), labels=tmp_path / "labels.npy", recipe="pls").save(tmp_path / "m")
    found = ps.load_model(tmp_path / "m").map(cube)
    assert (found.mask == (labels == 2)).mean() > 0.998


@pytest.mark.parametrize("flags", [("--recipe", "pls"), ("--epochs", 6)])
def test_evaluation_scores_the_maps_of_held_out_cubes(flags, cli, tmp_path):
    (tmp_path / "classes.csv").write_text("class,name\n1,healthy\n2,rust\n")
    for number in range(4):
        labels = blobs(number)
        noise = np.random.default_rng(number).normal(0, 0.02, (96, 96, 3))
        np.save(tmp_path / f"c{number}.npy", np.array([[1, 2, 1], [2, 2, 1]])[labels - 1] + noise)
        # The last one's labels leave out the lesions of its upper half.
        labels[: 48 * (number == 3)] = 1
        np.save(tmp_path / f"l{number}.npy", labels)
    (tmp_path / "s.csv").write_text(
        "cube,labels\n" + "".join(f"c{n}.npy,l{n}.npy\n" for n in range(4))
    )
    out = tmp_path / "out"
    cli("evaluate", tmp_path / "s.csv", "--folds", 2, "--max-pixels", 800, *flags, "--out", out)
    missed, area = (blobs(3)[:48] == 2).sum(), (blobs(0) == 2).sum()
    metrics, worst = (
        json.loads((out / "metrics.json").read_text()),
        pd.read_csv(out / "tables/cubes.csv").iloc[0],
    )
    assert metrics["lesion_dice"] == pytest.approx(1 - missed / (8 * area - missed), abs=0.06)
    assert worst["cube"] == "c3.npy"
    assert worst["labelled_severity_percent"] == pytest.approx(100 * (area - missed) / 96**2)
    assert (out / "figures/worst-maps.png").is_file()
