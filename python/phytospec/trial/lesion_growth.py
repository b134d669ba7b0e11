"""How fast the lesions grow that were followed."""

import numpy as np
import pandas as pd

from phytospec.aliases import Floats


def _slopes(sightings: pd.DataFrame, values: "pd.Series[float]") -> "pd.Series[float]":
    by_track = sightings["track"]
    times = sightings["time"] - sightings["time"].groupby(by_track).transform("mean")
    return (times * values).groupby(by_track).sum() / (times**2).groupby(by_track).sum()


def growth(lesions: pd.DataFrame, times: Floats, merges: pd.DataFrame) -> pd.DataFrame:
    """A row for each track of `lesions`, with its `first` and `last` rows there.

    `merges` has each one's `track`, `heir` and `time`. A merged area is no one lesion's growth, so
    rates are from the visits before any merge.
    """
    unit = "mm" if "area_mm2" in lesions and lesions["area_mm2"].notna().all() else "px"
    size = "area_mm2" if unit == "mm" else "area_px"
    sightings = lesions[["track", size]].assign(time=times, row=np.arange(len(lesions)))
    grouped = sightings[sightings["track"] > 0].groupby(["track", "time"], as_index=False)
    sightings = grouped.agg({size: "sum", "row": "first"})
    either = pd.concat([merges.set_index(side)["time"] for side in ("track", "heir")])
    alone = sightings[~(sightings["time"] >= sightings["track"].map(either.groupby(level=0).min()))]
    by_track = sightings.groupby("track")
    columns = {
        "first": by_track["row"].first(),
        "last": by_track["row"].last(),
        "times": by_track.size(),
        f"first_{size}": by_track[size].first(),
        f"last_{size}": by_track[size].last(),
        f"area_rate_{size.removeprefix('area_')}": _slopes(alone, alone[size]),
        f"radius_rate_{unit}": _slopes(alone, (alone[size] / np.pi) ** 0.5),
    }
    table = pd.DataFrame(columns)
    table["merged_into"] = merges.groupby("track")["heir"].first().astype("Int64")
    return table.reset_index(names="track")
