"""Filters along the bands."""

from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import StagedTransformer
from phytospec.kernels.filters import check_savgol, moving_average_stages, savgol_stage
from phytospec.notices import warn


class SavitzkyGolay(OneToOneFeatureMixin, StagedTransformer):
    """Smooth spectra, or take their derivative, by fitting a polynomial around each band.

    The ends are handled as in ``scipy.signal.savgol_filter`` with ``mode="interp"``.

    Parameters
    ----------
    window : int, default=11
        The number of bands in each fit. It is odd. If the spectra are shorter, it shrinks to fit
        them, with a warning.
    order : int, default=2
        The degree of the polynomial. It is less than ``window``.
    derivative : int, default=0
        0 smooths, 1 gives the slope, and 2 the curvature. It is at most ``order``.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. With them, derivatives are per nm, and not per band.
        A derivative takes them from ``Spectra`` by default.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    References
    ----------
    Savitzky and Golay (1964).

    Examples
    --------
    >>> from phytospec.preprocess import SavitzkyGolay
    >>> SavitzkyGolay(3, 1, derivative=1).fit_transform([[0.1, 0.2, 0.3, 0.4]]).round(2)
    array([[0.1, 0.1, 0.1, 0.1]])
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
    """Smooth spectra, by replacing each band with the mean of the bands around it.

    Near the ends, each value is the mean of the bands that exist.

    Parameters
    ----------
    window : int, default=5
        The number of bands in each mean. An even window reaches one band further back than
        forward.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    Examples
    --------
    >>> from phytospec.preprocess import MovingAverage
    >>> MovingAverage(3).fit_transform([[1.0, 2.0, 6.0, 4.0]]).round(2)
    array([[1.5, 3. , 4. , 5. ]])
    """

    def __init__(self, window: int = 5) -> None:
        self.window = window

    def _stages(self, spectra: Array) -> list[Stage]:
        return moving_average_stages(spectra.shape[1], self.window)
