"""The default model of a table under a lab's drift, on simulated leaves."""

import warnings

import numpy as np
import pytest

import phytospec as ps
from phytospec.auto.ensemble import with_drift
from phytospec.simulate import Camera, grow_leaf

WAVELENGTHS = np.linspace(400, 1000, 50)
CAMERA = Camera(160, WAVELENGTHS)
WHITE, DARK = CAMERA.white(), CAMERA.dark()


def recorded(leaf, tilt=0.0, warming=0):
    scene = leaf.reflectance(WAVELENGTHS) * (1 + tilt * np.linspace(-1, 1, 50, dtype="f4"))
    return ps.Cube(CAMERA.record(scene) + warming, WAVELENGTHS).calibrate(WHITE, DARK)


@pytest.fixture(scope="module")
def model():
    rows, labels = [], []
    for leaf in (grow_leaf(plant, 7) for plant in range(5)):
        known = leaf.visible | (leaf.truth == 1)
        rows.append(recorded(leaf).read()[known][::12])
        labels.append(np.where(leaf.visible, "diseased", "healthy")[known][::12])
    return ps.train(ps.Spectra(np.vstack(rows), WAVELENGTHS, {"label": np.concatenate(labels)}))


@pytest.mark.parametrize(("tilt", "warming"), [(0, 0), (0.03, 0), (-0.03, 0), (0, 5)])
def test_a_little_drift_is_borne(model, tilt, warming):
    control = recorded(grow_leaf(8, 8, infected=False), tilt, warming)
    assert model.map(control).leaves["severity_percent"].item() < 3


@pytest.mark.parametrize(("tilt", "warming"), [(0.07, 0), (0.12, 0), (-0.12, 0), (0.3, 0), (0, 40)])
def test_more_is_borne_or_gives_no_severity(model, tilt, warming):
    control = recorded(grow_leaf(8, 8, infected=False), tilt, warming)
    with warnings.catch_warnings(action="ignore"):
        assert not model.map(control).leaves["severity_percent"].item() >= 3


def test_a_row_and_its_copy_share_a_group():
    x = np.random.default_rng(0).random((10, 30))
    more, rows, groups, _ = with_drift(x, np.arange(10) % 2, None, np.random.default_rng(0))
    assert rows.tolist() == list(groups) == [*range(10)] * 2
    assert ((more[:10] == x).all(axis=1) != (more[10:] == x).all(axis=1)).all()
    assert 0 < np.abs(more[10:] - more[:10]).mean() < 0.05
