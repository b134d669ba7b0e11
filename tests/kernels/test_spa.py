import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from phytospec import kernels
from phytospec.select import SPA
from tests import reference


def project_successively(x, start, length):
    left, chain = x - x.mean(0), [start]
    while len(chain) < length:
        last = left[:, chain[-1]]
        left = left - np.outer(last, last @ left / (last @ last))
        chain.append(int((left**2).sum(0).argmax()))
    return chain


# The first shape indexes each fold's products, and the second forms them for each chain.
@pytest.mark.parametrize(("samples", "bands", "targets"), [(90, 21, 1), (24, 70, 1), (60, 33, 3)])
def test_chains_and_scores_equal_plain_projections(rng, instruction_set, samples, bands, targets):
    x = reference.spectra(rng, samples, bands)
    y = x[:, :targets] + rng.normal(0, 0.03, (samples, targets))
    found = kernels.spa(x, y, 11, KFold(4).split(x))
    assert found.chains.tolist() == [project_successively(x, start, 11) for start in range(bands)]
    for start, length in [(0, 1), (5, 4), (bands - 1, 11), (9, 9)]:
        predicted = cross_val_predict(
            LinearRegression(), x[:, found.chains[start, :length]], y, cv=KFold(4)
        )
        assert found.rmsecv[start, length - 1] == pytest.approx(
            np.sqrt(np.mean((predicted - y) ** 2)), 1e-8
        )
    start, last = np.unravel_index(found.rmsecv.argmin(), found.rmsecv.shape)
    assert_array_equal(found.selected, found.chains[start, : last + 1])


def test_the_shortest_chain_that_is_not_significantly_worse(rng):
    x = reference.spectra(rng, 70, 50)
    found = kernels.spa(
        x, x[:, 10] - x[:, 30] + rng.normal(0, 0.01, 70), 20, min_bands=2, significance=0.25
    )
    ratios = (found.rmsecv.min(0) / found.rmsecv.min()) ** 2
    assert len(found.selected) == np.argmax(ratios <= stats.f.ppf(0.75, 70, 70)) + 1 >= 2


def test_duplicate_and_constant_bands_are_never_taken(rng, instruction_set):
    base = rng.normal(3, 1, (40, 4))
    found = kernels.spa(np.column_stack([base, base, np.full(40, 0.1)]), base @ [1, 2, 3, 4], 30)
    assert (found.chains[8] == -1).all()
    assert all(sorted(chain[chain >= 0] % 4) == [0, 1, 2, 3] for chain in found.chains[:8])
    assert len(found.selected) == 4
    with pytest.raises(ValueError, match="Every band is constant"):
        kernels.spa(np.ones((40, 5)), base[:, 0])


def test_threads_change_nothing(rng, on_threads):
    x = reference.spectra(rng, 200, 120)
    first, *others = on_threads(lambda: kernels.spa(x, x[:, 3] ** 2).rmsecv)
    for other in others:
        assert_array_equal(other, first)


def test_any_estimator_can_score_the_chains(rng):
    x, groups = rng.normal(0, 1, (90, 5)) * [1, 3, 1, 3, 1], np.arange(90) % 3
    y, judge = np.where(x[:, 1] * x[:, 3] > 0, "sick", "well"), KNeighborsClassifier(3)
    selector = SPA(3, estimator=judge, cv=3, wavelengths=[400, 500, 600, 700, 800]).fit(
        x, y, groups
    )
    scores = {
        tuple(sorted(bands)): cross_val_score(
            judge, x[:, bands], y, groups=groups, cv=GroupKFold(3)
        ).mean()
        for start in range(5)
        for length in (1, 2, 3)
        for bands in [project_successively(x, start, length)]
    }
    best = max(scores, key=scores.get)
    assert {1, 3} <= set(best)
    assert selector.wavelengths_.tolist() == [400 + 100 * band for band in best]
    assert selector.scores_.max() == pytest.approx(scores[best])


def test_a_shortlist_of_many_bands_changes_no_chain(rng, instruction_set):
    x = rng.normal(0, 1, (30, 531)) * rng.uniform(0.8, 1.2, 531)
    x[:, 400:] = x[:, :131]  # Of two equal bands, the first is taken.
    found = kernels.spa(x, x[:, 5], 18)
    for start in range(0, 531, 23):
        expected = project_successively(x[:, :400], start % 400, 18)
        assert found.chains[start, 1:].tolist() == expected[1:]
