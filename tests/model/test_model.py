import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import savgol_filter
from scipy.special import softmax
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import phytospec as ps
from phytospec.models import PLSDA, AutoClassifier, AutoRegressor
from phytospec.preprocess import MSC, SNV, SavitzkyGolay
from phytospec.select import FixedBands
from tests import reference


@pytest.fixture(scope="module")
def pixels(trial):
    return ps.extract(trial)[::12]


@pytest.fixture(scope="module")
def cube(trial):
    return ps.read_study(trial).open(1)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("correction", [MSC(), SNV()])
def test_the_fused_pass_equals_float64_scipy(
    tmp_path, trial, pixels, instruction_set, interleave, correction
):
    raw, white, dark = (
        ps.open_cube(trial.parent / name).read().astype(np.uint16)
        for name in ("cubes/plant01_day10.hdr", "references/white.hdr", "references/dark.hdr")
    )
    picked = np.r_[2:20, 25:38:2]
    model = ps.train(
        pixels, recipe=make_pipeline(SavitzkyGolay(7, 2), correction, FixedBands(picked), PLSDA(6))
    )
    found = model.map(
        reference.write_envi(tmp_path / "c.hdr", raw, interleave), None, white=white, dark=dark
    )

    training = savgol_filter(pixels.values.astype(np.float64), 7, 2)
    scene = savgol_filter((raw - dark.mean(0)) / (white.mean(0) - dark.mean(0)), 7, 2).reshape(
        -1, 40
    )
    training, scene = (
        (reference.snv(x) if isinstance(correction, SNV) else reference.msc(x, training.mean(0)))[
            :, picked
        ]
        for x in (training, scene)
    )
    one_hot = pixels.meta["label"].to_numpy()[:, None] == model.classes
    expected = softmax(
        reference.pls(training, one_hot, 6).predict(scene) * model.steps[-1].sharpness_, 1
    )
    # The cloth is nearly flat, so correcting it magnifies rounding.
    leaf = np.ptp(raw, axis=-1).ravel() > 500
    assert_allclose(found.probability.reshape(-1, 2)[leaf], expected[leaf], atol=1e-4)
    assert (found.labels.ravel() == expected.argmax(1) + 1).mean() > 0.999


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("label", {"recipe": "pls"}),
        ("label", {"recipe": AutoClassifier(20)}),
        ("true_severity_percent", {"recipe": AutoRegressor(20)}),
        ("label", {"recipe": "maize-leaf-blight", "epochs": 2}),
    ],
)
def test_a_saved_model_gives_the_same_map_on_any_threads(
    tmp_path, pixels, cube, on_threads, target, options
):
    model = ps.train(pixels, target, **options)
    model.save(tmp_path / "m.phytospec")
    before, loaded = model.map(cube), ps.load_model(tmp_path / "m.phytospec")
    for after in on_threads(lambda: loaded.map(cube)):
        for name in ("labels", "flags", "probability", "values"):
            assert_array_equal(getattr(after, name), getattr(before, name))
        assert after.leaves.equals(before.leaves)
    assert_array_equal(before.labels > 0, before.mask)
    answers = before.values if model.classes is None else before.probability[..., 0]
    rows = ps.Spectra(cube.read()[before.mask])
    assert_allclose(answers[before.mask], model.answer(model.read(rows))[1][:, 0], atol=1e-3)

    spoilt = cube.read()
    spoilt[24, 30], spoilt[24, 31], spoilt[24, 32] = np.nan, 0, 0.4
    labels = loaded.map(spoilt, before.mask).labels
    assert labels[24, 30] == 0
    labels[24, 30:33] = before.labels[24, 30:33]
    assert_array_equal(labels, before.labels)


def test_a_foreign_step_is_named_when_saving(tmp_path, pixels):
    with pytest.raises(ValueError, match="GaussianNB cannot be saved"):
        ps.train(pixels, recipe=GaussianNB()).save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "Upgrade"),
        ({"bands": 7}, "damaged"),
        ({"bands": 10**12}, "damaged"),
        ({"level": [[], 1]}, "damaged"),
        ({"healthy": [2]}, "damaged"),
        ({"classes": ["a", "a"]}, "damaged"),
        ({"familiarity": {"bands": [99]}}, "damaged"),
        ({"classes": [1, 2, 3]}, "damaged"),
        ({"stages": [{"kind": "eval"}] * 3}, "damaged"),
    ],
)
def test_a_changed_model_file_is_refused(tmp_path, model, change, message):
    model.save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        bad.writestr("model.json", json.dumps(json.loads(good.read("model.json")) | change))
        bad.writestr("arrays.safetensors", good.read("arrays.safetensors"))
    with pytest.raises(ValueError, match=message):
        ps.load_model(tmp_path / "bad")


@pytest.mark.parametrize("name", ["linear", "features", "network"])
def test_format_1_files_keep_their_answers(name):
    """Between them, these files hold every kind of stage. Never write them again."""
    folder = Path(__file__).with_name("format_1")
    model = ps.load_model(folder / f"{name}.phytospec")
    answer = model.answer(model.read(folder / "simulated.csv")).values
    assert_allclose(
        answer[:, 0], json.loads((folder / "answers.json").read_text())[name], atol=1e-4
    )
