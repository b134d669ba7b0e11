import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from phytospec import kernels
from tests import reference


@pytest.mark.parametrize("order", [0, 1, 2, 5])
def test_detrend_subtracts_the_fitted_polynomial(rng, instruction_set, order):
    x, nm = reference.spectra(rng, 40, 83), 2500 - np.cumsum(rng.uniform(1, 20, 83))
    expected = [row - np.polynomial.Polynomial.fit(nm, row, order)(nm) for row in x]
    assert_allclose(kernels.detrend(x, order, wavelengths=nm), expected, atol=1e-12)
    assert_allclose(
        kernels.detrend(x.astype(np.float32), order, wavelengths=nm), expected, atol=1e-6
    )
    assert_allclose(kernels.detrend(x, 1), signal.detrend(x), atol=1e-12)
    assert not kernels.detrend(np.full(83, 0.7, np.float32), order).any()


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 5e-7), (np.float64, 2e-15)])
def test_absorbance_equals_numpy(rng, instruction_set, dtype, tolerance):
    x = np.concatenate([np.logspace(-29, 30, 999), rng.uniform(0.4, 2.1, 999), [1]]).astype(dtype)
    assert_allclose(kernels.absorbance(x, floor=1e-30), -np.log10(x.astype(np.float64)), tolerance)
    edges = np.array([0, -1, np.nan, np.inf, 0.1], dtype)
    assert_allclose(kernels.absorbance(edges), [5, 5, np.nan, np.nan, 1], tolerance)
