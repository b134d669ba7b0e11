"""A blend is cut down to what a map has time for."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from phytospec.auto.pruning import with_fewer_centres
from phytospec.engine.learners import GaussianKernel
from phytospec.models import AutoRegressor


@pytest.mark.parametrize("seed", range(3))
def test_few_centres_answer_as_many_do(seed):
    rng = np.random.default_rng(seed)
    points, unseen = rng.normal(size=(2, 400, 3))
    kernel = GaussianKernel(3, rng.normal(size=(400, 2)), points, 0.1, np.array([1.0, -2.0]))
    fewer = with_fewer_centres(kernel, 80, points)
    expected, found = (
        np.exp(-0.1 * cdist(unseen, each.points, "sqeuclidean")) @ each.values + each.bias
        for each in (kernel, fewer)
    )
    assert len(fewer.points) == 80
    assert (found - expected).std() < 0.01 * expected.std()
    assert with_fewer_centres(kernel, 400, points) is kernel


def test_a_blend_stays_within_its_budget_and_still_bends():
    rng = np.random.default_rng(0)
    causes = rng.uniform(-1, 1, (700, 3))
    x = 1 + causes @ rng.normal(0, 0.1, (3, 40)) + rng.normal(0, 0.002, (700, 40))
    y = np.sin(3 * causes[:, 0]) * causes[:, 1]
    model = AutoRegressor(40, random_state=0).fit(x[:500], y[:500])
    assert model.plan_.program(np.dtype(np.float32)).products < 115 * 40 + 28_000
    assert sum(share for _, share in model.members_) == pytest.approx(1)
    assert model.score(x[500:], y[500:]) > 0.95
