import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import phytospec as ps
from phytospec.datasets.kinds.patches import Patches
from phytospec.models import PLSDA
from phytospec.preprocess import Crop
from phytospec.simulate import grow_leaf
from phytospec.training.recipes import Recipe
from tests import planted


@pytest.fixture(scope="module")
def cube(trial):
    return ps.read_study(trial).open(1)


def leaf_at(wavelengths):
    return ps.Cube(grow_leaf(7, 10, (48, 70)).reflectance(wavelengths), wavelengths)


@pytest.mark.parametrize("backend", ["native", "jax"])
@pytest.mark.parametrize("other", [np.arange(380, 1021, 3.0), np.linspace(1003, 397, 75)])
def test_other_bands_are_resampled(model, other, backend):
    expected = model.map(leaf_at(model.wavelengths))
    with pytest.warns(UserWarning, match="are resampled"):
        found = model.map(leaf_at(other), expected.mask, backend=backend)
    assert (found.labels == expected.labels).mean() > 0.98
    assert not (found.flags & 4).any()
    rows = leaf_at(np.sort(other)).read()[24]
    by_numpy = [np.interp(model.wavelengths, np.sort(other), row) for row in rows]
    with pytest.warns(UserWarning, match="are resampled"):
        answer = model.predict_proba(ps.Spectra(rows, np.sort(other)))
    assert_allclose(answer, model.predict_proba(np.array(by_numpy)), atol=1e-3)


def test_only_the_bands_that_are_read_need_cover():
    table = planted.table(20)
    model = ps.train(table, recipe=make_pipeline(Crop(700, 900), PLSDA(2)))
    with pytest.warns(UserWarning, match="are resampled"):
        assert_allclose(
            model.predict_proba(ps.Spectra(table.values[:, 8:], table.wavelengths[8:])),
            model.predict_proba(table),
        )


def test_patches_and_series_are_converted_too():
    study, table = planted.study(12), planted.table(12)
    patches = ps.train(study, recipe=Recipe("patches", [], {"classify": SVC()}, kind=Patches(4)))
    cube = study.open(1)
    wider = ps.Cube(np.pad(cube.read(), ((0, 0), (0, 0), (0, 1))), np.append(cube.wavelengths, 990))
    with pytest.warns(UserWarning, match="are resampled"):
        assert_allclose(
            patches.map(wider, None).probability, patches.map(cube, None).probability, atol=1e-5
        )
    series = ps.train(table, recipe="pls", series="plant", time="day")
    with pytest.warns(UserWarning, match="are percentages"):
        assert_array_equal(
            series.predict(ps.Spectra(100 * table.values, meta=table.meta)), series.predict(table)
        )


def test_percentages_become_fractions_and_back(model, cube):
    expected = model.map(cube)
    with pytest.warns(UserWarning, match="are percentages"):
        found = model.map(ps.Cube(100 * cube.read(), cube.wavelengths))
    assert_allclose(found.probability, expected.probability, atol=1e-3)
    assert_array_equal(found.flags, expected.flags)
    table = planted.table(20)
    in_percent = ps.train(ps.Spectra(100 * table.values, meta=table.meta), recipe=PLSDA(2))
    with pytest.warns(UserWarning, match="are fractions"):
        assert_array_equal(in_percent.predict(table), table.meta["label"])


def test_what_is_not_certain_is_refused(model, cube, trial):
    values, known = cube.read(), cube.wavelengths
    lamp = np.linspace(2.5, 0.3, 40)
    for other, message in [
        (ps.Cube(values[..., :39]), "39 bands, but the model has 40 bands"),
        (ps.Cube(values, known + 20), "do not cover the model's at 400 nm"),
        (ps.Cube(values[..., :30], known[:30]), "do not cover"),
        (ps.Cube(values[..., ::3], known[::3]), "do not cover"),
        (trial.parent / "cubes/plant01_day10.hdr", "another scale"),
        (ps.Cube(values / 1000, known), "another scale"),
        (ps.Cube((100 * values).round(), known), "another scale"),
        (ps.Cube(100 * values * lamp, known), "another scale"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.map(other)
    with pytest.raises(ValueError, match="another scale"):
        model.predict(4000 * values[24, 20:50])
