"""From a plan's outputs to class names and tables."""

from typing import TYPE_CHECKING

import numpy as np

from phytospec.aliases import Array, Floats, Indices

if TYPE_CHECKING:
    import pandas as pd


def decide(answer: Floats, classes: Array | None) -> Array:
    """Each row's number, or its likeliest class. A row of NaN gives NaN or None."""
    if classes is None:
        return answer[:, 0]
    names: Array = classes[answer.argmax(axis=1)]
    missing = np.isnan(answer[:, 0])
    if missing.any():
        names = names.astype(object)
        names[missing] = None
    return names


def pooled(answer: Floats, units: Indices) -> tuple[Indices, Floats]:
    """Each unit's first row, and the mean of its rows that have an answer."""
    known = np.isfinite(answer).all(axis=1)
    sums = np.zeros((units.max() + 1, answer.shape[1]))
    np.add.at(sums, units[known], answer[known])
    with np.errstate(invalid="ignore"):
        return np.unique(units, return_index=True)[1], sums / np.bincount(units, known)[:, None]


def beside(own: "pd.DataFrame", ours: "pd.DataFrame") -> "pd.DataFrame":
    """The user's columns, then ours. Theirs get the prefix `data_` where the names clash."""
    for name in own.columns.intersection(ours.columns):
        renamed = f"data_{name}"
        while renamed in own:
            renamed = f"data_{renamed}"
        own = own.rename(columns={name: renamed})
    return own.join(ours)


def answer_table(
    meta: "pd.DataFrame", answer: Floats, classes: Array | None, **first: Array
) -> "pd.DataFrame":
    """`meta`, the columns `first`, `prediction`, and `probability_CLASS` for each class."""
    import pandas as pd

    columns = {**first, "prediction": decide(answer, classes)}
    for index, name in enumerate([] if classes is None else classes):
        columns[f"probability_{name}"] = answer[:, index]
    return beside(meta, pd.DataFrame(columns))
