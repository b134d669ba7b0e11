"""Each layout in `formats/cases` gives its right values, or a refusal that names the remedy."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import phytospec as ps

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# The default refusal, and the options that then give the values.
REFUSED = {
    "binary_named_hdr": ("not an ENVI header. It is a Radiance", None),
    "columns_0_1_no_wavelengths": ("spectra_in", {"spectra_in": "columns"}),
    "headerless_matrix": ("label_column", {"header": False, "label_column": "last"}),
    "matrix_with_wavelength_file": ("with wavelengths", {"wavelengths": "wl.txt"}),
    "micasense_flight_folder": ("holds 2 cubes, not one. They are IMG_0000, IMG_0001", {}),
    "pixel_list_as_spectra": ("first row is like the others", None),
}


@pytest.mark.parametrize("number", range(34))
def test_a_case(shared, monkeypatch, number):
    folder = sorted((shared / "formats/cases").iterdir())[number]
    monkeypatch.chdir(folder)
    case = json.loads((folder / "expected.json").read_text("utf-8"))
    call, name = getattr(ps, case["call"]), case["open"]
    if call is ps.extract:
        meta = ps.extract(name, case["labels"]).meta
        assert meta["label"].value_counts().to_dict() == case["pixels"]
        assert (set(meta["line_px"]), set(meta["sample_px"])) == ({2, 3, 4}, {3, 4, 5, 6})
        assert "1 of rust" in ps.info(case["labels"])
        return
    refusal, options = REFUSED.get(folder.name, (None, {}))
    if refusal:
        with pytest.raises(ValueError, match=refusal):
            call(name)
        if options is None:
            return
    else:
        assert "values:" in ps.info(name)
    found = call("000/IMG_0000" if name == "000" else name, **options)
    assert list(found.shape) == case["shape"]
    for spot in case["spots"]:
        assert_allclose(np.asarray(found)[*spot["at"]], np.float64(spot["value"]), 1e-3)
    if case["first_nm"] is None:
        assert found.wavelengths is None
    else:
        assert_allclose(found.wavelengths[[0, -1]], [case["first_nm"], case["last_nm"]], 1e-5)
    if call is ps.read_spectra:
        assert found.has(*(c.replace("(last column)", "label") for c in case["meta_columns"]))
    else:
        assert found.band_names == case.get("band_names", found.band_names)
        assert "epsg" not in case or found.geography.epsg == case["epsg"]


def test_real_tables_in_long_form_equal_their_wide_ones(shared):
    folder = shared / "data/chickpea-ascochyta"
    long, wide = (ps.read_spectra(folder / name) for name in ("original_2020.csv", "spectra.csv"))
    wide = wide[wide.meta["year"] == 2020]
    rows = long.meta.reset_index().set_index("plot_id_fe")["index"][wide.meta["plot"].astype(int)]
    assert_allclose(long.wavelengths, wide.wavelengths)
    assert_allclose(long.values[rows], wide.values, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sig/250527_0942_R001_T002-de.sig", ["27.05.2025 09:42:59", 52.432913, 13.53415, False]),
        ("sed/darwin.sed", ["08/15/2018 12:31:28", 72.3567, 126.31747]),
        ("asd/ribb00003.asd", ["2018-08-08 10:05:48", False]),
    ],
)
def test_time_and_place_go_to_meta(shared, name, expected):
    meta = ps.read_spectra(shared / "formats/real" / name).meta
    assert meta.iloc[0, 1:].tolist() == pytest.approx(expected)


def test_a_spectrometers_other_columns(shared):
    for name in ("sig/wyken1_049.sig", "sed/darwin.sed", "asd/ribb00003.asd"):
        ratio, target, reference = (
            ps.read_spectra(shared / "formats/real" / name, column=column).values[0, 100:400]
            for column in (None, "target", "reference")
        )
        assert_allclose(ratio, target / reference, atol=1e-3)
