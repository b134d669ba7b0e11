"""Reading simulated files of spectra."""

import csv

import numpy as np
import pandas as pd
import pytest

import phytospec as ps
from bench.measure import Command
from bench.scenes import size
from tests.reference import asd_bytes


def test_spectrometer_files(race, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for number in range(5000):
        (folder / f"leaf{number:05}.asd").write_bytes(asd_bytes(np.full(2151, number / 5000)))
    race(
        "Read ASD: 5000 files",
        {
            "phytospec": lambda: ps.read_spectra(folder),
            "phytospec command": Command(tmp_path, "info", "scans"),
        },
    )


@pytest.mark.parametrize("shape", [(420, 260), (40, 60), (60, 2151), (50_000, 200)], ids=size)
@pytest.mark.parametrize("digits", [5, 17])
def test_tables(race, tmp_path, shape, digits):
    _table(shape, digits).to_csv(path := tmp_path / "s.csv", index=False)
    race(
        f"Read CSV: {size(shape)}, {digits} digits",
        {"phytospec": lambda: ps.read_spectra(path), "pandas": lambda: pd.read_csv(path)},
    )


FORMS = {
    "decimal commas": ({"sep": ";", "decimal": ","}, {"lineterminator": "\r\n"}),
    "UTF-16": ({"sep": "\t", "encoding": "utf-16"}, {}),
    "quoted": ({}, {"quoting": csv.QUOTE_ALL}),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_forms(race, tmp_path, form):
    """pandas is told the form, and phytospec finds it."""
    told, style = FORMS[form]
    _table((420, 260), 5).to_csv(path := tmp_path / "s.csv", index=False, **told, **style)
    race(
        f"Read CSV: 420 x 260, {form}",
        {"phytospec": lambda: ps.read_spectra(path), "pandas": lambda: pd.read_csv(path, **told)},
    )


def _table(shape, digits):
    values = np.random.default_rng(0).random(shape).round(digits)
    meta = pd.DataFrame({"plant": np.arange(shape[0]) // 4, "label": "healthy"})
    return meta.join(pd.DataFrame(values, columns=np.linspace(400, 1000, shape[1]).round(2)))
