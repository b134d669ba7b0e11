"""The user's own columns: their usual names, likeliest first, and their place beside ours."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

DAY_COLUMNS = (
    *("day", "days", "dpi", "dai", "days_after_inoculation", "days_post_inoculation"),
    *("imaging_day", "date", "imaging_date", "capture_date", "session"),
)
TIME_COLUMNS = (
    *DAY_COLUMNS,
    "hpi",
    "hai",
    "hour",
    "hours",
    "week",
    "timepoint",
    "time_point",
    "frame",
)
CONTROL_NAMES = "control", "mock", "healthy", "uninoculated", "non-inoculated"
BLOCK_COLUMNS = "experiment", "trial", "site", "block", "replicate", "rep"
TREATMENT_COLUMNS = "treatment", "genotype", "cultivar", "variety", "accession", "isolate"
# Plants are often numbered anew in each of these.
SITE_COLUMNS = "experiment", "trial", "site", "block", "plot"


def beside(own: "pd.DataFrame", ours: "pd.DataFrame") -> "pd.DataFrame":
    """The user's columns, then ours. Theirs get the prefix `data_` where the names clash."""
    for name in own.columns.intersection(ours.columns):
        renamed = f"data_{name}"
        while renamed in own:
            renamed = f"data_{renamed}"
        own = own.rename(columns={name: renamed})
    return own.join(ours)


def with_places(ours: "pd.DataFrame", own: "pd.DataFrame") -> "pd.DataFrame":
    """`cube` and `position` if `own` has them, then our columns, then the rest of `own`."""
    table = beside(own, ours)
    first = [*(name for name in ("cube", "position") if name in own), *ours.columns]
    return table[[*first, *table.columns.drop(first)]]
