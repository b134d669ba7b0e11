import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

import phytospec as ps
from phytospec.data.capture import Capture
from phytospec.datasets.kinds.plant import Plant
from phytospec.models import PLS, NetClassifier
from phytospec.preprocess import MSC, Crop
from phytospec.select import FixedBands
from phytospec.training.recipes import Recipe
from tests import planted


def test_the_saliency_of_a_linear_model_is_its_coefficients_times_the_spread():
    table = planted.table()
    model = ps.train(table, "sick", recipe=PLS(3))
    expected = np.abs(model.steps[0].coef_.ravel()) * table.values.std(axis=0)
    assert_allclose(ps.saliency(model, table), expected, rtol=1e-6)


def test_chosen_bands_are_traced_through_the_steps(tmp_path):
    recipe = make_pipeline(Crop(500), MSC(), FixedBands([0, 5]), PLS(1))
    ps.train(planted.table(), "sick", recipe=recipe).save(tmp_path / "m")
    assert ps.chosen_bands(ps.load_model(tmp_path / "m")).tolist() == [3, 8]


def test_grad_cam_lights_the_lesion(rng):
    captures, lesions = [], np.zeros((64, 16, 16), bool)
    for plant, lesion in enumerate(lesions):
        top, left = rng.integers(13, size=2)
        lesion[top : top + 4, left : left + 4] = plant % 2
        cube = ps.Cube(rng.normal(0.3, 0.02, (16, 16, 3)) + lesion[..., None] * [0.3, 0, 0])
        captures.append(Capture(cube, str(plant), columns={"label": plant % 2}))
    study = ps.Study(captures)
    network = NetClassifier("resnet-2d", 25, net_options={"depth": 1})
    model = ps.train(study, recipe=Recipe("", [], {"classify": network}, kind=Plant()), mask=None)
    found = ps.grad_cam(model, study[1::2], 32)
    inside = lesions[1::2][found.rows]
    assert found.heat[inside].mean() > 3 * found.heat[~inside].mean()
    with pytest.raises(ValueError, match="two spectra that differ"):
        ps.saliency(model, study[:1])
