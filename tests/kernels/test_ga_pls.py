import numpy as np
import pytest
from numpy.testing import assert_array_equal

from phytospec import kernels
from phytospec.kernels.partial_least_squares import Problem
from tests import reference


@pytest.mark.parametrize("seed", range(3))
def test_planted_bands_are_found_and_scored_rightly(seed):
    rng = np.random.default_rng(seed)
    x, planted = rng.normal(0, 1, (150, 200)), rng.choice(200, 4, replace=False)
    y, groups = x[:, planted].sum(1) + rng.normal(0, 0.1, 150), np.arange(150) % 3
    found = kernels.ga_pls(x, y, 40, 30, seed, n_components=4, cv=3, groups=groups)
    assert found.support[planted].all()
    assert found.support.sum() < 40
    assert len(found.rmsecv) == 41
    assert (np.diff(found.rmsecv) <= 0).all()
    folds = [np.flatnonzero(groups == group) for group in range(3)]
    least = min(
        reference.held_out_rmse(x[:, found.support], y, count, folds) for count in range(1, 5)
    )
    assert found.rmsecv[-1] == pytest.approx(least)


def test_a_seed_fixes_the_result_on_any_threads(rng, on_threads):
    x = reference.spectra(rng, 200, 90)
    first, *others = on_threads(lambda: kernels.ga_pls(x, x[:, 7] ** 2, 5, 20, 1).rmsecv)
    for other in others:
        assert_array_equal(other, first)


def test_one_band_and_constant_bands(rng):
    y = rng.random(30)
    assert kernels.ga_pls(y[:, None], y, 3, 4).support.tolist() == [True]
    assert kernels.ga_pls(
        np.column_stack([np.ones((30, 4)), y]), y, 20, 10, 0
    ).support.tolist() == [False] * 4 + [True]


# Up to 64 bands go side by side, and more go singly. The last shape has more components than rank.
@pytest.mark.parametrize(("samples", "folds"), [(203, 5), (40, 3), (7, 7)])
def test_a_subsets_score_is_its_own(rng, instruction_set, samples, folds):
    x = reference.spectra(rng, samples, 80)
    x[:, 9], x[:, 11] = 0.25, x[:, 10]
    y = x[:, 30] - x[:, 50] + rng.normal(0, 0.01, samples)
    held = np.array_split(rng.permutation(samples), folds)
    masks = np.array([rng.permutation(80) < size for size in (1, 2, 3, 6, 29, 30, 31, 64, 65, 80)])
    masks = np.vstack([masks, np.isin(np.arange(80), [9]), np.isin(np.arange(80), [9, 10, 11])])
    problem = Problem(x, y, 0)
    together = problem.score_subsets(masks, 7, held)
    assert_array_equal([problem.score_subsets(mask[None], 7, held)[0] for mask in masks], together)
    splits = [(np.delete(np.arange(samples), rows), rows) for rows in held]
    singly = [kernels.pls_cross_validate(x[:, mask], y, 7, splits).rmse.min() for mask in masks]
    assert together == pytest.approx(singly, rel=1e-8)
