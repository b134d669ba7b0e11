"""One pass over a cube, for its answers and their flags."""

import warnings

import numpy as np

from phytospec.aliases import Array, Floats, Mask
from phytospec.data.cube import Cube
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Answer, Plan, QualityFlags
from phytospec.measure.flags import FLAGS, mark_saturated
from phytospec.model.novelty import NoveltyDetector
from phytospec.model.smoothing import smoothed


def new_watch(cube: Cube, familiarity: NoveltyDetector | None, conversion: Plan) -> QualityFlags:
    """`conversion` is linear, and takes the cube's bands to those that `familiarity` knows."""
    matrix: Floats = np.zeros((cube.shape[2], 1))
    checks = []
    if familiarity is not None:
        matrix, checks = familiarity.matrix(conversion.outputs), familiarity.pixel_checks
        if conversion.stages:
            matrix = conversion.transform(np.eye(conversion.inputs)) @ matrix
    shape = cube.shape[:2]
    return QualityFlags(matrix, checks, np.zeros(shape, np.uint8), np.zeros(shape, np.uint16), [0])


def decided(values: Floats, classify: bool) -> Answer:
    """Labels for an image of probabilities, which has NaN where there are none."""
    return Plan(values.shape[2], []).run(Pixels.of(values), classify=classify)


def answered_in(answer: Answer) -> Mask:
    return np.isfinite(answer.values[..., 0]) if answer.labels is None else answer.labels != 0


def flags_of(watch: QualityFlags, answer: Answer, cube: Cube, mask: Mask | None) -> Array:
    flags = watch.flags
    if not cube.is_photograph:  # Any vivid colour fills one of a photograph's channels.
        mark_saturated(flags, watch.peaks, max(watch.tops))
    if not flags.max():
        return flags
    answered = answered_in(answer)
    flags *= answered
    if mask is not None and 2 * np.count_nonzero(flags) > np.count_nonzero(answered):
        shares = (np.count_nonzero(flags & bit) / answered.sum() for bit in FLAGS.values())
        counts = [f"{share:.0%} {name}" for name, share in zip(FLAGS, shares, strict=True) if share]
        warnings.warn(
            f"Most pixels of {cube.name} are flagged, and left out of severity: "
            f"{', '.join(counts)}. Do not trust its map.",
            stacklevel=3,
        )
    return flags


def smooth_answer(answer: Answer, flags: Array, smooth: float) -> Answer:
    values = smoothed(answer.values, answered_in(answer), flags == 0, smooth)
    return decided(values, answer.labels is not None)
