import struct

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import phytospec as ps
from phytospec.preprocess import Splice
from tests.reference import asd_bytes

NM = np.arange(350.0, 2501)
LEAF = 0.1 + NM / 1e4


@pytest.fixture
def folder(tmp_path):
    for number in range(1, 13):
        path = tmp_path / f"scans/day{1 + number % 2}/Blätt{number}.asd"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(asd_bytes(LEAF + number / 100))
    return tmp_path / "scans"


def sheet(path, heading, name, numbers=range(12, 0, -1)):
    rows = "".join(
        f"\n{'sick' if n > 6 else 'healthy'};{name.format(n=n, day=1 + n % 2)};{n}" for n in numbers
    )
    path.write_text(f"Field trial\n\nlabel;{heading};number{rows}", "utf-8")
    return path


def assert_joined(spectra):
    assert len(spectra) == 12
    assert_allclose(spectra.values - spectra.meta[["number"]].to_numpy() / 100, [LEAF] * 12)


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("file", "day{day}/Blätt{n}.asd"),
        ("File Name", "BLÄTT{n}"),
        ("leaf", "Bla\u0308tt{n}.ASD"),
        ("path", r"D:\lab\scans\day{day}\Blätt{n}.asd"),
    ],
)
def test_a_folder_is_joined_to_its_sheet(folder, heading, name):
    outside = sheet(folder.parent / "labels.csv", heading, name)
    assert_joined(ps.read_spectra(folder, outside))
    assert_joined(ps.read_spectra([folder, outside]))
    inside = outside.rename(folder / "labels.csv")
    assert_joined(ps.read_spectra(folder))
    assert_joined(ps.read_spectra(inside))


def test_commands_take_them(folder, cli):
    labels, out = sheet(folder.parent / "labels.csv", "file", "Blätt{n}"), folder.parent
    cli("train", folder, "--labels", labels, "--recipe", "pls", "--out", out / "m")
    cli("predict", out / "m", folder / "day1/Blätt2.asd", "--out", out / "p.csv")
    assert pd.read_csv(out / "p.csv")["file"].tolist() == ["Blätt2.asd"]
    cli("convert", folder, "--labels", labels, "--out", out / "s.csv")
    assert_joined(ps.read_spectra(out / "s.csv"))


def test_what_does_not_match_is_named(folder):
    labels = folder.parent / "labels.csv"
    with pytest.warns(UserWarning, match="Blätt") as caught:
        spectra = ps.read_spectra(folder, sheet(labels, "file", "Blätt{n}", range(2, 14)))
    assert (len(caught), spectra.meta["label"].isna().sum()) == (2, 1)
    with pytest.raises(ValueError, match="No column"):
        ps.read_spectra(folder, sheet(labels, "file", "other{n}"))
    with pytest.raises(ValueError, match="differ about 'Blätt1'"):
        ps.read_spectra(folder, sheet(labels, "file", "Blätt1"))
    (folder / "day2/Blätt2.asd").write_bytes(asd_bytes(LEAF))
    with pytest.raises(ValueError, match="Give its folder too"):
        ps.read_spectra(folder, sheet(labels, "file", "Blätt{n}"))
    (folder / "raw.001").write_bytes(asd_bytes(LEAF, has_reference=False))
    with pytest.raises(ValueError, match=r"holds reflectance, but .* holds counts"):
        ps.read_spectra(folder)


def test_splice_steps_are_closed_on_request(tmp_path):
    stepped = LEAF + 0.02 * (NM <= 1000) - 0.01 * (NM > 1800)
    (tmp_path / "a.asd").write_bytes(asd_bytes(stepped))
    spectra = ps.read_spectra(tmp_path / "a.asd")
    assert_allclose(spectra.values[0], stepped)
    assert_allclose(ps.read_spectra(tmp_path / "a.asd", splice=True).values[0], LEAF)
    assert_allclose(Splice([1000, 1800]).fit_transform(spectra)[0], LEAF)


def test_an_overlap_is_cut_and_not_sorted(tmp_path):
    rows = [(nm, 10) for nm in range(900, 1011, 2)] + [(nm, 20) for nm in range(971, 1100, 4)]
    (tmp_path / "a.SIG").write_text("data= \n" + "".join(f"{nm} 1 1 {v}\n" for nm, v in rows))
    spectra = ps.read_spectra(tmp_path / "a.SIG")
    assert_allclose(spectra.values[0], np.where(spectra.wavelengths < 990.5, 0.1, 0.2))


GOOD = asd_bytes(LEAF)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.asd", b"", "is empty"),
        ("a.asd", b"leaf", "does not start with ASD"),
        ("a.asd", GOOD[:300], "truncated"),
        ("a.asd", GOOD[:-8], "truncated"),
        ("a.asd", GOOD[:195] + struct.pack("<f", np.nan) + GOOD[199:], "in steps of nan"),
        ("a.sig", b"name= a\n", "no line 'data='"),
        ("a.sig", b"data=\n400 1 1 5\n401 1 1", "does not have 4 values"),
        ("a.sed", b"Channels: 3\nData:\nWvl\tReflect. %\n400\t1\n401\t2", "2 rows for 3 channels"),
        ("a.sed", b"Data:\nWvl\tOther\n400\t1\n401\t2", "lack the wavelength, or the reflectance"),
    ],
    ids=range(9),
)
def test_damaged_files_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name} .*{message}"):
        ps.read_spectra(tmp_path / name)
