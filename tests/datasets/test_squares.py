import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from tests import planted

LINES, SAMPLES = np.ogrid[:90, :200]
FROM_MIDDLE = np.hypot(LINES - 45, SAMPLES % 100 - 50)
LEAVES = FROM_MIDDLE < 42
VEINS = LEAVES & ((abs(LINES - 45) <= 1) | (SAMPLES % 25 == 12))


@pytest.fixture(scope="module")
def cube():
    """Two round leaves with pale veins."""
    values = planted.leaf_spectra(np.random.default_rng(0), 0) * (1 + 0.4 * VEINS[..., None])
    noise = np.random.default_rng(1).normal(0, 0.002, values.shape)
    return ps.Cube(np.where(LEAVES[..., None], values, 0.02) + noise, planted.WAVELENGTHS)


def squares(found):
    for line, sample in found.meta[["line_px", "sample_px"]].to_numpy():
        yield slice(line - 2, line + 3), slice(sample - 2, sample + 3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("per", ["random", "interior"])
def test_ten_squares_from_each_leaf(cube, per, seed):
    found = ps.extract(cube, per=per, size=5, seed=seed)
    assert np.bincount(found.meta["sample_px"] // 100).tolist() == [10, 10]
    uses = np.zeros(LEAVES.shape, int)
    for square, mean in zip(squares(found), found.values, strict=True):
        uses[square] += 1
        assert_allclose(mean, cube.read()[square].mean(axis=(0, 1)))
    assert uses.max() == 1
    assert LEAVES[uses > 0].all()
    assert VEINS[uses > 0].any() == (per == "random")
    assert per == "random" or FROM_MIDDLE[uses > 0].max() < 40
    assert_array_equal(ps.extract(cube, per=per, size=5, seed=seed).values, found.values)


def test_squares_stay_in_their_label_and_shrink_to_fit(cube):
    labels = LEAVES * 7
    labels[20:22, 50:60] = 300
    found = ps.extract(cube, labels, "interior", regions=3, size=5).meta
    assert found["label"].tolist() == [7] * 3 + [300] * 3
    assert found["area_px"].tolist() == [25] * 3 + [1] * 3


def test_the_potato_recipe_draws_regions_unless_told_otherwise(trial):
    def rows(**options):
        return len(
            ps.compare(
                trial, grid={"m": ["PLS"]}, recipe="potato-early-blight", **options
            ).samples.y
        )

    assert (rows(), rows(regions=2), rows(per="cube")) == (140, 28, 14)
