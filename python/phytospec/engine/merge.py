"""The planner's algebra: neighbouring stages become one, in float64, wherever that is cheaper."""

from collections.abc import Sequence

import numpy as np

from phytospec.aliases import Floats
from phytospec.engine.stages import Affine, Detrending, Quotient, ScatterCorrection, Stage, Sum


def _compose(first: Affine, second: Affine) -> Affine | None:
    """Return `second` after `first`, unless that takes more operations than the two do."""
    middle = second.columns
    starts = first.starts[middle]
    width = int((starts.max(axis=1) - starts.min(axis=1)).max()) + first.width
    # Writing and reading back an intermediate value costs about two multiply-adds.
    if second.outputs * width > first.weights.size + second.weights.size + 2 * first.outputs:
        return None
    merged_starts = np.minimum(starts.min(axis=1), first.inputs - width)
    weights = np.zeros((second.outputs, width))
    # np.add.at and not BLAS, whose rounding may follow its thread count.
    rows = np.arange(second.outputs)[:, None]
    for tap in range(first.width):
        places = starts + tap - merged_starts[:, None]
        np.add.at(weights, (rows, places), second.weights * first.weights[middle, tap])
    bias = (second.weights * first.bias[middle]).sum(axis=1) + second.bias
    return Affine(first.inputs, merged_starts, weights, bias)


def _centred(matrix: Floats) -> Floats:
    """The second pass removes the rounding of the first, so that flat spectra give exactly 0."""
    once = matrix - matrix.mean(axis=1, keepdims=True)
    return once - once.mean(axis=1, keepdims=True)


def _absorb_correction(correction: ScatterCorrection, model: Affine) -> list[Stage]:
    """MSC is `(x - mean(x)) / k + mean(reference)`, and k is linear in x.

    So a linear model after it needs one more dot product and a division, and no corrected spectrum.
    """
    matrix = model.matrix()
    bias = matrix.sum(axis=1) * correction.reference.mean() + model.bias
    return [
        Affine.dense(np.vstack([_centred(matrix), correction.slope_weights])),
        Quotient(model.outputs + 1, bias),
    ]


def _absorb_trend(detrending: Detrending, model: Affine) -> Affine:
    """Detrending is symmetric, so the model's rows can be detrended instead of each spectrum."""
    matrix = model.matrix()
    for curve in detrending.curves:
        matrix -= (matrix * curve).sum(axis=1, keepdims=True) * curve
    return Affine.dense(_centred(matrix), model.bias)


def _merge_pair(first: Stage, second: Stage) -> list[Stage] | None:
    if not isinstance(second, Affine):
        return None
    if isinstance(first, Affine):
        merged = _compose(first, second)
        return None if merged is None else [merged]
    is_nearly_dense = second.outputs * (second.inputs - second.width) <= 3 * second.inputs
    if isinstance(first, ScatterCorrection) and is_nearly_dense:
        return _absorb_correction(first, second)
    if isinstance(first, Detrending) and is_nearly_dense:
        return [_absorb_trend(first, second)]
    return None


def _merged_within(stage: Stage) -> Stage:
    return Sum(stage.inputs, list(map(merge, stage.branches))) if isinstance(stage, Sum) else stage


def merge(stages: Sequence[Stage]) -> list[Stage]:
    """Return stages that compute the same function in fewer operations.

    Works backwards, since a model's few outputs keep every product small.
    """
    merged: list[Stage] = []
    for stage in map(_merged_within, reversed(stages)):
        pair = _merge_pair(stage, merged[0]) if merged else None
        merged = [stage, *merged] if pair is None else pair + merged[1:]
    return merged
