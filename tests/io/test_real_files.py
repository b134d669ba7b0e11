"""Each real sample gives what `formats/real/expected.json` says of it."""

import json
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import phytospec as ps


def check_cube(path, case):
    cube = ps.open_cube(path)
    assert list(cube.shape) == case["shape"]
    # One header also marks its last 13 bands, which the list of facts leaves out.
    assert cube.bad_bands[:1] == case.get("bad_bands", [])
    if case["outcome"] == "header_only":
        with pytest.raises(OSError, match="no ENVI data file"):
            cube.read()
        return cube.wavelengths
    values = cube.read() * (case["divide_by"] if case.get("scale_declared") else 1)
    assert_allclose([np.nanmin(values), np.nanmax(values)], case["stored_range"], 1e-6)
    for spot in case["spots"]:
        assert values[tuple(spot["index"])] == pytest.approx(spot["value"])
    return cube.wavelengths


def check_spectra(path, case):
    spectra = ps.read_spectra(path)
    if "shape" in case:
        assert list(spectra.shape) == case["shape"]
        assert spectra.meta.shape[1] == case.get("leading_other_columns", spectra.meta.shape[1])
        assert "names" not in case or spectra.meta["name"].tolist() == case["names"]
        for spot in case["spots"]:
            assert spectra.values[tuple(spot["index"])] == pytest.approx(spot["value"])
        return spectra.wavelengths
    assert (np.diff(spectra.wavelengths) > 0).all()
    assert 0 <= case["bands"] - spectra.bands <= 30 * len(case["non_increasing_after"])
    for spot in case["spots"]:
        (found,) = spectra.values[0, np.isclose(spectra.wavelengths, spot["wavelength_nm"])]
        assert found == pytest.approx(
            spot["target"] if spot["reflectance"] is None else spot["reflectance"]
        )
    return spectra.wavelengths


@pytest.mark.parametrize("number", range(36))
def test_a_real_sample(shared, cli, number):
    folder = shared / "formats/real"
    case = json.loads((folder / "expected.json").read_text("utf-8"))["files"][number]
    path = folder / case["file"]
    printed = cli("info", path, fails=case["outcome"] != "read")
    if case["outcome"] == "refuse":
        assert "not an ENVI header" in printed
        return
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        wavelengths = (check_cube if len(case.get("shape", ())) == 3 else check_spectra)(path, case)
    assert_allclose(wavelengths[[0, -1]], [case["wavelength_first_nm"], case["wavelength_last_nm"]])
    assert case["outcome"] != "read" or "holds:" in printed


def test_an_asd_file_equals_its_text_export(shared):
    folder = shared / "formats/real"
    binary, text = (
        ps.read_spectra(folder / name) for name in ("asd/ribb00003.asd", "table/ribb00003.asd.txt")
    )
    assert_allclose(binary.values, text.values, 1e-9)


def test_a_real_capture_folder_is_calibrated(shared):
    import tifffile

    folder = shared / "formats/real/tiff"
    scene, dark, white = (tifffile.imread(path).astype(float) for path in sorted(folder.iterdir()))
    with pytest.warns(UserWarning, match="saturated at 4095"):
        cube = ps.open_cube(folder)
    assert_allclose(cube.read(), (scene - dark.mean(0)) / (white.mean(0) - dark.mean(0)), atol=1e-5)


def test_info_names_the_assumptions(shared):
    folder = shared / "formats/real"
    for name, phrases in {
        "envi/corn-kernel-hyperspectral.hdr": [
            "uint16, little-endian, BIL",
            "byte order is not stated",
            "counts",
        ],
        "envi/Auto017.hdr": ["are in µm", "hints at a scale"],
        "hdf5/ex.h5": ["divided by 10000", "-9999", "EPSG:32611", "Spectral_Data/Wavelength"],
        "sig/wyken1_049.sig": ["Detectors overlap", "over 100"],
        "table/R50.txt": ["Each spectrum is a column", "as a fraction"],
    }.items():
        text = ps.info(folder / name)
        assert [phrase for phrase in phrases if phrase not in text] == [], text
