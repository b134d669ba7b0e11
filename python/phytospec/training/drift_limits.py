"""Finding how much drift a model of single pixels bears, so that more is flagged."""

from itertools import pairwise

import numpy as np

from phytospec.aliases import Floats
from phytospec.auto.drift import can_drift, drifts
from phytospec.auto.pretreatments import FEWEST_TO_FILTER
from phytospec.model.model import Model
from phytospec.model.novelty import NoveltyDetector

_MOST_ROWS, _FEWEST_ROWS = 600, 200
# In the units of drift. Beyond these, shapes are unfamiliar anyway.
_SIZES = 1.2, 1.5, 2, 2.8, 4, 5.6
_MOST_FALSE = 0.02  # The share of healthy pixels that drift may turn diseased.


def with_drift_limits(
    model: Model, novelty: NoveltyDetector, x: Floats, y: Floats
) -> NoveltyDetector:
    """`x` are pixels like the training data's, and `y` their classes."""
    assert model.classes is not None
    healthy = x[np.isin(y, model.classes[list(model.severity.healthy)])]
    healthy, x = healthy[:: 1 + len(healthy) // _MOST_ROWS], x[:: 1 + len(x) // (8 * _MOST_ROWS)]
    if len(healthy) < _FEWEST_ROWS or x.shape[1] < FEWEST_TO_FILTER or not can_drift(healthy):
        return novelty
    diseased = model.severity.diseased(len(model.classes))

    def false_share(rows: Floats) -> float:
        return float(np.isin(model.plan.transform(rows).argmax(axis=1), diseased).mean())

    most = false_share(healthy) + _MOST_FALSE
    for change in (sign * each for each in drifts(np.nan_to_num(healthy)) for sign in (1, -1)):
        for borne, size in pairwise(_SIZES):
            if false_share(healthy + size * change) > most:
                novelty = novelty.flagging(healthy, healthy + borne * change, x)
                break
    return novelty
