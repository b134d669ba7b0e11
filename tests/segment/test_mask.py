import numpy as np
import pytest

import phytospec as ps
from phytospec.simulate import Camera, grow_leaf
from tests.reference import dice

WAVELENGTHS = np.linspace(400, 1000, 60)
GREEN = np.where(WAVELENGTHS > 715, 0.5, 0.05)


def leaf_mask(cube):
    return ps.find_leaves(cube) > 0


@pytest.mark.parametrize("plant", range(1, 6))
@pytest.mark.parametrize("calibrated", [True, False])
def test_shade_and_dead_lesions_stay_and_the_panel_goes(plant, calibrated):
    leaf, camera = grow_leaf(plant, 14), Camera(160, WAVELENGTHS)
    cube = ps.Cube(camera.record(leaf.reflectance(WAVELENGTHS)), WAVELENGTHS)
    mask = leaf_mask(cube.calibrate(camera.white(), camera.dark()) if calibrated else cube)
    assert dice(mask, leaf.truth > 0) > 0.99
    assert mask[leaf.visible].mean() > 0.99


@pytest.mark.parametrize(
    "ground", [0.0, 0.03, 0.9, np.linspace(0.12, 0.22, 60)], ids=["black", "cloth", "white", "soil"]
)
def test_backgrounds_lesions_at_the_edge_and_holes(rng, ground):
    scene, truth = np.zeros((60, 80, 60)) + ground, np.zeros((60, 80), bool)
    scene[10:50, 10:70], truth[10:50, 10:70] = GREEN, True
    scene[10:20, 30:45] = np.interp(WAVELENGTHS, [400, 675, 800], [0.05, 0.2, 0.4])
    scene[30:36, 20:26], truth[30:36, 20:26] = ground, False
    scene[0:6, 0:8] = 0.5
    found = leaf_mask(ps.Cube(scene + rng.normal(0, 0.002, scene.shape), WAVELENGTHS))
    assert (found != truth).sum() <= 3


def curve(*points):
    return np.interp(WAVELENGTHS, points[::2], points[1::2])


TAGS = {
    "white": 0.8,
    "yellow": curve(480, 0.1, 540, 0.7),
    "red": curve(580, 0.06, 630, 0.6, 1000, 0.7),
    "blue": curve(400, 0.3, 470, 0.45, 560, 0.08, 700, 0.08, 780, 0.5),
}


@pytest.mark.parametrize(
    "ground", [0.035, 0.85, curve(400, 0.06, 1000, 0.3)], ids=["cloth", "white", "soil"]
)
@pytest.mark.parametrize("tag", TAGS)
def test_dead_tissue_in_deep_shade_stays_and_a_label_on_the_leaf_goes(ground, tag):
    leaf, camera = grow_leaf(len(tag), 18), Camera(160, WAVELENGTHS)
    scene, truth = leaf.reflectance(WAVELENGTHS), leaf.truth > 0
    scene[~truth], scene[3:12, 4:20] = ground, 0.95
    edge = np.flatnonzero(truth[:, 90]).max()
    scene[edge - 4 : edge + 12, 80:102], truth[edge - 4 : edge + 12, 80:102] = TAGS[tag], False
    scene[14:, :60] *= 0.25
    cube = ps.Cube(camera.record(scene), WAVELENGTHS).calibrate(camera.white(), camera.dark())
    assert dice(leaf_mask(cube), truth) > 0.99


def test_a_frame_full_of_leaf_and_one_without(rng):
    noise = rng.normal(0, 0.003, (30, 30, 60))
    full = GREEN * np.linspace(0.5, 1, 30)[:, None] + noise
    full[10:15, 10:15] = 0.3
    assert leaf_mask(ps.Cube(full, WAVELENGTHS)).all()
    for empty in (0.3 + noise, noise, 0 * noise, np.nan * noise):
        assert not leaf_mask(ps.Cube(empty, WAVELENGTHS)).any()


def test_a_dead_column_does_not_cut_a_leaf():
    scene = np.full((40, 40, 60), 0.03)
    scene[5:35, 5:35] = GREEN
    scene[:, 20], scene[..., 27] = np.nan, np.nan
    assert leaf_mask(ps.Cube(scene, WAVELENGTHS)).sum() == 900


def test_without_wavelengths_brightness_decides():
    leaf = grow_leaf(1, 2)
    with pytest.warns(UserWarning, match="brightness alone"):
        mask = leaf_mask(ps.Cube(leaf.reflectance(WAVELENGTHS)))
    assert dice(mask, leaf.truth > 0) > 0.95
