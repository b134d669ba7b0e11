"""Tables in long form, workbooks, instruments' exports and bare matrices."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import phytospec as ps

NM = np.arange(400, 900, 10)
VALUES = (0.3 + 0.2 * np.sin(NM / 70) + np.random.default_rng(0).random((6, 50)) / 50).round(5)
META = pd.DataFrame(
    {"leaf": list("abcdef"), "label": ["healthy", "rust"] * 3, "spad": np.arange(6) / 4}
)
WIDE = META.join(pd.DataFrame(VALUES, columns=NM))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_is_right(spectra, columns=META.columns):
    assert_allclose(spectra.values, VALUES)
    assert_allclose(spectra.wavelengths, NM)
    assert spectra.meta[list(columns)].to_dict("list") == META[list(columns)].to_dict("list")


@pytest.mark.parametrize("by_leaf", [True, False])
@pytest.mark.parametrize(
    ("axis", "value", "heading"),
    [
        ("wavelength", "reflectance", "{}"),
        ("Wavelength (nm)", "y", "{}"),
        ("variable", "value", "X{}"),
        ("wl", "R", "{}.0"),
    ],
)
def test_long_form(axis, value, heading, by_leaf):
    long = WIDE.melt(list(META), var_name=axis, value_name=value)
    long[axis] = long[axis].map(heading.format)
    long = long.sort_values("leaf", kind="stable") if by_leaf else long
    long.to_csv("s.csv")
    assert_is_right(ps.read_spectra("s.csv"))
    long.to_csv("s.csv", index=False, sep=";", decimal=",")
    assert_is_right(ps.read_spectra("s.csv"))


def test_long_form_with_repeated_scans_gaps_and_a_choice_of_values():
    long = WIDE.melt(list(META), var_name="nm", value_name="mean").assign(sd=np.arange(300) / 1e4)
    pd.concat([long, long[1:]]).to_csv("s.csv", index=False)
    with pytest.raises(ValueError, match=r"any of mean, sd\. Name one with column"):
        ps.read_spectra("s.csv")
    spectra = ps.read_spectra("s.csv", column="mean")
    assert (spectra.shape, np.isnan(spectra.values).sum()) == ((12, 50), 1)
    assert_is_right(spectra[:6])


def test_long_form_on_other_wavelengths_is_not_one_spectrum():
    rows = [(leaf, nm + leaf / 10, 0.1 + nm / 1e4) for leaf in (1, 2, 3) for nm in NM]
    pd.DataFrame(rows, columns=["leaf", "wavelength", "value"]).to_csv("s.csv", index=False)
    with pytest.raises(ValueError, match="do not share their wavelengths"):
        ps.read_spectra("s.csv")


@pytest.mark.parametrize(
    "style",
    ["Wave_{}", "spc.X{}", "leaf refl {} nm", "S2_{}", "NIR.{}.0", "R({})", "X{}.nm", "λ{}"],
)
def test_any_common_prefix(style):
    table = WIDE.rename(columns={nm: style.format(nm) for nm in NM})
    table.assign(rep_1=1, rep_2=2, rep_3=3, yield_2023=4, yield_2024=5).to_csv("s.csv", index=False)
    assert_is_right(ps.read_spectra("s.csv"))


def test_a_few_bands_in_any_order_or_by_name():
    for headings in ([475, 560, 668, 842, 717], ["Blue", "Green", "Red", "NIR", "Red edge"]):
        META.join(pd.DataFrame(VALUES[:, :5], columns=headings)).to_csv("s.csv", index=False)
        spectra = ps.read_spectra("s.csv")
        assert_array_equal(spectra.wavelengths, [475, 560, 668, 842, 717])
        assert_allclose(spectra.values, VALUES[:, :5])


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_r_leaves_out_the_heading_of_its_row_names(separator):
    WIDE.to_csv("s.txt", sep=separator, index_label=False, quoting=2)
    assert_is_right(ps.read_spectra("s.txt"))


def test_wavenumbers():
    per_cm = np.linspace(10_000, 4000, 50)
    pd.DataFrame(VALUES, columns=per_cm).to_csv("bare.csv", index=False)
    with pytest.warns(UserWarning, match="taken for wavenumbers"):
        assert_allclose(ps.read_spectra("bare.csv").wavelengths, 1e7 / per_cm)
    ps.read_spectra("bare.csv", unit="nm").save("thermal.csv")
    assert_allclose(ps.read_spectra("thermal.csv").wavelengths, per_cm[::-1])
    pd.DataFrame({"Wavenumber": NM, "a": VALUES[0]}).to_csv("named.csv", index=False)
    WIDE.rename(columns={nm: f"{nm} cm-1" for nm in NM}).to_csv("units.csv", index=False)
    WIDE.to_csv("plain.csv", index=False)
    for name, unit in (("named.csv", None), ("units.csv", None), ("plain.csv", "cm-1")):
        spectra = ps.read_spectra(name, unit=unit)
        assert_allclose([spectra.wavelengths, spectra.values[0]], [1e7 / NM[::-1], VALUES[0, ::-1]])


PREAMBLE = "".join(f"Setting {n} (usec): {n} (USB4C0)\n" for n in range(70))
EXPORTS = {
    "leaf.txt": (
        f"Data from leaf.txt Node\n\n{PREAMBLE}XAxis mode: Wavelengths\n"
        ">>>>>Begin Spectral Data<<<<<",
        "{nm}\t{r}",
        ">>>>>End Spectral Data<<<<<",
    ),
    "leaf.jaz": (
        "Jaz Data File\n++++++\nDate: Mon\n>>>>>Begin Processed Spectral Data<<<<<\nW\tD\tR\tS\tP",
        "{nm}\t10\t900\t{nm}\t{r}",
        ">>>>>End Processed Spectral Data<<<<<",
    ),
    "leaf.ttt": (
        "Integration time: 5\nWave ;Dark ;Ref ;Sample ;Transmittance\n"
        "[nm];[counts];[counts];[counts];[%]",
        "{nm};10;900;{nm};{r}",
        "",
    ),
    "scope.csv": ("Wave;Sample;Dark;Reference", "{nm};{r};10;900", ""),
    "leaf.asc": ("  50", "   {nm}   {r}", "\n LEAF.ASC\n 1979 harvest\n Angle: 30"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_instruments_export_is_one_spectrum(tmp_path, name):
    head, row, foot = EXPORTS[name]
    for at, values in enumerate(VALUES):
        lines = (row.format(nm=nm, r=r) for nm, r in zip(NM, values, strict=True))
        (tmp_path / f"{at}{name}").write_text("\n".join([head, *lines, foot]))
    META.assign(file=[f"{at}{name}" for at in range(6)]).to_csv("labels.csv", index=False)
    assert_is_right(ps.read_spectra(tmp_path))
    assert_is_right(ps.read_spectra("labels.csv"))
    assert "spectra:        1" in ps.info(f"0{name}")


def test_a_reference_among_samples_is_a_spectrum():
    names = ["Reference", "Sample 1", "Sample 2", "White oak", "c", "d"]
    pd.DataFrame(VALUES.T, pd.Index(NM, name="nm"), names).to_csv("s.csv")
    assert_is_right(ps.read_spectra("s.csv"), [])


def test_a_bare_matrix_is_read_as_described(cli):
    np.savetxt("nm.txt", NM)
    for matrix in (VALUES, VALUES.T):
        np.savetxt("s.txt", matrix)
        with pytest.raises(ValueError, match="describe it"):
            ps.read_spectra("s.txt")
        assert_is_right(ps.read_spectra("s.txt", wavelengths="nm.txt"), [])
    WIDE[["label", *NM]].to_csv("s.csv", header=False, index=False)
    flags = "--no-header", "--label-column", "first", "--wavelengths", "nm.txt"
    cli("convert", "s.csv", *flags, "--out", "out.csv")
    assert_is_right(ps.read_spectra("out.csv"), ["label"])
    np.savetxt("rising.csv", 0.2 + np.sort(VALUES), delimiter=",")
    with pytest.raises(ValueError, match="first row is like the others"):
        ps.read_spectra("rising.csv")


def test_columns_of_one_name():
    WIDE.join(META["leaf"].str.upper().rename("x")).rename(columns={"x": "leaf"}).to_csv(
        "s.csv", index=False
    )
    with pytest.warns(UserWarning, match="The second is read as 'leaf_54'"):
        assert_is_right(ps.read_spectra("s.csv"))


@pytest.mark.parametrize("turned", [False, True])
def test_spectra_in_a_mat_file(turned):
    lists = {
        "label": META["label"].to_numpy(object),
        "leaf": list("abcdef"),
        "spad": META["spad"].to_numpy(),
    }
    savemat("s.mat", {"data": {"X": VALUES.T if turned else VALUES, "wl": NM / 1000}, **lists})
    assert_is_right(ps.read_spectra("s.mat"))
    assert list(ps.train("s.mat", recipe="pls").classes) == ["healthy", "rust"]
    savemat("two.mat", {"a": VALUES, "b": VALUES[:3]})
    with pytest.raises(ValueError, match="Name it with variable"):
        ps.read_spectra("two.mat")
    assert_is_right(ps.read_spectra("two.mat", variable="a", wavelengths=NM), [])


def test_every_sheet_of_a_workbook():
    with pd.ExcelWriter("s.xlsx") as book:
        pd.DataFrame({"About": ["Leaves of 2026"]}).to_excel(book, sheet_name="notes")
        WIDE[:2].to_excel(book, sheet_name="day 1", index=False)
        WIDE.iloc[:, :20].to_excel(book, sheet_name="visible", index=False)
        WIDE[2:].to_excel(book, sheet_name="day 2", index=False, startrow=2)
    with pytest.warns(UserWarning, match="left out: visible with 17 bands"):
        spectra = ps.read_spectra("s.xlsx")
    assert_is_right(spectra)
    assert spectra.meta["sheet"].tolist() == ["day 1"] * 2 + ["day 2"] * 4
    assert ps.read_spectra("s.xlsx", sheet="Visible").shape == (6, 17)


def test_a_study_on_several_sheets():
    with pd.ExcelWriter("s.xlsx") as book:
        pd.DataFrame({"About": ["A trial"]}).to_excel(book, sheet_name="notes")
        for name, cube in (("one", "a.hdr"), ("two", "b.hdr"), ("copy", "a.hdr")):
            pd.DataFrame({"Cube": [cube], "plant": [1]}).to_excel(
                book, sheet_name=name, index=False
            )
    with pytest.warns(UserWarning, match="copy repeats another's rows"):
        assert ps.read_study("s.xlsx").meta["sheet"].tolist() == ["one", "two"]


def test_excels_cells_mean_what_they_show():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["A title"])
    sheet.append(["treatment", "plant", "severity", *NM.tolist()])
    for at, values in enumerate(VALUES):
        sheet.append([("mock", "rust")[at // 3], (1.1, 1.1, 1.2)[at % 3], at * 0.125, *values])
        for cell in sheet[sheet.max_row][2:]:
            cell.number_format = "0%"
    sheet["B4"].number_format = sheet["B7"].number_format = "0.00"
    for area in ("A1:BA1", "A3:A5", "A6:A8"):
        sheet.merge_cells(area)
    book.save("s.xlsx")
    spectra = ps.read_spectra("s.xlsx")
    assert_is_right(spectra, [])
    assert spectra.meta.to_dict("list") == {
        "treatment": ["mock"] * 3 + ["rust"] * 3,
        "plant": ["1.1", "1.10", "1.2"] * 2,
        "severity": ["0%", "12.5%", "25%", "37.5%", "50%", "62.5%"],
    }
    assert "ranged from 0 to 62.5" in ps.train(spectra, "severity", recipe="pls").methods


def test_identifiers_are_text(tmp_path):
    columns = {
        "Plant No": ["1.1", "1.2", "2.10"],
        "entry": ["1.1", "1.10", "2.1"],
        "well": ["1E2", "1E3", "2E2"],
        "plot": ["1", "2", "3"],
        "height": ["1.5", "1.50", "2"],
    }
    pd.DataFrame(columns | {"450": "1", "550": "2"}).to_csv("s.csv", index=False)
    expected = columns | {"plot": [1, 2, 3], "height": [1.5, 1.5, 2]}
    assert ps.read_spectra("s.csv").meta.to_dict("list") == expected


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("s.csv", b"\xd0\xcf\x11\xe0\xa1\xb1", "XLS. Save it as XLSX"),
        ("s.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "XLS. Save it as XLSX"),
        ("s.csv", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("s.mat", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("s.xlsx", b"<!DOCTYPE html>", "a web page"),
        ("s.txt", b"\x89PNG\r\n", "a PNG image"),
        ("s.tif", b"\x89HDF\r\n", "HDF5 or NetCDF file. Give it a name that ends in .h5"),
        ("s.csv", b"\x01\x02", "it is binary"),
    ],
)
def test_a_file_of_another_kind_is_refused_with_its_cause(tmp_path, name, start, cause):
    (tmp_path / name).write_bytes(start + bytes(range(200)) * 3)
    with pytest.raises(ValueError, match=cause):
        ps.info(name)


def test_one_warning_serves_many_files(tmp_path):
    for at in range(5):
        (tmp_path / f"leaf {at}.csv").write_text(WIDE.to_csv(index=False) + "Exported today\n")
    with pytest.warns(UserWarning, match="holds for 4 more") as caught:
        assert len(ps.read_spectra(tmp_path)) == 30
    assert len(caught) == 1


def test_a_slip_in_one_cell_does_not_part_a_spectrum():
    long = WIDE.melt(list(META), var_name="nm", value_name="refl").astype(object)
    long.loc[6, "leaf"], long.loc[7, "label"], long.loc[8, "spad"] = "a.", "Rust", None
    units = pd.DataFrame([["-", "-", "-", "(nm)", "-"]], columns=long.columns)
    pd.concat([units, long]).to_csv("s.csv", index=False)
    assert_is_right(ps.read_spectra("s.csv"))
