"""A model made ready, once, to answer for any window of one cube or camera."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats, Mask
from phytospec.data.cube import Cube
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Answer, Plan, QualityChecks, decided
from phytospec.measure.flags import FLAGS
from phytospec.model.saturation import Saturation
from phytospec.model.smoothing import smoothed, smoothing_radius
from phytospec.notices import warn
from phytospec.options.maps import PredictorOptions

if TYPE_CHECKING:
    from phytospec.model.model import Model


class Prediction(NamedTuple):
    """As in a `MapWindow`."""

    labels: Array
    flags: Array
    values: Floats

    def take_lines(self, lines: slice) -> "Prediction":
        return Prediction(self.labels[lines], self.flags[lines], self.values[lines])

    def within(self, mask: Mask) -> "Prediction":
        """For classes."""
        return Prediction(self.labels * mask, self.flags * mask, self.values * mask[..., None])


def _answered(answer: Answer) -> Mask:
    return np.isfinite(answer.values[..., 0]) if answer.labels is None else answer.labels != 0


class Predictor:
    """`conversion` is linear, and takes the cube's bands and scale to the model's.

    A line's answer is right if the window has `halo` more lines on each side, or the cube's edge.
    """

    def __init__(
        self, model: "Model", cube: Cube, conversion: Plan, options: PredictorOptions
    ) -> None:
        self.mapper = model.kind.mapper(model.plans_after(conversion), options.backend)
        self.halo = self.mapper.halo + smoothing_radius(options.smooth)
        self.ignores_mask = self.mapper.reads_outside_mask and not options.smooth
        self._options, self._classify = options, model.classes is not None
        # Any vivid colour fills one of a photograph's channels.
        self._flags_saturation = not cube.is_photograph
        bands, novelty = self.mapper.bands_read, model.novelty
        self.checks = QualityChecks.none(len(bands))
        if novelty is not None and self.mapper.judges_pixels:
            matrix = novelty.matrix(conversion.outputs)
            if conversion.stages:
                matrix = conversion.transform(np.eye(conversion.inputs)) @ matrix
            self.checks = QualityChecks(matrix[bands], novelty.pixel_checks)

    def predict(
        self,
        pixels: Pixels,
        mask: Mask | None,
        first_line: int,
        saturation: Saturation,
    ) -> Prediction:
        found = self.checks.start(pixels.shape[:2])
        answer = self.mapper.run(pixels, mask, first_line, self._classify, found)
        flags = found.flags
        if self._flags_saturation:
            saturated = saturation.find(pixels, self.mapper.bands_read, found)
            if saturated is not None:
                flags[saturated] |= np.uint8(FLAGS["saturated"])
        if flags.any():
            flags *= _answered(answer)
        if smooth := self._options.smooth:
            blurred = smoothed(answer.values, _answered(answer), flags == 0, smooth)
            answer = decided(blurred, self._classify)
        values = answer.values.astype(np.float32, copy=False)
        if answer.labels is not None:
            labels = answer.labels.astype(np.min_scalar_type(values.shape[2]), copy=False)
            return Prediction(labels, flags, values)
        answered = np.isfinite(values)
        return Prediction(
            answered[..., 0].view(np.uint8), flags, np.where(answered, values, np.nan)
        )


class FlagCounts:
    """How much of a map is flagged."""

    def __init__(self) -> None:
        self._answered, self._flagged = 0, 0
        self._by_flag = dict.fromkeys(FLAGS, 0)

    def add(self, prediction: Prediction) -> None:
        self._answered += int(np.count_nonzero(prediction.labels))
        if flagged := int(np.count_nonzero(prediction.flags)):
            self._flagged += flagged
            for name, bit in FLAGS.items():
                self._by_flag[name] += int(np.count_nonzero(prediction.flags & bit))

    def warn_if_most(self, cube: Cube) -> None:
        if 2 * self._flagged > self._answered:
            shares = (f"{n / self._answered:.0%} {name}" for name, n in self._by_flag.items() if n)
            warn(
                f"Most pixels of {cube.name} are flagged: "
                f"{', '.join(shares)}. Do not trust its map."
            )
