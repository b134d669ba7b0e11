"""Reading simulated files of spectra."""

import numpy as np
import pandas as pd
import pytest

import phytospec as ps
from bench.measure import Command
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


@pytest.mark.parametrize("rows", [5000, 50_000])
def test_tables(race, tmp_path, rows):
    values = np.random.default_rng(0).random((rows, 200)).round(5)
    ps.Spectra(values, np.arange(400, 1000, 3), {"plant": range(rows)}).save(
        path := tmp_path / "s.csv"
    )
    race(
        f"Read CSV: {rows} x 200",
        {"phytospec": lambda: ps.read_spectra(path), "pandas": lambda: pd.read_csv(path)},
    )
