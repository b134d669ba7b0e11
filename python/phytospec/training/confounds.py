"""Circumstances of imaging that a model could learn in place of the disease."""

import numpy as np

from phytospec.aliases import Array, Indices
from phytospec.data.columns import DAY_COLUMNS
from phytospec.data.spectra import Spectra
from phytospec.datasets.groups import numbered
from phytospec.io.column_names import column_key

_CIRCUMSTANCES = dict.fromkeys(DAY_COLUMNS, "the day of imaging") | {"white": "the white reference"}
_TELLING = 0.95


def _told_classes(values: Indices, y: Array) -> list[str]:
    """The classes that `values` alone tell from the rest, by balanced accuracy."""
    classes, numbers = np.unique(y, return_inverse=True)
    counts = np.zeros((len(classes), values.max() + 1))
    np.add.at(counts, (numbers, values), 1)
    own, rest = (
        each / each.sum(axis=1, keepdims=True) for each in (counts, counts.sum(0) - counts)
    )
    return list(map(str, classes[np.maximum(own, rest).sum(axis=1) / 2 >= _TELLING]))


def confounds(spectra: Spectra, y: Array, target: str, task: str) -> list[str]:
    """A warning for each column of days or white references that the target coincides with."""
    found = []
    units = numbered(spectra, "cube").max() + 1 if spectra.has("cube") else len(y)
    for name in map(str, spectra.meta.columns):
        meaning = _CIRCUMSTANCES.get(column_key(name))
        if meaning is None or column_key(name) == column_key(target):
            continue
        values = numbered(spectra, name)
        # What nearly every cube has its own value of cannot be learnt for new ones.
        if not 2 <= values.max() + 1 <= max(2, units / 2):
            continue
        if task == "classify":
            told = _told_classes(values, y)
            subject = f"The classes ({', '.join(told)}) coincide" if told else ""
        else:
            left = y - (np.bincount(values, y) / np.bincount(values))[values]
            subject = f"{target} coincides" if left.var() <= (1 - _TELLING) * y.var() else ""
        if subject:
            found.append(
                f"{subject} with {meaning} (the column {name}). A model can learn that instead, "
                "and the scores would not show it. Image every class together to rule that out."
            )
    return found
