"""The compiled parser, against Python's `csv` module and `float`."""

import csv
import io
import math
import random
from decimal import Decimal, localcontext

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import phytospec as ps
from phytospec._core import Cells


def parsed(texts, mark="."):
    values, is_text = Cells("\n".join(texts).encode(), "\t").numbers(0, [0], mark, ["", "NA"], 2)
    return values[:, 0], is_text[:, 0]


def near_halfway(value, digits):
    """The decimals of that length which lie closest to the middle between two doubles."""
    with localcontext(prec=1200):
        middle = (Decimal(value) + Decimal(math.nextafter(value, math.inf))) / 2
    with localcontext(prec=digits):
        return [str(each) for each in ((+middle).next_minus(), +middle, (+middle).next_plus())]


@pytest.mark.parametrize("mark", ".,")
def test_numbers_are_rounded_correctly(mark):
    rng = random.Random(0)
    texts = ["-0", "+.5", "5.", "1e23", "9007199254740993", "4.9e-324", "2e-324", "1.8e308"]
    texts += ["18446744073709551616", "0." + "0" * 400 + "1e401", "1e" + "9" * 30, "-Infinity"]
    for _ in range(2000):
        value = rng.uniform(-1, 1) * 10 ** rng.choice(
            [rng.randint(-12, 19), rng.randint(-320, 300)]
        )
        texts += [repr(value), f"{value:.18e}", f"{value:.{rng.randint(0, 25)}f}"]
        texts += near_halfway(value, rng.choice([16, 17, 18, 19, 19, 20, 60]))
    values, is_text = parsed([text.replace(".", mark) for text in texts], mark)
    assert not is_text.any()
    assert_array_equal(values.view(np.int64), np.array(list(map(float, texts))).view(np.int64))


def test_just_what_float_reads_is_a_number():
    rng = random.Random(1)
    letters = "0123456789" * 3 + "..eE+-,/: x"
    texts = ["".join(rng.choices(letters, k=rng.randint(1, 20))).strip() for _ in range(5000)]

    def expected(text):
        try:
            return float(text)
        except ValueError:
            return np.nan

    values, is_text = parsed([*texts, "NA", "1"])
    assert_array_equal(values[:-2], list(map(expected, texts)))
    assert_array_equal(
        is_text, [text not in ("", "NA") for text in [*texts, "NA", ""]] & np.isnan(values)
    )


@pytest.mark.parametrize("separator", ",;\t")
def test_any_text_is_cut_as_the_csv_module_cuts_it(separator):
    rng = random.Random(2)
    pieces = [separator] * 4 + [
        '"',
        " ",
        "\n",
        "\r\n",
        "\r",
        "a",
        "é¬",
        "1.5",
        f"12{separator}" * 30,
    ]
    for _ in range(1000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 25)))
        lines = io.StringIO(text, newline=None)
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        cells = Cells(text.encode(), separator)
        assert list(map(cells.row, range(len(cells)))) == rows, text
        assert cells.column(1, 0) == ["".join(row[1:2]) for row in rows]


@pytest.mark.parametrize("seed", range(30))
def test_a_table_comes_back_exactly_however_it_is_saved(tmp_path, seed):
    rng, choose = np.random.default_rng(seed), random.Random(seed).choice
    values = rng.random((choose([2, 9, 210]), choose([12, 90]))).round(choose([4, 9, 30]))
    values[1, 2] = np.nan
    wavelengths = 400.5 + 2 * np.arange(values.shape[1])
    names = ["two\nlines", *(choose(["Müller", 'a "b"', "c, d; e"]) for _ in values[1:])]
    separator, mark = choose([",.", ";,", "\t,", "\t.", "|.", ",,"])
    numbers = [
        [repr(x).replace(".", mark) for x in row]
        for row in [wavelengths.tolist(), *values.tolist()]
    ]
    rows = [[name, *row] for name, row in zip(["leaf", *names], numbers, strict=True)]
    if is_turned := choose([False, True]):
        rows = [
            [f"{row[0]} nm" if at else row[0], *row[1:]]
            for at, row in enumerate(zip(*rows, strict=True))
        ]
    encoding = choose(["utf-8", "utf-8-sig", "utf-16"])
    with (tmp_path / "s.csv").open("w", encoding=encoding, newline="") as file:
        style = {"lineterminator": choose(["\n", "\r\n"]), "quoting": choose([0, csv.QUOTE_ALL])}
        titles, gaps = choose([[], [["Trial 7"], []]]), choose([[], [[""] * len(rows[0])]])
        csv.writer(file, delimiter=separator, **style).writerows(
            [*titles, *rows[:2], *gaps, *rows[2:]]
        )
    spectra = ps.read_spectra(tmp_path / "s.csv")
    assert_array_equal(spectra.values, values)
    assert_array_equal(spectra.wavelengths, wavelengths)
    assert spectra.meta.to_dict("list") == {"leaf": names}
    assert ("Each spectrum is a column." in spectra.notes) == is_turned


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("a\t0,5\t1,234\t7", "Line 202 has 4 cells, under 3 headings"),
        ('"a\t0,5\t1,234', "Line 202 opens a quote"),
        ("a\t0.5\t1,234", "column '450', line 2: '0,5' is not a number"),
        ("a\t0,5\t1,234", "column '550', line 2: the comma in '1,234' could mark"),
    ],
)
def test_every_row_and_column_is_checked(tmp_path, last, message):
    (tmp_path / "s.csv").write_text("id\t450\t550\n" + "a\t0,5\t1,234\n" * 200 + last)
    with pytest.raises(ValueError, match=message):
        ps.read_spectra(tmp_path / "s.csv")
