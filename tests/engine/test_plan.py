import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from phytospec.engine.merge import merge
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, NormalVariate, Quotient, ScatterCorrection, Softmax
from phytospec.kernels.filters import savgol_stage
from tests import reference


def random_stage(rng, x):
    """A stage for the rows `x`, and what plain NumPy makes of them."""
    bands, kind = x.shape[1], rng.integers(5)
    if kind == 0:
        return NormalVariate(bands, 1), reference.snv(x)
    if kind == 1:
        return ScatterCorrection(bands, x.mean(0)), reference.msc(x, x.mean(0))
    outputs = rng.integers(8, 40)
    if kind == 2:
        picked = rng.permutation(bands)[:outputs]
        return Affine.pick(bands, picked), x[:, picked]
    width = bands if kind == 3 else rng.integers(1, 8)
    starts = np.clip(np.arange(outputs) * rng.integers(1, 3) - 2, 0, bands - width)
    weights, bias = rng.normal(0, width**-0.5, (outputs, width)), rng.normal(0, 1, outputs)
    windows = np.lib.stride_tricks.sliding_window_view(x, width, axis=1)[:, starts]
    return Affine.banded(bands, starts, weights, bias), (windows * weights).sum(-1) + bias


@pytest.mark.parametrize("seed", range(40))
def test_any_chain_of_stages_equals_numpy(instruction_set, seed):
    rng = np.random.default_rng(seed)
    x = expected = reference.spectra(rng, rng.integers(1, 90), rng.integers(8, 70))
    stages = []
    for _ in range(rng.integers(1, 6)):
        stage, expected = random_stage(rng, expected)
        stages.append(stage)
    plan = pickle.loads(pickle.dumps(Plan(x.shape[1], stages)))
    assert_allclose(plan.transform(x), expected, atol=1e-10)
    assert_allclose(plan.transform(x.astype(np.float32)), expected, atol=1e-4)


def linear_chain(rng, x, classes=3):
    model = Affine.dense(rng.normal(0, 1, (classes, x.shape[1])), rng.normal(0, 1, classes))
    bands = x.shape[1]
    return [
        savgol_stage(bands, 11, 2, 0),
        ScatterCorrection(bands, x.mean(0)),
        model,
        Softmax(classes),
    ]


def test_a_linear_recipe_merges_into_one_product(rng):
    merged = merge(linear_chain(rng, reference.spectra(rng, 5, 260)))
    assert [(type(stage), stage.outputs) for stage in merged] == [
        (Affine, 4),
        (Quotient, 3),
        (Softmax, 3),
    ]


def test_merging_keeps_the_answer_for_flat_spectra(rng, instruction_set):
    stages = linear_chain(rng, reference.spectra(rng, 5, 60))
    x = np.array([[0.0], [0.3], [4095.0]], np.float32) * np.ones(60, np.float32)
    stepwise = x
    for stage in stages:
        stepwise = Plan(stage.inputs, [stage]).transform(stepwise)
    assert_allclose(Plan(60, stages).transform(x), stepwise, atol=1e-5)
    assert np.ptp(stepwise, axis=0).max() == 0


def test_softmax(rng, instruction_set):
    scores = rng.normal(0, 1, (200, 7)) * np.logspace(-2, 4, 200)[:, None]
    assert_allclose(Plan(7, [Softmax(7)]).transform(scores), softmax(scores, axis=1), atol=1e-13)
    single = scores.astype(np.float32)
    assert_allclose(Plan(7, [Softmax(7)]).transform(single), softmax(single, axis=1), atol=1e-6)


def test_bad_pixels_and_masks_change_no_other_pixel(rng, instruction_set, on_threads):
    x = reference.spectra(rng, 120 * 77, 90).astype(np.float32)
    plan, cube = Plan(90, linear_chain(rng, x)), x.reshape(120, 77, 90)
    clean = plan.run(Pixels.of(cube), classify=True)
    cube[0, 0], cube[1, 76, 3], cube[2, 40, 45], cube[3, 5] = 0, np.nan, np.inf, 0.5
    mask = rng.random((120, 77)) > 0.3
    mask[:4], mask[60:] = True, False
    untouched = mask.copy()
    untouched[[0, 1, 2, 3], [0, 76, 40, 5]] = False
    for values, labels in on_threads(lambda: plan.run(Pixels.of(cube), mask, classify=True)):
        assert_array_equal(values[untouched], clean.values[untouched])
        assert_array_equal(labels[untouched], clean.values.argmax(-1)[untouched] + 1)
        assert labels[1, 76] == labels[2, 40] == 0
        assert np.isfinite(values).all()
        assert not labels[~mask].any()
        assert not values[~mask].any()


def test_indices_are_checked_before_the_runner_sees_them():
    for stage in (
        Affine.banded(4, [3], [[1.0, 2.0]]),
        Affine.banded(4, [-1], [[2.0]]),
        Affine.pick(4, [4]),
    ):
        with pytest.raises(ValueError, match=r"do not fit|out of range"):
            Plan(4, [stage]).transform(np.ones((1, 4)))
