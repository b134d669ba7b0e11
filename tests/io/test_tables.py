import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps

CLEAN = "id,label,score,450.5,550,650\n1,Müller,0.5,0.05,0.125,-0.5\n2,None,2.25,0.06,1234.5,0.25\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "semicolons and decimal commas": EUROPEAN.encode(),
    "thousands": EUROPEAN.replace("1234", "1.234").encode(),
    "a point among decimal commas": EUROPEAN.replace("0,125", "0.125").encode(),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t").encode(),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "title": ("Trial 7, 2026\n\n" + CLEAN).encode(),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,,,,\n\n").encode(),
    "padding": CLEAN.replace(",", " , ").encode(),
    "units": CLEAN.replace("450.5,550,650", "450.5 nm,550 nm,650 nm").encode(),
    "R names": CLEAN.replace("450.5,550,650", "X450.5,X550,X650").encode(),
    "micrometres": CLEAN.replace("450.5,550,650", "0.4505,0.55,0.65").encode(),
    "descending": "id,label,score,650,550,450.5\n"
    "1,Müller,0.5,-0.5,0.125,0.05\n2,None,2.25,0.25,1234.5,0.06".encode(),
    "spectra in columns": "id,1,2\nlabel,Müller,None\nscore,0.5,2.25\n"
    "450.5 nm,0.05,0.06\n550 nm,0.125,1234.5\n650 nm,-0.5,0.25".encode(),
    "wavelengths last, and remarks": "no,,,Wavelength,remark\n,1,2,id\n,Müller,None,label\n"
    ",0.5,2.25,score\n1,0.05,0.06,450.5,\n2,0.125,1234.5,550,noisy\n3,-0.5,0.25,650,".encode(),
    "header twice": CLEAN.replace("\n2,", "\nid,label,score,450.5,550,650\n2,").encode(),
    "total": (CLEAN + "Total,,2.75,0.11,1234.625,-0.25\nExported by the lab\n").encode(),
}


def assert_is_clean(spectra):
    assert_allclose(spectra.values, [[0.05, 0.125, -0.5], [0.06, 1234.5, 0.25]])
    assert_array_equal(spectra.wavelengths, [450.5, 550, 650])
    expected = {"id": [1, 2], "label": ["Müller", "None"], "score": [0.5, 2.25]}
    assert spectra.meta.to_dict("list") == expected


@pytest.mark.filterwarnings("ignore:.*closing row")
@pytest.mark.parametrize("name", VARIANTS)
def test_saved_variants_equal_the_clean_table(tmp_path, name):
    (tmp_path / "s.csv").write_bytes(VARIANTS[name])
    assert_is_clean(ps.read_spectra(tmp_path / "s.csv"))


@pytest.mark.parametrize("separator", [",", ";", "\t", "  "])
@pytest.mark.parametrize(
    ("title", "header", "names"),
    [
        ("", "", None),
        ("", "Wavelength|a|b", ["a", "b"]),
        ("Trial 7\n\n", "Wavelength(nm)|1|2", [1, 2]),
        ("", "λ|2024|2025", [2024, 2025]),
    ],
)
def test_a_wavelength_in_each_row(tmp_path, rng, separator, title, header, names):
    wavelengths, values = np.arange(400.5, 700, 3), rng.random((2, 100)).round(4)
    rows = ["|".join(map(str, row)) for row in np.column_stack([wavelengths, values.T])]
    text = "\n".join([header, *rows]).replace("|", separator)
    (tmp_path / "s.txt").write_text(
        title + (text.replace(".", ",") if separator == ";" else text), "utf-8"
    )
    spectra = ps.read_spectra(tmp_path / "s.txt")
    assert_allclose(spectra.values, values)
    assert_array_equal(spectra.wavelengths, wavelengths)
    assert spectra.meta.to_dict("list") == ({"sample": names} if names else {})


def test_rising_sample_numbers_are_not_wavelengths(tmp_path):
    for header in ("id,band_1,band_2", "id,450,550", ",450,550", "plot,1,2"):
        (tmp_path / "s.csv").write_text(header + "".join(f"\n{401 + i},0.1,0.2" for i in range(20)))
        assert ps.read_spectra(tmp_path / "s.csv").shape == (20, 2)


def test_a_workbook(tmp_path):
    rows = [["id", "label", "score", 450.5, 550, 650], [1, "Müller", 0.5, 0.05, 0.125, -0.5]]
    rows.append([2, "None", 2.25, 0.06, 1234.5, 0.25])
    pd.DataFrame(rows).to_excel(tmp_path / "s.xlsx", header=False, index=False, startrow=2)
    assert_is_clean(ps.read_spectra(tmp_path / "s.xlsx"))


