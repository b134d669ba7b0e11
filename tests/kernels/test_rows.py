"""A lone correction runs along each spectrum, and not on tiles. The answers must not show it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from phytospec import kernels
from tests import reference


def detrended(x):
    basis = np.linalg.qr(np.vander(np.linspace(-1, 1, x.shape[1]), 3)).Q
    return x - x @ basis @ basis.T


def scatter_corrected(x):
    slopes, offsets = np.polyfit(np.linspace(0.1, 0.6, x.shape[1]), x.T, 1)
    return (x - offsets[:, None]) / slopes[:, None]


STEPS = {
    "snv": (kernels.snv, reference.snv),
    "msc": (lambda x: kernels.msc(x, np.linspace(0.1, 0.6, x.shape[-1])), scatter_corrected),
    "detrend": (kernels.detrend, detrended),
    "absorbance": (kernels.absorbance, lambda x: -np.log10(x)),
}
pytestmark = pytest.mark.parametrize(("step", "formula"), STEPS.values(), ids=STEPS)


def rising(rng, rows, bands, dtype):
    return (np.linspace(0.1, 0.6, bands) + rng.uniform(0, 0.1, (rows, bands))).astype(dtype)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float64, 1e-13)])
def test_every_length_of_the_last_step(rng, instruction_set, step, formula, dtype, tolerance):
    for bands in [*range(4, 66), 2151]:
        x = rising(rng, 3, bands, dtype)
        assert_allclose(step(x), formula(x.astype(np.float64)), rtol=0, atol=tolerance)


def test_neighbours_and_layout_change_no_bit(rng, instruction_set, step, formula):
    x = rising(rng, 71, 75, np.float32)
    x[5, -1] = np.nan
    together = step(x)
    assert np.isnan(together).any(axis=1).tolist() == [row == 5 for row in range(71)]
    assert_array_equal([step(row) for row in x], together)
    assert_array_equal(step(np.asfortranarray(x)), together)
    assert_array_equal(step(x[::-2]), together[::-2])
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    assert_array_equal(step(unaligned), together)
