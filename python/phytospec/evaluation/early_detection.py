"""How early held-out infection is found, where lesions were traced back."""

import numpy as np
import pandas as pd

from phytospec.aliases import Indices, Mask
from phytospec.training.samples import Samples
from phytospec.training.trace_back import CLEAN_COLUMN, LEAD_COLUMN


def detection_by_lead(samples: Samples, rows: Indices, is_alarm: Mask) -> pd.DataFrame:
    """A row for each time before symptoms. `is_alarm` is for those `rows` of the samples."""
    pixels = samples.spectra.meta.iloc[rows][[LEAD_COLUMN, CLEAN_COLUMN]].assign(
        plant=samples.groups.scoring[rows], weight=samples.weights[rows]
    )
    pixels["found"] = 100 * is_alarm * pixels["weight"]
    sums = pixels.groupby([LEAD_COLUMN, "plant"])[["found", "weight"]].sum()
    by_lead = (sums["found"] / sums["weight"]).groupby(LEAD_COLUMN)
    clean = pixels[pixels[CLEAN_COLUMN]].groupby("plant")[["found", "weight"]].sum()
    alarms = clean["found"] / clean["weight"]
    columns = {
        "plants": by_lead.size(),
        "pixels": pixels.groupby(LEAD_COLUMN).size(),
        "detected_percent": by_lead.mean(),
        "detected_se": by_lead.sem(),
        "control_plants": len(alarms),
        "false_alarm_percent": alarms.mean() if len(alarms) else np.nan,
    }
    return pd.DataFrame(columns).reset_index()
