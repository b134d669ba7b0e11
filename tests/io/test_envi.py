import json
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from tests.reference import ENVI_TYPES, write_envi


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("kind", ENVI_TYPES)
def test_every_layout_reads_back(tmp_path, rng, instruction_set, interleave, kind):
    for order, shape in zip(
        "<><><", [(3, 70, 37), (4, 33, 17), (1, 1, 20), (5, 1, 3), (2, 9, 1)], strict=True
    ):
        low = 0 if kind[0] == "u" else -30_000
        values = rng.integers(low, 256 if kind == "u1" else low + 60_000, shape).astype(kind)
        cube = ps.open_cube(write_envi(tmp_path / "c.hdr", values, interleave, order))
        assert (cube.shape, cube.wavelengths) == (shape, None)
        assert_array_equal(cube.read(), values)
        bands = rng.permutation(shape[2])[:5]
        assert_array_equal(cube.read(slice(1, 3), bands), values[1:3, :, bands])
        assert_array_equal(cube.read(bands=slice(None, None, -1)), values[..., ::-1])


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_a_cube_of_several_blocks(tmp_path, rng, on_threads, interleave):
    values = rng.integers(0, 4096, (151, 301, 103), np.uint16)
    cube = ps.open_cube(write_envi(tmp_path / "c.hdr", values, interleave))
    for result in on_threads(cube.read):
        assert_array_equal(result, values)


def test_the_shared_variants(shared):
    folder = shared / "formats/envi-variants"
    cases = json.loads((folder / "expected.json").read_text("utf-8"))["cases"]
    assert len(cases) == 62
    for case in cases:
        if case["outcome"] == "refuse":
            with (
                warnings.catch_warnings(action="ignore"),
                pytest.raises((ValueError, OSError)) as error,
            ):
                ps.open_cube(folder / case["header"]).read()
            assert all(word in str(error.value) for word in case["message_must_name"]), error.value
            continue
        for name in (case["header"], case["data_file"]):
            with warnings.catch_warnings(record=True, action="always") as caught:
                cube = ps.open_cube(folder / name)
            assert bool(caught) == ("should_warn" in case), name
            assert_allclose(cube.read(), np.load(folder / case["reference"]), 1e-6, err_msg=name)
            assert cube.bad_bands == case.get("bad_bands", []), name
            if "fwhm_nm" in case:
                assert_allclose(cube.fwhm, case["fwhm_nm"])
            if case["wavelengths_nm"] is None:
                assert cube.wavelengths is None
            else:
                assert_allclose(cube.wavelengths, case["wavelengths_nm"], err_msg=name)


def test_a_file_that_shrinks_after_opening_is_an_error(tmp_path):
    cube = ps.open_cube(write_envi(tmp_path / "c.hdr", np.ones((9, 40, 20), np.uint16)))
    (tmp_path / "c.raw").write_bytes(b"short")
    with pytest.raises(OSError, match=r"c\.raw.*shorter"):
        cube.read()