def test_utf8_is_not_mistaken_for_another_encoding(tmp_path):
    (tmp_path / "s.csv").write_text(CLEAN.replace("Müller", "Loë Nônâ-Vuçlélô"), "utf-8")
    assert ps.read_spectra(tmp_path / "s.csv").meta["label"][0] == "Loë Nônâ-Vuçlélô"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("id,label\n1,a\n", "no header row that names bands"),
        ("0.05,0.06,0.07\n0.06,0.07,0.08\n", "no header row that names bands"),
        ("id,red,infrared\na,450,550\nb,460,570\n", "no header row that names bands"),
        ("id,wavelength,x,y\na,400,1,2\na,410,2,3\nb,400,3,4\nb,410,4,5\n", "any of x, y"),
        (
            "".join(f"{400 + i % 70},1\n" for i in range(210)),
            "several times",
        ),
        ("nm,a,nm,b\n400,1,402,2\n410,1,412,2\n", "several columns of wavelengths"),
        (
            ",1,2\n" + "".join(f"{400 + i},0.1,0.2\n" for i in range(9)),
            "in the rows or in the columns",
        ),
        ("nm,a,b\n400,1,2\n410,1,dry\n", "row '410 nm', column 3: 'dry' is not a number"),
        ("id,450,550\n", "no spectra"),
        (CLEAN.replace("0.06", "dry"), r"'450.5', line 3: 'dry' is not a number"),
        ('id,450,550\n1,"1,234",5\n', "decimals or thousands"),
        ("id\t450\t550\n1\t0.5\t1\n2\t0,125\t2\n", "line 3: '0,125' is not a number"),
        ("id,450,550\n1,2,3\n1,2,3,4\n1,2,3\n", "Line 3 has 4 cells"),
        ("id,450,550\n" + "1,2,3\n" * 299 + "1,2,3,4\n", "differ in length"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=message):
        ps.read_spectra(tmp_path / "s.csv")


@pytest.mark.parametrize("wavelengths", [None, np.linspace(400, 1000, 7)])
def test_saving_keeps_values_and_keeps_text_as_text(tmp_path, rng, wavelengths):
    meta = {
        "=name": ["=1+1", "-N", "'+x", 'a "b", c\nd'],
        "R2": [-1.5, 0, 2, 3],
        "code": ["007"] * 4,
    }
    saved = ps.Spectra(rng.random((4, 7), np.float32), wavelengths, meta)
    saved.save(tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_text().startswith("'=name")
    assert "\n'=1+1,-1.5" in (tmp_path / "s.csv").read_text()
    loaded = ps.read_spectra(tmp_path / "s.csv")
    assert_array_equal(loaded.values.astype(np.float32), saved.values)
    assert_array_equal(loaded.wavelengths, wavelengths)
    assert loaded.meta.to_dict("list") == meta


def test_a_folder_of_tables_is_joined(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "b.csv").write_text(EUROPEAN.replace("label", "Label"), "utf-8")
    assert_is_clean(ps.read_spectra(tmp_path)[2:])
    np.save(tmp_path / "figure.npy", np.ones((2, 2, 3)))
    assert "spectra:        4" in ps.info(tmp_path)
    (tmp_path / "c.csv").write_text(CLEAN.replace("650", "700"), "utf-8")
    with pytest.raises(ValueError, match=r"c\.csv has other wavelengths"):
        ps.read_spectra(tmp_path)


@pytest.mark.parametrize(
    ("name", "shape", "first"),
    [
        ("data/myrtle-rust/spectra.csv", (680, 201), 505),
        ("data/pine-wilt/spectra.csv", (1490, 240), None),
        ("data/pine-wilt/original.csv", (1490, 240), None),
        ("data/soybean-sds/spectra.csv", (2880, 8), 460),
    ],
)
def test_real_tables(shared, name, shape, first):
    spectra = ps.read_spectra(shared / name)
    assert spectra.values.shape == shape
    assert np.isfinite(spectra.values).all()
    assert spectra.wavelengths is None if first is None else spectra.wavelengths[0] == first


@pytest.mark.parametrize("row", [4095, 4096, 4097, 8999])
def test_a_long_table_is_checked_to_its_end(tmp_path, row):
    lines, path = [";".join(["1,125"] * 200)] * 9000, tmp_path / "s.csv"
    header = ";".join(map(str, range(400, 600)))
    path.write_text("\n".join([header, *lines[:row], "1 000,5" + lines[0][5:], *lines[row + 1 :]]))
    column = ps.read_spectra(path).values[:, 0]
    assert (column[row], set(np.delete(column, row))) == (1000.5, {1.125})
    path.write_text("\n".join([header, *lines[:row], "7;" + lines[0], *lines[row + 1 :]]))
    with pytest.raises(ValueError, match="differ in length"):
        ps.read_spectra(path)
