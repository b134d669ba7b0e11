import pytest

import phytospec as ps
from phytospec.options.cubes import CubeOptions
from tests import planted


def test_a_sheet_as_people_save_it(tmp_path):
    (tmp_path / "study.csv").write_text(
        "Trial 7;;;;\n\nCube;WHITE;Panel reflectance;Pixel mm;Plant\n"
        "day 1\\é.hdr;w.hdr;50%;0,25;007\n;;;;\nb.hdr;;;;008\n",
        "utf-16",
    )
    first, second = ps.read_study(tmp_path / "study.csv").with_defaults(
        CubeOptions(white="other.hdr")
    )
    assert first.cube == tmp_path / "day 1/é.hdr"
    assert first.settings == {
        "white": tmp_path / "w.hdr",
        "panel_reflectance": 0.5,
        "pixel_mm": 0.25,
    }
    assert (first.columns, second.settings) == ({"Plant": "007"}, {"white": "other.hdr"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,plant\na.hdr,1\n", "column 'cube'"),
        ("cube,plant\na.hdr,1\n,2\n", "line 3: the cube is missing"),
        ("cube,exposure\na.hdr,long\n", "line 2: exposure must be a number"),
        ("cube\n", "no cubes"),
    ],
)
def test_bad_sheets_name_the_cause(tmp_path, text, message):
    (tmp_path / "study.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        ps.read_study(tmp_path / "study.csv")


def test_paths_from_another_system_are_found(tmp_path):
    path = tmp_path / "cubes/Blätt 1.hdr"
    path.parent.mkdir()
    path.touch()
    names = [
        r"Cubes\BLÄTT 1.HDR",
        "cubes/Bla\u0308tt 1.hdr",
        r"D:\trial\cubes\Blätt 1.hdr",
        r"\\lab\share\cubes\Blätt 1.hdr",
    ]
    (tmp_path / "study.csv").write_text(
        "\n".join(["cube,plant", *(f"{name},1" for name in names)]), "utf-8"
    )
    assert [capture.cube for capture in ps.read_study(tmp_path / "study.csv")] == [path] * 4


def test_one_date_in_several_spellings_is_one_group():
    table = planted.table(20, 3)
    spellings = [
        ["2024-05-13", "13.05.2024"],
        ["14 May 2024", "2024/05/14"],
        ["May 15, 2024", "15/05/2024"],
    ]
    table.meta["date"] = [
        spellings[day][plant % 4 // 2] for plant, day in table.meta[["plant", "day"]].to_numpy()
    ]
    assert ps.evaluate(table, group="date", recipe="pls").groups == 3
