"""The size of the windows changes no result."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from sklearn.svm import SVC

import phytospec as ps
from phytospec.datasets.kinds.patches import Patches
from phytospec.measure import sinks
from phytospec.training.recipes import Recipe
from tests import planted


def assert_same(found, whole):
    for name in ("labels", "flags", "leaf_image", "mask", "probability", "values"):
        assert_array_equal(getattr(found, name), getattr(whole, name), err_msg=name)
    for name in ("leaves", "lesions"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(whole, name), check_exact=True)


@pytest.fixture(scope="module")
def tray():
    """Discs with spots. Some touch, and one has a dead column."""
    rng, (y, x) = np.random.default_rng(0), np.ogrid[:90, :70]
    centres = (15, 15), (36, 17), (30, 52), (70, 22), (72, 55)
    leaves = np.any([np.hypot(y - line, x - sample) < 12 for line, sample in centres], axis=0)
    sick = ndimage.gaussian_filter(rng.normal(size=leaves.shape), 1.5) > 0.1
    values = np.where(leaves[..., None], planted.leaf_spectra(rng, sick), 0.02)
    values[:, 52] = np.nan
    return ps.Cube(values.astype(np.float32), planted.WAVELENGTHS)


@pytest.fixture(scope="module")
def classifier():
    return ps.train(planted.table(), recipe="pls")


@pytest.mark.parametrize("options", [{}, {"smooth": 2}, {"mask": None}, {"split": False}], ids=str)
@pytest.mark.parametrize("window", [1, 13, 64])
def test_a_classifiers_map(tray, classifier, options, window):
    whole = classifier.map(tray, **options)
    assert len(whole.lesions) > 5
    assert_same(classifier.map(tray, window=window, **options), whole)


def test_jax_differs_only_in_its_rounding(tray, classifier):
    found, whole = classifier.map(tray, window=13, backend="jax"), classifier.map(tray)
    assert_allclose(found.probability, whole.probability, atol=1e-5)
    pd.testing.assert_frame_equal(found.leaves, whole.leaves)


def test_lesions_are_scipys(tray, classifier):
    found = classifier.map(tray, window=3)
    assert len(found.leaves) == 5
    for leaf, lesions in found.lesions.groupby("leaf"):
        spots = (found.leaf_image == leaf) & (found.labels == 2) & (found.flags == 0)
        areas = np.bincount(ndimage.label(spots, np.ones((3, 3)))[0].ravel())[1:]
        assert lesions["area_px"].tolist() == areas[areas >= 4].tolist()


def test_a_regressors_map(tray):
    model = ps.train(planted.table(), "sick", recipe="pls", task="regress")
    assert_same(model.map(tray, window=7), model.map(tray))


@pytest.mark.parametrize("window", [1, 10])
def test_a_patch_models_map(tray, window):
    recipe = Recipe("svm", [], {"classify": SVC()}, kind=Patches(4, 2))
    model = ps.train(planted.study(12), recipe=recipe)
    found, whole = model.map(tray, window=window), model.map(tray)
    assert_array_equal(found.labels, whole.labels)
    assert_allclose(found.probability, whole.probability, atol=1e-6)


@pytest.mark.parametrize("highest", [4095, 5000])
def test_saturation_is_judged_by_the_whole_cube(tray, classifier, highest):
    counts = (np.nan_to_num(tray.read()) * 4000).astype(np.uint16)
    counts[14:17, 14:17, 18:] = 4095
    counts[70, 22, 20] = highest
    cube = ps.Cube(counts, planted.WAVELENGTHS).calibrate(4000)
    whole = classifier.map(cube)
    assert (whole.leaves["saturated_px"].sum() > 0) == (highest == 4095)
    assert_same(classifier.map(cube, window=10), whole)


def test_a_map_in_temporary_files(tray, classifier, monkeypatch):
    whole = classifier.map(tray)
    monkeypatch.setattr(sinks, "_MOST_BYTES_IN_MEMORY", 0)
    assert_same(classifier.map(tray, window=20), whole)


@pytest.mark.parametrize("format", ["tiff", "envi"])
def test_a_commands_files(cli, work, format):
    for window in (5, 1000):
        flags = "--window", window, "--format", format, "--out", window
        cli("map", "m.phytospec", "study.csv", *flags)
    files = [path for path in Path("5").rglob("*.*") if path.suffix not in ("", ".xlsx")]
    files = [path for path in files if ".finished" not in path.parts]
    assert {".csv", ".png", ".html"} < {path.suffix for path in files}
    for path in files:
        assert path.read_bytes() == Path("1000", *path.parts[1:]).read_bytes(), path


@pytest.mark.parametrize(
    "name", ["coffee-leaf-rgb/images/20.jpg", "indian-pines/cube.hdr", "sclerotinia-trays-rgb"]
)
def test_real_leaves(shared, name):
    path = shared / "data" / name
    cube = ps.read_study(path / "study.csv").open(0) if path.is_dir() else ps.open_cube(path)
    whole = ps.find_leaves(cube)
    assert whole.any()
    assert_array_equal(ps.find_leaves(cube, window=17), whole)


def test_a_batch_holds_far_less_than_its_map(tmp_path, classifier, tray):
    ps.Cube(np.tile(tray.read(), (40, 4, 1)), tray.wavelengths).save(tmp_path / "tall.hdr")
    peaks = []
    for window in (None, 90):
        tracemalloc.start()
        ps.map_study(classifier, tmp_path / "tall.hdr", tmp_path / str(window), window=window)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 0.6 * peaks[0]


def test_a_function_as_mask(tray, classifier):
    def bright(cube):
        return cube.read(bands=-1)[..., 0] > 0.2

    assert_same(classifier.map(tray, bright), classifier.map(tray, bright(tray)))
    assert_same(classifier.map(tray, ps.find_leaves), classifier.map(tray))
    halves = classifier.map(tray, lambda cube: bright(cube) * np.repeat([7, 3], 45)[:, None])
    assert halves.leaves["leaf"].tolist() == [3, 7]
    with pytest.raises(ValueError, match="90 lines and 70 samples"):
        classifier.map(tray, lambda _: np.ones((3, 3), bool))
