"""Simulated data in which the class is a bump in the spectrum, and all else is noise."""

import numpy as np
import pandas as pd

import phytospec as ps
from phytospec.data.capture import Capture

WAVELENGTHS = np.linspace(450, 950, 24)
BUMP = 15
LEAF = 0.08 + 0.4 / (1 + np.exp((715 - WAVELENGTHS) / 15))


def leaf_spectra(rng, sick, noise=0.004):
    sick = np.asarray(sick, float)[..., None]
    bump = 0.05 * np.exp(-(((np.arange(24) - BUMP) / 1.5) ** 2))
    level = rng.uniform(0.9, 1.1, sick.shape)
    return level * (LEAF - sick * bump) + rng.normal(0, noise, (*sick.shape[:-1], 24))


def columns(rng, plants):
    """`shuffled` is as balanced as `label`, but says nothing about any plant."""
    sick = np.arange(plants) % 2
    shuffled = np.empty(plants, int)
    for part in (0, 1):
        shuffled[part::2] = rng.permutation(np.arange(plants // 2) % 2)
    names = np.array(["healthy", "sick"])
    return pd.DataFrame(
        {"plant": range(plants), "label": names[sick], "shuffled": names[shuffled], "sick": sick}
    )


def table(plants=80, days=3):
    """A long table, with a row for each plant and day."""
    rng = np.random.default_rng(0)
    meta = columns(rng, plants).merge(pd.DataFrame({"day": range(days)}), how="cross")
    return ps.Spectra(leaf_spectra(rng, meta["sick"]), WAVELENGTHS, meta)


def study(plants=80, side=8):
    rng = np.random.default_rng(0)
    return ps.Study(
        Capture(
            ps.Cube(leaf_spectra(rng, np.full((side, side), row["sick"]), 0.01), WAVELENGTHS),
            f"plant{row['plant']}",
            columns=row,
        )
        for row in columns(rng, plants).to_dict("records")
    )
