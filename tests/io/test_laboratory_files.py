"""JCAMP-DX, SPC and OPUS files, written here from their layouts."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose

import phytospec as ps

PER_CM, VALUES = np.linspace(9000, 4000, 6), np.array([10, 11, 13, 13, 13, 8]) / 100
JCAMP = (
    "##TITLE=leaf\n##JCAMP-DX=4.24 $$ remark\n##XUNITS=1/CM\n##YUNITS=ABSORBANCE\n##YFACTOR=0.01\n"
    "##FIRSTX=9000\n##LASTX=4000\n##NPOINTS=6\n##XYDATA=(X++(Y..Y))\n{}\n##END=\n"
)


def spc(rows):
    header = struct.pack(
        "<BBBbIddIBB", 4 * (len(rows) > 1), 0x4B, 0, -128, 6, 9000, 4000, len(rows), 1, 2
    )
    each = (struct.pack("<Bb30x", 0, -128) + row.astype("<f4").tobytes() for row in rows)
    return header.ljust(512, b"\0") + b"".join(each)


def opus():
    def parameter(name, kind, value):
        return struct.pack("<4shh", name, kind, len(value) // 2) + value

    numbers = {
        b"FXV": 9000,
        b"LXV": 4000,
        b"CSF": 1,
        b"MXY": np.float32(0.13),
        b"MNY": np.float32(0.08),
    }
    status = b"".join(
        parameter(name, 1, struct.pack("<d", value)) for name, value in numbers.items()
    )
    status += parameter(b"NPT", 0, struct.pack("<i", 6)) + parameter(
        b"DPF", 0, struct.pack("<i", 1)
    )
    status += parameter(b"DXU", 3, b"WN\0\0") + parameter(b"END", 0, b"")
    data = VALUES.astype("<f4").tobytes()
    blocks = (0x3400, 120, 24), (0x100F, len(data), 144), (0x101F, len(status), 144 + len(data))
    directory = b"".join(struct.pack("<3i", kind, size // 4, start) for kind, size, start in blocks)
    header = b"\n\n\xfe\xfe" + struct.pack("<d3i", 920622, 24, 10, 3)
    return header + directory.ljust(120, b"\0") + data + status


FILES = {
    "plain.jdx": JCAMP.format("9000 10 11 13\n6000 13 13 8").encode(),
    "squeezed.DX": JCAMP.format("9000A0JK%T\n5000A3n\n4000H").encode(),
    "one.spc": spc([VALUES]),
    "leaf.0": opus(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_spectrum_by_wavenumbers(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    for source in (tmp_path, tmp_path / name):
        spectra = ps.read_spectra(source)
        assert_allclose(spectra.values, [VALUES], 1e-6)
        assert_allclose(spectra.wavelengths, 1e7 / PER_CM)
    assert "absorbance" in ps.info(tmp_path / name)


def test_several_spectra_in_one_file(tmp_path):
    (tmp_path / "a.spc").write_bytes(spc([VALUES, 2 * VALUES]))
    blocks = "".join(JCAMP.format(f"9000 {10 * n} {11 * n} 1 1 1 1") for n in (1, 2))
    (tmp_path / "a.jdx").write_text(f"##TITLE=both\n##DATA TYPE=LINK\n{blocks}##END=\n")
    for name in ("a.spc", "a.jdx"):
        assert_allclose(
            ps.read_spectra(tmp_path / name).values[:, :2], [[0.1, 0.11], [0.2, 0.22]], 1e-6
        )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jdx", JCAMP.format("9000 10 11").encode(), "2 values for 6 bands"),
        ("a.jdx", JCAMP.format("9000A0JK%T\n5000A4n\n4000I").encode(), "damaged"),
        ("a.jdx", FILES["plain.jdx"].replace(b"=6", b"=9999999999"), "claims 9999999999 bands"),
        ("a.jdx", FILES["plain.jdx"].replace(b"1/CM", b"SECONDS"), "neither wavelengths nor"),
        ("a.spc", FILES["one.spc"][:-4], "not a readable SPC file"),
        ("a.spc", b"\0M" + bytes(600), "not Galactic's format of 1996"),
        ("a.0", FILES["leaf.0"][:100], "not a readable OPUS file"),
    ],
    ids=range(7),
)
def test_damaged_files_name_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        ps.read_spectra(tmp_path / name)
