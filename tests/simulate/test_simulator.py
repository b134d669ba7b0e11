import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn.metrics import roc_auc_score

import phytospec as ps
from phytospec.simulate import Camera, grow_leaf, write_trial

WAVELENGTHS = np.arange(400.0, 1001, 10)


def test_a_healthy_leaf_has_a_leafs_spectrum():
    leaf = grow_leaf(1, 0)
    mean = dict(
        zip(WAVELENGTHS, leaf.reflectance(WAVELENGTHS)[leaf.truth == 1].mean(0), strict=True)
    )
    assert max(mean[450], mean[670]) < 0.06 < mean[550] < 0.2
    assert 0.35 < mean[970] < mean[880] < 0.55


def test_lesions_grow_and_controls_have_none():
    areas = [(grow_leaf(2, day).truth == 2).sum() for day in (0, 2, 4, 8)]
    assert areas[0] == 0
    assert areas == sorted(set(areas))
    assert not (grow_leaf(2, 8, infected=False).truth == 2).any()


def test_early_infection_is_hard_to_see():
    def separation(day, sick):
        leaves = [grow_leaf(plant, day) for plant in range(1, 5)]
        pixels = np.concatenate([leaf.reflectance(WAVELENGTHS)[leaf.truth > 0] for leaf in leaves])
        red, infrared = pixels[:, 27], pixels[:, 40]
        return roc_auc_score(
            np.concatenate([sick(leaf)[leaf.truth > 0] for leaf in leaves]), red / infrared
        )

    assert separation(2, lambda leaf: leaf.truth == 2) < 0.75
    assert separation(8, lambda leaf: leaf.visible) > 0.9


def test_calibration_recovers_the_scene_up_to_noise():
    scene, camera = grow_leaf(3, 6).reflectance(WAVELENGTHS), Camera(160, WAVELENGTHS)
    error = ps.kernels.calibrate(camera.record(scene), camera.white(), camera.dark()) - scene
    assert abs(error.mean()) < 1e-3 < error.std() < 1e-2


def test_a_trial_on_disk_is_the_seeded_one(trial):
    study = ps.read_study(trial)
    assert study.meta[["plant", "day"]].to_numpy().tolist()[:3] == [[1, 6], [1, 10], [2, 6]]
    truth = np.asarray(Image.open(study.captures[2].settings["labels"]))
    assert_array_equal(truth, grow_leaf(2, 6, (48, 70)).truth)
    assert study.open(2).calibrated


def test_a_hard_trial_drifts_by_the_day(tmp_path):
    def panels(hard):
        sheet = write_trial(tmp_path / str(hard), 2, (2, 4, 6, 8), (60, 80, 20), hard=hard)
        study = ps.read_study(sheet)
        return np.reshape([study.open(row).read()[2:5, 3:9].mean() for row in range(8)], (2, 4))

    steady, drifting = panels(False), panels(True)
    assert np.ptp(steady) < 0.005 < 0.02 < np.ptp(drifting[0])
    assert np.abs(drifting[0] - drifting[1]).max() < 0.005
