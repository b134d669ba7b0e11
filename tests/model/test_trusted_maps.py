"""Maps of simulated plants that training never saw, from labels of visible lesions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage
from sklearn.neighbors import KNeighborsClassifier

import phytospec as ps
from phytospec.data.capture import Capture
from phytospec.datasets.pixel_noise import PixelNoise
from phytospec.simulate import Camera, grow_leaf
from tests import planted
from tests.reference import dice

WAVELENGTHS = np.linspace(400, 1000, 100)


def imaged(plants):
    camera, captures = Camera(160, WAVELENGTHS), []
    references = camera.white(), camera.dark()
    for plant in plants:
        for day in (5, 8, 11):
            leaf = grow_leaf(plant, day, infected=plant % 4 != 0)
            cube = ps.Cube(camera.record(leaf.reflectance(WAVELENGTHS)), WAVELENGTHS)
            labels = (leaf.truth > 0) * 1 + leaf.visible
            columns = {"plant": plant, "score": 100 * (labels[labels > 0] == 2).mean()}
            captures.append(
                Capture(cube.calibrate(*references), f"{plant}-{day}", {"labels": labels}, columns)
            )
    return ps.Study(captures)


@pytest.fixture(scope="module")
def seen():
    return imaged(range(1, 9))


@pytest.fixture(scope="module")
def unseen():
    return imaged(range(9, 15))


def scores(model, study, lesion=2, **options):
    """The least leaf Dice, the lesions' Dice, and the mean error of severity."""
    maps = [model.map(capture.cube, **options) for capture in study]
    truth = np.array([capture.settings["labels"] for capture in study])
    errors = abs(
        np.array([found.leaves["severity_percent"][0] for found in maps]) - study.meta["score"]
    )
    figures = (
        min(dice(found.mask, labels > 0) for found, labels in zip(maps, truth, strict=True)),
        dice(np.array([found.labels == lesion for found in maps]), truth == 2),
        errors.mean(),
    )
    print(
        "leaf Dice {:.3f}, lesion Dice {:.3f}, severity error {:.2f}".format(*figures),
        f"(at most {errors.max():.2f})",
    )
    return figures


def test_a_model_of_region_means_maps_pixels_even_through_an_edited_csv(seen, unseen, tmp_path):
    path = tmp_path / "means.csv"
    ps.extract(seen, per="region").save(path)
    pd.read_csv(path).sample(frac=1, random_state=0).to_csv(path, index=False)
    model = ps.train(path, healthy=1)
    leaf, lesion, severity = scores(model, unseen)
    assert (leaf >= 0.98, lesion >= 0.9, severity <= 2) == (True, True, True)
    assert scores(model, unseen, smooth=1)[1] > lesion
    assert scores(ps.train(path, healthy=1, pixel_noise=False), unseen)[1] < lesion - 0.05


def test_leaf_scores_alone_find_the_lesions(seen, unseen):
    options = {"recipe": "pls", "leaf_scores": True}
    _, lesion, severity = scores(ps.train(seen, "score", **options), unseen, 1)
    assert (lesion > 0.85, severity < 4) == (True, True)
    result = ps.evaluate(seen, "score", **options)
    assert (len(result.predictions), result.metrics["r2"] > 0.85) == (24, True)
    with pytest.raises(ValueError, match="Give grades as"):
        ps.train(seen, "plant", **options)


def test_the_measured_noise_is_the_cameras(rng):
    noise = np.linspace(0.002, 0.02, 24)
    light = np.linspace(0.6, 1, 90)[:, None, None]
    values = light * planted.LEAF + rng.normal(0, noise, (90, 90, 24))
    means = ps.extract(ps.Cube(values), np.ones((90, 90), int), "region")
    found, size = PixelNoise.parse(means.meta["pixel_noise"][0], 24), means.values.mean()
    assert len(means.meta["pixel_noise"][0]) < 32_767
    assert_allclose(found.noise * size, noise, 0.25)
    assert found.shade == pytest.approx(np.log(light).std(), rel=0.15)


def test_noise_for_other_bands_is_named():
    means = ps.extract(planted.study(8), mask=None)
    with pytest.warns(UserWarning, match="8 cells of the column pixel_noise"):
        ps.train(ps.Spectra(means.values[:, 2:], meta=means.meta), recipe="pls")


def test_smoothing_is_a_gaussian_mean_of_the_trusted_answers(model, trial):
    cube = ps.read_study(trial).open(1)
    plain, smooth = model.map(cube), model.map(cube, smooth=1.5)
    weights = 1.0 * (plain.mask & (plain.flags == 0))
    total, sums = (
        ndimage.gaussian_filter(weights * x, 1.5, mode="constant")
        for x in (1, plain.probability[..., 0])
    )
    assert_allclose(
        smooth.probability[plain.mask, 0], sums[plain.mask] / total[plain.mask], atol=1e-3
    )
    assert (smooth.labels == (smooth.probability.argmax(axis=2) + 1) * plain.mask).all()


def test_severity_equals_that_of_coffees_real_masks(shared):
    """Each mask is painted in spectra, so that only the arithmetic is tested."""
    folder = shared / "data/coffee-leaf-rgb"
    paints = np.array([0 * planted.LEAF, planted.LEAF, np.linspace(0.05, 0.4, 24)], np.float32)
    table = ps.Spectra(paints[[1, 2, 1, 2]], meta={"label": ["healthy", "symptom"] * 2})
    model, errors = ps.train(table, recipe=KNeighborsClassifier(1)), []
    for row in pd.read_csv(folder / "labels.csv").itertuples():
        mask = np.asarray(Image.open(folder / row.mask)).clip(1) - 1
        leaves = model.map(paints[mask], mask > 0).leaves
        severity = np.average(leaves["severity_percent"], weights=leaves["area_px"])
        assert severity == pytest.approx(100 * (mask == 2).sum() / (mask > 0).sum())
        errors.append(abs(severity - row.symptom_percent))
    print(f"{len(errors)} leaves, at most {max(errors):.2f} points from the full-size masks")
    assert max(errors) < 0.5
