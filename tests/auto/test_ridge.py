import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from phytospec.auto import ridge
from phytospec.auto.blending import blend_weights, calibration
from phytospec.auto.members import Kernel, Pretreated, Rows
from phytospec.auto.pretreatments import Pretreatment
from phytospec.engine.plan import Plan


@pytest.mark.parametrize("shape", [(30, 5), (30, 50)])
@pytest.mark.parametrize("count", [None, 2, 10])
def test_held_out_answers_equal_refits(rng, shape, count):
    x, y, weights = rng.normal(size=shape), rng.normal(size=(30, 2)), rng.uniform(0.2, 3, 30)
    folds = np.array_split(rng.permutation(30), count or 30)
    axes, penalties = ridge.Axes.of(x, weights), np.array([1e-3, 5])
    found = ridge.held_out_answers(
        axes.scores(x), axes.squares, y, weights, count and folds, penalties
    )
    for answers, penalty in zip(found, penalties, strict=True):
        for fold in folds:
            rest = np.delete(np.arange(30), fold)
            refit = Ridge(penalty).fit(x[rest], y[rest], weights[rest])
            assert_allclose(answers[fold], refit.predict(x[fold]), atol=1e-7)


def test_a_kernel_member_is_kernel_ridge_with_an_intercept(rng):
    x, new, y = rng.normal(size=(40, 4)), rng.normal(size=(9, 4)), rng.normal(size=(40, 1))
    rows = Rows(x, y, np.ones(40))
    pretreated = Pretreated.of(Pretreatment("none", is_scaled=False), rows)
    stages = pretreated.fit(Kernel(None, 0.5), 0.3, rows, np.arange(40))
    gamma = 0.5 / (2 * x.var(axis=0).sum())
    system = np.pad(rbf_kernel(x, gamma=gamma) + 0.3 * np.eye(40), (0, 1), constant_values=1)
    system[-1, -1] = 0
    solution = np.linalg.solve(system, np.append(y, 0))
    expected = rbf_kernel(new, x, gamma) @ solution[:-1] + solution[-1]
    assert_allclose(Plan(4, stages).transform(new)[:, 0], expected, atol=1e-5)


def test_weights_minimise_the_penalised_error(rng):
    errors = rng.normal(size=(5, 300, 1)) * np.array([1, 1.2, 1.5, 2, 9])[:, None, None]
    products = errors[..., 0] @ errors[..., 0].T
    products = products / products.diagonal().min() + 150 / 300 * np.eye(5)
    adds_up = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    best = minimize(
        lambda a: a @ products @ a, np.full(5, 0.2), bounds=[(0, 1)] * 5, constraints=adds_up
    )
    assert_allclose(blend_weights(errors, np.ones(300)), best.x, atol=0.01)


def test_calibration_recovers_the_true_odds(rng):
    numbers = np.arange(6000) % 2
    score = 0.3 + rng.normal(numbers, 0.5)  # The log odds are 4 * (score - 0.8).
    odds = calibration(np.column_stack([1 - score, score]), numbers, np.ones(6000))
    found = np.diff(Plan(2, [odds]).transform(np.array([[0.2, 0.8], [-0.3, 1.3]])))
    assert_allclose(found[:, 0], [0, 2], atol=0.15)
