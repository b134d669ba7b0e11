"""New instruments, real and simulated; and prediction intervals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import phytospec as ps
from phytospec.models import PLS, PLSDA
from phytospec.simulate import grow_leaf

WAVELENGTHS = np.linspace(420, 980, 60)


@pytest.fixture(scope="module")
def corn(shared):
    ends = "", "_instrument2", "_instrument3"
    return [ps.read_spectra(shared / f"data/corn-nir/spectra{end}.csv") for end in ends]


def rmse(model, spectra):
    return np.sqrt(np.mean((model.predict(spectra) - spectra.meta["oil"]) ** 2))


@pytest.mark.parametrize("instrument", [1, 2])
def test_another_instrument_is_noticed_and_standards_mend_it(corn, instrument, tmp_path, cli):
    order = np.random.default_rng(0).permutation(80)
    training, standards, test = np.split(order, [50, 60])
    old, new = corn[0], corn[instrument]
    model, own = (ps.train(each[training], "oil", "split", PLS()) for each in (old, new))
    assert model.unfamiliar(new[test]).mean() >= 0.9
    assert model.unfamiliar(old[test]).mean() <= 0.1
    model.save(tmp_path / "old")
    new[standards].save(tmp_path / "new.csv")
    old[standards[::-1]].save(tmp_path / "old.csv")  # They are paired by their ids.
    printed = cli(
        "transfer",
        tmp_path / "old",
        tmp_path / "new.csv",
        "--reference",
        tmp_path / "old.csv",
        "--out",
        tmp_path / "moved",
    )
    assert "from 10 standards" in printed
    moved = ps.load_model(tmp_path / "moved")
    assert rmse(moved, new[test]) < 1.5 * rmse(own, new[test])
    assert moved.unfamiliar(new[test]).mean() <= 0.1
    assert moved.unfamiliar(old[test]).mean() >= 0.9
    assert_allclose(moved.predict(new[test], backend="jax"), moved.predict(new[test]), atol=1e-3)
    assert rmse(model.transfer(new[standards], target="oil"), new[test]) < 0.2


def tissue(plants, share, wavelengths=WAVELENGTHS, is_new=False):
    """Simulated. The new instrument has another lamp, and stray light."""
    rng, values, labels = np.random.default_rng(plants[0]), [], []
    for plant in plants:
        leaf = grow_leaf(plant, 9, (40, 60))
        scene = leaf.reflectance(wavelengths)
        for name, where, part in (
            ("healthy", leaf.truth == 1, 1 - share),
            ("diseased", leaf.visible, share),
        ):
            values.append(rng.choice(scene[where], round(40 * part)))
            labels += [name] * len(values[-1])
    x = np.vstack(values)
    x = x * np.linspace(1.3, 0.8, len(wavelengths)) + 0.03 if is_new else x
    return ps.Spectra(x + rng.normal(0, 0.002, x.shape), wavelengths, {"label": labels})


@pytest.fixture(scope="module")
def classifier():
    return ps.train(tissue(range(10), 0.5), recipe=PLSDA())


def accuracy(model, spectra):
    return np.mean(model.predict(spectra) == spectra.meta["label"])


@pytest.mark.filterwarnings("ignore:.*(unfamiliar|resampled)")
@pytest.mark.parametrize("share", [0.1, 0.8])
def test_unlabelled_transfer_keeps_a_real_difference_in_disease(classifier, share):
    new = tissue(range(20, 30), share, np.linspace(410, 990, 90), is_new=True)
    with pytest.warns(UserWarning, match="cannot be verified"):
        moved = classifier.transfer(ps.Spectra(new.values, new.wavelengths))
    assert accuracy(moved, new) > max(0.85, accuracy(classifier, new) - 0.02)
    unmoved = np.mean(classifier.predict(tissue(range(20, 30), share)) == "diseased")
    assert np.mean(moved.predict(new) == "diseased") == pytest.approx(unmoved, abs=0.08)


def test_a_few_known_classes_and_a_map(classifier):
    new = tissue(range(20, 30), 0.5, is_new=True)
    moved = classifier.transfer(new[::13], target="label")
    assert accuracy(moved, new) > 0.85
    found = moved.map(ps.Cube(new.values.reshape(20, 20, -1), WAVELENGTHS), None)
    assert (moved.classes[found.labels.ravel() - 1] == moved.predict(new)).all()
    assert (found.flags != 0).mean() < 0.1


def test_refusals(classifier):
    new = tissue([20], 0.5)
    for arguments, message in [
        ({"reference": new.values[:5]}, "same samples in the same order"),
        ({"reference": new, "target": "label"}, "not both"),
    ]:
        with pytest.raises(ValueError, match=message):
            classifier.transfer(new, **arguments)
    with pytest.raises(ValueError, match="3 known answers or more"):
        classifier.transfer(new[:2], target="label")
    with pytest.raises(ValueError, match="no prediction intervals"):
        classifier.predict_interval(new)


@pytest.mark.parametrize("recipe", [PLS(), PLS(3), ps.models.AutoRegressor(8)])
def test_intervals_hold_for_new_plants(rng, recipe, tmp_path, cli):
    """Much of the error is each plant's own, which rows of the same plant would hide."""
    plant = np.arange(1600) // 4
    x = rng.normal(0, 1, (400, 12))[plant] + rng.normal(0, 0.1, (1600, 12))
    y = x[:, 0] + rng.normal(0, 0.5, 400)[plant]
    table = ps.Spectra(x, np.arange(500, 740, 20), {"y": y, "plant": plant})
    ps.train(table[:400], "y", recipe=recipe).save(tmp_path / "m")
    table[400:].save(tmp_path / "new.csv")
    cli("predict", tmp_path / "m", tmp_path / "new.csv", "--out", tmp_path / "p.csv")
    found = pd.read_csv(tmp_path / "p.csv")
    assert (
        0.85 < found["y"].between(found["prediction_low"], found["prediction_high"]).mean() < 0.96
    )
