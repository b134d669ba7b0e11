"""Every method's recipe, on simulated data with a planted signal."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from phytospec.training.recipes import built_in_recipes
from tests import planted

SERIES = {"series": "plant", "time": "day"}
METHODS = {
    "maize-leaf-blight": (planted.table, {"epochs": 30}),
    "potato-early-blight": (planted.table, {"epochs": 200}),
    "adzuki-rust": (planted.table, {"epochs": 20, **SERIES}),
    "cotton-verticillium-wilt": (planted.study, {"epochs": 12}),
    "rapeseed-sclerotinia": (planted.study, {"epochs": 2}),
}


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    """A recipe, data to train on, other plants, and its options."""
    make, options = METHODS[request.param]
    data = make(120)
    is_seen = (data.meta["plant"] < 60).to_numpy()
    return request.param, data[is_seen], data[~is_seen], options


@pytest.fixture(scope="module")
def trained(method):
    recipe, seen, _, options = method
    return ps.train(seen, "label", "plant", recipe, **options)


def truth(data, column, options):
    meta = data.meta.drop_duplicates("plant") if "series" in options else data.meta
    return meta[column].to_numpy()


def test_it_learns_the_signal_and_is_the_same_after_saving(tmp_path, method, trained):
    _, _, new, options = method
    assert (trained.predict(new) == truth(new, "label", options)).mean() >= 0.9
    trained.save(tmp_path / "m")
    loaded = ps.load_model(tmp_path / "m")
    assert_array_equal(loaded.predict_proba(new), trained.predict_proba(new))
    assert loaded.curves == trained.curves
    assert len(loaded.curves["loss"]) == options["epochs"]


def test_it_scores_at_chance_on_shuffled_labels(method):
    recipe, seen, new, options = method
    model = ps.train(seen, "shuffled", "plant", recipe, **options)
    # Three standard errors of 60 plants.
    assert abs((model.predict(new) == truth(new, "shuffled", options)).mean() - 0.5) < 0.2


def test_saliency_finds_the_bump(method, trained):
    slopes = ps.saliency(trained, method[2])
    assert slopes[planted.BUMP - 2 : planted.BUMP + 3].mean() > slopes[:10].mean()


def test_it_maps_or_says_why_not(rng, method, trained):
    sick = np.arange(24) >= 12
    cube = ps.Cube(planted.leaf_spectra(rng, np.tile(sick, (10, 1))), planted.WAVELENGTHS)
    if method[0] in ("adzuki-rust", "cotton-verticillium-wilt"):
        with pytest.raises(ValueError, match=r"makes no map\. Use predict"):
            trained.map(cube)
        return
    mask = np.ones((10, 24), bool)
    mask[:2, :3] = False
    found = trained.map(cube, mask)
    assert_array_equal(found.labels > 0, mask)
    assert (found.labels == 1 + sick)[:, np.r_[3:9, 15:24]].mean() > 0.9
    assert_allclose(found.probability.sum(axis=2), mask, atol=1e-5)


def test_grad_cam_needs_images(method, trained):
    if method[0] in ("maize-leaf-blight", "potato-early-blight"):
        with pytest.raises(ValueError, match="looks at images"):
            ps.grad_cam(trained, method[2])
    else:
        found = ps.grad_cam(trained, method[2], 3)
        assert found.heat.shape == found.images.shape[:3]
        assert 0 <= found.heat.min() < found.heat.max() == 1


def test_the_potato_recipe_regresses_when_asked(rng, tmp_path):
    days = rng.choice([0, 2, 4, 6], 300)
    spectra = ps.Spectra(planted.leaf_spectra(rng, days / 3), planted.WAVELENGTHS, {"day": days})
    model = ps.train(spectra[:200], "day", recipe="potato-early-blight", task="regress", epochs=30)
    assert model.network.name == "potato-regressor"
    model.save(tmp_path / "m")
    errors = ps.load_model(tmp_path / "m").predict(spectra[200:]) - days[200:]
    assert np.sqrt(np.mean(errors**2)) < 0.7


def test_a_printed_recipe_is_edited_and_run(cli, tmp_path):
    assert cli("recipe").split() == list(built_in_recipes())
    text = cli("recipe", "adzuki-rust").replace('"summation"', '"difference"', 1)
    text = text.replace("max_bands = 30", "max_bands = 8")
    (tmp_path / "mine.toml").write_text(
        text[: text.index("[classify]")] + "[classify]\nstep = 'SVC'"
    )
    planted.table().save(tmp_path / "long.csv")
    flags = "--recipe", tmp_path / "mine.toml", "--series", "plant", "--time", "day"
    cli("train", tmp_path / "long.csv", *flags, "--out", tmp_path / "m")
    assert len(ps.chosen_bands(ps.load_model(tmp_path / "m"))) == 8
    cli("predict", tmp_path / "m", tmp_path / "long.csv", "--out", tmp_path / "p.csv")
    found = pd.read_csv(tmp_path / "p.csv")
    assert found["plant"].tolist() == list(range(80))
    assert (found["prediction"] == found["label"]).mean() > 0.95


def test_a_cube_recipe_refuses_a_table():
    with pytest.raises(ValueError, match="needs cubes or a study"):
        ps.train(planted.table(), recipe="cotton-verticillium-wilt")
