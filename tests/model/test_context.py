"""A model of label images, on simulated leaves that are hard."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from phytospec.simulate import grow_leaf

WAVELENGTHS = np.linspace(420, 960, 10)
NAMES = np.array(["background", "diseased", "healthy"])


def scene(plant, day=7, shape=(80, 112), **options):
    leaf = grow_leaf(plant, day, shape, hard=True, **options)
    noise = np.random.default_rng(plant).normal(0, 0.003, (*shape, 10))
    labels = np.select([leaf.visible, leaf.truth > 0], [2, 3], 1)
    return ps.Cube((leaf.reflectance(WAVELENGTHS) + noise).astype(np.float32), WAVELENGTHS), labels


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hard")
    (folder / "classes.csv").write_text("class,name\n1,background\n2,diseased\n3,healthy\n")
    for plant in range(10):
        cube, labels = scene(plant)
        cube.save(folder / f"{plant}.hdr")
        np.save(folder / f"{plant}.npy", labels)
    rows = "".join(f"{plant}.hdr,{plant}.npy\n" for plant in range(10))
    (folder / "study.csv").write_text("cube,labels\n" + rows)
    return ps.train(folder / "study.csv", epochs=16, max_pixels=3000)


def binned(model, binning):
    own = model.plans.context
    own = own._replace(network=replace(own.network, binning=binning))
    return replace(model, plans=model.plans._replace(context=own))


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


@pytest.mark.parametrize("plant", range(20, 24))
def test_it_finds_the_leaf_and_its_lesions(model, plant):
    cube, labels = scene(plant)
    found = model.map(cube)
    assert dice(found.mask, labels > 1) > 0.98
    assert dice(found.labels == 2, labels == 2) > 0.8
    assert 1 not in found.labels
    true = 100 * (labels == 2).sum() / (labels > 1).sum()
    assert found.leaves["severity_percent"].tolist() == pytest.approx([true], abs=3)


@pytest.mark.parametrize("tilt", [-0.05, 0, 0.05])
def test_a_control_stays_healthy_under_drift(model, tilt):
    cube, _ = scene(30, infected=False)
    lit = ps.Cube(cube.read() * (1 + tilt * np.linspace(-1, 1, 10, dtype="f4")), WAVELENGTHS)
    assert model.map(lit).leaves["severity_percent"].max() < 1


@pytest.mark.parametrize("mask", ["auto", None])
@pytest.mark.parametrize(("binning", "window"), [(1, 37), (1, 64), (3, 101)])
def test_no_window_changes_the_map(model, binning, window, mask):
    cube, own = scene(5, shape=(701, 45))[0], binned(model, binning)
    whole, parts = own.map(cube, mask), own.map(cube, mask, window=window)
    assert_array_equal(whole.probability, parts.probability)
    assert_array_equal(whole.flags, parts.flags)
    assert whole.leaves.equals(parts.leaves)


@pytest.mark.parametrize(("binning", "lines"), [(1, 1), (2, 53)])
def test_a_stream_gives_the_map(model, binning, lines):
    cube, own = scene(5, shape=(611, 40))[0], binned(model, binning)
    stream, values = own.stream(WAVELENGTHS), cube.read()
    parts = [stream.push(values[at : at + lines]).probability for at in range(0, 611, lines)]
    assert sum(map(len, parts)) > 300
    found = np.concatenate([*parts, stream.close().probability])
    assert_array_equal(found, own.map(cube, None).probability)


def test_binned_scores_lie_where_the_pixels_do(model):
    cube, _ = scene(20)
    large = ps.Cube(cube.read().repeat(3, 0).repeat(3, 1), WAVELENGTHS)
    found = binned(model, 3).map(large, None).probability[1::3, 1::3]
    assert_allclose(found, model.map(cube, None).probability, atol=1e-3)


def test_jax_gives_the_same(model):
    cube = scene(20)[0]
    found, expected = (
        model.map(cube, None, backend=each).probability for each in ("jax", "native")
    )
    assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (9, 3)])
def test_any_size_is_mapped(model, shape):
    assert model.map(scene(20)[0][40 : 40 + shape[0], 30 : 30 + shape[1]], None).labels.all()


def test_a_gap_has_no_answer_and_spoils_no_other(model):
    cube, _ = scene(20)
    values = cube.read()
    values[:, 50, 4] = np.nan
    found, whole = model.map(ps.Cube(values, WAVELENGTHS)), model.map(cube)
    assert not found.labels[:, 50].any()
    assert (found.labels == whole.labels).mean() > 0.98
    assert len(found.leaves) == 1


def test_it_predicts_pixels_as_it_maps_them_and_also_takes_tables(model):
    cube, labels = scene(21)
    assert_array_equal(
        model.predict(cube, labels=labels), NAMES[model.map(cube, None).labels - 1].ravel()
    )
    assert (model.predict(cube.read().reshape(-1, 10)) == NAMES[labels - 1].ravel()).mean() > 0.9


def test_it_is_saved_and_maps_without_jax(model, tmp_path):
    model.save(tmp_path / "m")
    scene(20)[0].save(tmp_path / "leaf.hdr")
    code = (
        "import sys, numpy, phytospec as ps; "
        "numpy.save('found', ps.load_model('m').map('leaf.hdr', backend='native').probability); "
        "assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert_allclose(np.load(tmp_path / "found.npy"), model.map(scene(20)[0]).probability, atol=1e-4)
    assert "encoder-decoder" in ps.load_model(tmp_path / "m").methods
