"""Trials made from severities alone, without cubes."""

import numpy as np
import pandas as pd

from phytospec.options.maps import TrialOptions
from phytospec.trial.design import Design
from phytospec.trial.results import Trial


def trial_of(meta, severities, **options):
    """A row of `meta` is a cube with one leaf."""
    counts = {"diseased_px": np.asarray(severities) * 1e4, "counted_px": 1e6}
    leaves = pd.DataFrame({"severity_percent": np.asarray(severities), **counts, "lesions": 1})
    leaves = leaves.assign(doubtful_px=0, doubtful_diseased_px=0)
    design = Design.of(meta.reset_index(drop=True).assign(cube="c"), TrialOptions(**options))
    return Trial(design, leaves, np.arange(len(meta)))


def null_trial(design, seed):
    """Plates and plants differ, and genotypes do not. A tenth of the leaves are lost."""
    rng, rows = np.random.default_rng(seed), np.arange(72)
    plant = rows // 3 if design == "three leaves a plant" else rows
    plate = rows // 6 if design == "a tray each" else rows // 24
    genotype = np.array(["check", "A", "B", "C"])[(plate if design == "a tray each" else plant) % 4]
    values = 40 + rng.normal(0, 6, 72)[plate] + rng.normal(0, 4, 72)[plant] + rng.normal(0, 2, 72)
    meta = pd.DataFrame({"genotype": genotype, "plate": plate, "plant": plant})
    kept = rng.random(72) > 0.1
    return trial_of(meta[kept], values[kept])
