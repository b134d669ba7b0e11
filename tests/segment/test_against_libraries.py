"""What is done here so that a map need not load SciPy or scikit-image, against those."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage.filters import threshold_otsu

from phytospec.data.quantiles import quantile
from phytospec.segment.morphology import depths
from phytospec.segment.survey import otsu


def test_depths(rng):
    for _ in range(100):
        mask = np.pad(rng.random(rng.integers(1, 60, 2)) > rng.choice([0, 0.002, 0.3, 1]), 1)
        assert_array_equal(depths(mask), ndimage.distance_transform_edt(mask))


def test_otsu(rng):
    for _ in range(100):
        size = rng.integers(2, 2000)
        values = rng.normal(rng.integers(0, 2, size) * rng.uniform(0, 8))
        threshold = threshold_otsu(values)
        sides = values[values <= threshold], values[values > threshold]
        assert otsu(values) == pytest.approx((threshold, *map(np.median, sides)))


def test_quantiles(rng):
    for size in range(1, 50):
        values = rng.normal(size=(2, size))[size % 2 :]
        for share in (0, 0.5, 0.999, 1, rng.random()):
            assert quantile(values, share) == pytest.approx(np.quantile(values, share))
    assert np.isnan(quantile(np.array([1, np.nan, 2]), 0))
