import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from phytospec.models import NetClassifier, NetRegressor
from phytospec.nn import checkpoint, steps, trainer
from phytospec.nn.catalogue import Architecture
from phytospec.nn.steps import Batches, first_state, take_steps


def net(epochs, **options):
    return NetClassifier("maize-cnn", epochs, 32, 0, **options)


@pytest.fixture(scope="module")
def data():
    """A weak signal, in 30 groups."""
    x = np.random.default_rng(0).normal(size=(300, 24))
    groups = np.arange(300) // 10
    return x + 0.25 * (groups % 2)[:, None], groups % 2, groups


def test_the_rate_falls_by_steps(data):
    rates = (
        net(7, decay="step", decay_factor=0.9, decay_epochs=3).fit(*data).curves_["learning_rate"]
    )
    assert_allclose(rates, 1e-3 * 0.9 ** np.array([0, 0, 0, 1, 1, 1, 2]))


def test_the_rate_halves_on_a_plateau_of_the_validation_loss(data):
    curves = net(40, decay="plateau", decay_epochs=3, validation=0.25).fit(*data).curves_
    rate, best, waited = 1e-3, np.inf, 0
    for loss, used in zip(curves["validation_loss"], curves["learning_rate"], strict=True):
        assert used == pytest.approx(rate)
        best, waited = (loss, 0) if loss < 0.9999 * best else (best, waited + 1)
        if waited == 3:
            rate, waited = rate / 2, 0
    assert rate < 1e-3
    assert len(curves["accuracy"]) == len(curves["validation_accuracy"]) == 40


def test_early_stopping_keeps_the_best_epoch_of_whole_groups(data):
    x, y, groups = data
    model = net(300, patience=5).fit(x, y, groups)
    losses, held = model.curves_["validation_loss"], model.validation_rows_
    assert len(losses) == np.argmin(losses) + 6 < 300
    assert len(held) == 60 == np.isin(groups, groups[held]).sum()
    kept = -np.log(model.predict_proba(x[held])[np.arange(60), y[held]]).mean()
    assert kept == pytest.approx(min(losses), rel=1e-4)

    with pytest.warns(UserWarning, match="too few groups"):
        assert len(net(2, patience=5).fit(x, y, y).validation_rows_) == 0


def test_class_weights_set_the_odds_where_nothing_can_be_learnt():
    x, y = np.zeros((320, 24)), np.arange(320) % 10 == 0
    for weights, chance in [(None, 0.1), ("balanced", 0.5), ({False: 1, True: 3}, 0.25)]:
        model = net(60, learning_rate=0.02, class_weight=weights).fit(x, y)
        assert model.predict_proba(x[:1])[0, 1] == pytest.approx(chance, abs=0.04)


@pytest.mark.parametrize("optimiser", ["adam", "adamw"])
def test_weight_decay(rng, optimiser):
    """Without a gradient, AdamW shrinks in proportion, and Adam's L2 by one whole step."""
    architecture = Architecture.of("potato-classifier", 3, None, 1, {})
    state = first_state(architecture, optimiser, rng)
    before = state.parameters["output.kernel"].copy()
    nothing = Batches(*(np.zeros(shape, np.float32) for shape in ((1, 2, 3), (1, 2), (1, 2))))
    state, _ = take_steps(architecture, optimiser, "cross-entropy", state, nothing, 1, 0.01, 0.5)
    step = 0.5 * before if optimiser == "adamw" else np.sign(before)
    assert_allclose(state.parameters["output.kernel"], before - 0.01 * step, atol=1e-5)


def test_interrupted_training_goes_on_to_the_same_weights(tmp_path, monkeypatch, data):
    options = {"validation": 0.2, "decay": "plateau", "decay_epochs": 1, "averaging": 0.8}
    whole = net(8, **options).fit(*data)
    monkeypatch.setattr(checkpoint, "_SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoint, "_MOST_TIME_SPENT", 1)
    calls = []

    def failing(*arguments):
        calls.append(1)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return take_steps(*arguments)

    monkeypatch.setattr(trainer, "take_steps", failing)
    options["checkpoint"] = tmp_path / "work"
    with pytest.raises(KeyboardInterrupt):
        net(8, **options).fit(*data)
    net(8, **options).fit(data[0] ** 2, *data[1:])  # Other data start afresh.
    assert len(calls) == 6 + 8
    resumed = net(8, **options).fit(*data)
    assert len(calls) == 6 + 8 + 3
    assert resumed.curves_ == whole.curves_
    assert_array_equal(resumed.predict_proba(data[0]), whole.predict_proba(data[0]))
    assert not list((tmp_path / "work").iterdir())


def test_images_are_taken_as_arrays_or_as_square_rows(rng):
    y = np.arange(96) % 2
    images = rng.normal(size=(96, 4, 4)) + 2 * y[:, None, None] * np.eye(4)
    options = {"net_options": {"attention": "none"}}
    model = NetClassifier("cbam-cnn", 30, 32, 0, **options).fit(images[:64], y[:64])
    assert model.score(images[64:], y[64:]) > 0.9
    rows = images.reshape(96, 16)
    flat = NetClassifier("cbam-cnn", 30, 32, 0, **options).fit(rows[:64], y[:64])
    assert_array_equal(flat.predict_proba(rows), model.predict_proba(images))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (net(1, optimiser="sgd"), "adam, adamw"),
        (net(1, decay="cosine"), "none, step, plateau"),
        (net(1, validation=0.9), "validation must"),
        (net(1, loss="rmse"), "loss must be cross-entropy"),
        (NetRegressor(class_weight="balanced"), "applies to classes"),
        (NetClassifier("resnet-2d"), "needs images"),
        (NetClassifier("ssfnet"), "a spectrum and an image"),
    ],
)
def test_wrong_settings(data, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*data)


def test_muons_steps_are_those_of_the_definition():
    rng = np.random.default_rng(0)
    shapes = {"a": (144, 16), "b": (288, 32), "c": (288, 16)}
    updates = {k: rng.normal(size=s) * 0.7 ** np.arange(s[1]) for k, s in shapes.items()}
    found = steps._orthogonal({name: each.astype("f4") for name, each in updates.items()})
    for name, update in updates.items():
        left, values, right = np.linalg.svd(update / np.linalg.norm(update), full_matrices=False)
        for _ in range(4):
            values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
        np.testing.assert_allclose(found[name], left * values @ right, atol=2e-3)
