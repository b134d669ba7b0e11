import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from phytospec.io.cubes.writing import write_envi


@pytest.mark.parametrize("storage", ["memory", "bil", "bsq", "bip"])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((300, 75, 41), "u2"), ((3, 5, 2), "f4"), ((20, 33, 9), "f8")]
)
def test_they_match_numpy(tmp_path, rng, instruction_set, on_threads, storage, shape, dtype):
    raw = rng.uniform(100, 4000, shape).astype(dtype)
    if dtype != "u2":
        raw[rng.random(shape) < 0.1] = np.nan
    white, dark = rng.uniform(3000, 4000, shape[1:]), rng.uniform(50, 90, shape[1:])
    cube = ps.Cube(raw)
    if storage != "memory":
        write_envi(tmp_path / "c.hdr", raw, 400.0 + np.arange(shape[2]), storage, "")
        cube = ps.open_cube(tmp_path / "c.hdr")
    areas = rng.integers(0, 4, shape[:2])
    areas[shape[0] // 3 :] = areas[0]
    areas[shape[0] // 2 : shape[0] // 2 + 30] = 0
    areas[0, :4] = 1, 2, 3, 5

    first, *others = on_threads(lambda: cube.calibrate(white, dark).pixels.area_means(areas))
    values = np.ma.masked_invalid((raw - dark) / (white - dark))
    expected = [values[areas == number].mean(axis=0).filled(np.nan) for number in (1, 2, 3, 5)]
    assert_allclose(first[[0, 1, 2, 4]], expected, rtol=1e-12 if dtype == "f8" else 2e-6)
    assert np.isnan(first[3]).all()
    for other in others:
        assert_array_equal(other, first)
