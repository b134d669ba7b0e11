"""Filters along the bands."""

from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import StagedTransformer
from phytospec.kernels.filters import check_savgol, moving_average_stages, savgol_stage
from phytospec.notices import warn


class SavitzkyGolay(OneToOneFeatureMixin, StagedTransformer):
    """Smoothing or derivatives by local polynomials (Savitzky and Golay, 1964).

    Equal to `scipy.signal.savgol_filter` with `mode="interp"`. `window` is odd. With
    `wavelengths`, the polynomials are fitted in wavelength, and derivatives are per nm. A
    derivative takes them from `Spectra` by itself.
    """

    _reads_column_names = False

    def __init__(
        self,
        window: int = 11,
        order: int = 2,
        derivative: int = 0,
        *,
        wavelengths: ArrayLike | None = None,
    ) -> None:
        self.window = window
        self.order = order
        self.derivative = derivative
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        check_savgol(self.window, self.order, self.derivative)
        bands = spectra.shape[1]
        # Band selection may leave fewer bands than a window, and a search should survive that.
        if self.window > bands:
            warn(f"The window shrinks from {self.window} to the {bands} bands.")
        wavelengths = self.wavelengths_in_ if self.derivative else self.wavelengths
        return [
            savgol_stage(bands, min(self.window, bands), self.order, self.derivative, wavelengths)
        ]


class MovingAverage(OneToOneFeatureMixin, StagedTransformer):
    """The mean of `window` bands around each. Near the ends, the mean of those that exist."""

    def __init__(self, window: int = 5) -> None:
        self.window = window

    def _stages(self, spectra: Array) -> list[Stage]:
        return moving_average_stages(spectra.shape[1], self.window)
