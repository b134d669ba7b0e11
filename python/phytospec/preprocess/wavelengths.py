"""Steps that find their bands by wavelength.

They take the wavelengths from their `wavelengths` argument, from `Spectra`, or from a DataFrame's
column names. `train` and `evaluate` supply them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array
from phytospec.engine.stages import Affine, Stage
from phytospec.estimators.base import NamingTransformer
from phytospec.kernels.arrays import known_wavelengths
from phytospec.kernels.indices import index_names, index_stages
from phytospec.kernels.resampling import bands_within, resample_stages


class Resample(NamingTransformer):
    """Moves spectra to the `target` wavelengths, or to an even grid every `step` nm.

    With neither, the grid is even and has as many bands as the input; bands of unknown wavelength
    then stay as they are. See `kernels.resample` for `fwhm` and `source_fwhm`.
    """

    def __init__(
        self,
        target: ArrayLike | None = None,
        *,
        step: float | None = None,
        wavelengths: ArrayLike | None = None,
        fwhm: ArrayLike | None = None,
        source_fwhm: ArrayLike | None = None,
    ) -> None:
        self.target = target
        self.step = step
        self.wavelengths = wavelengths
        self.fwhm = fwhm
        self.source_fwhm = source_fwhm

    def _stages(self, spectra: Array) -> list[Stage]:
        bands = spectra.shape[1]
        if self.wavelengths_in_ is None and self.target is self.step is self.fwhm is None:
            return []
        known = known_wavelengths(self.wavelengths_in_, bands)
        target = (
            np.linspace(known.min(), known.max(), bands) if self.target is None else self.target
        )
        if self.step is not None:
            if self.target is not None or not self.step > 0:
                raise ValueError("Give either a target or a step above 0.")
            first, last = np.ceil(known.min() / self.step), np.floor(known.max() / self.step)
            target = np.arange(first, last + 1) * self.step
        self.wavelengths_ = np.atleast_1d(np.array(target, np.float64))
        return resample_stages(bands, known, target, self.fwhm, self.source_fwhm)


class Crop(NamingTransformer):
    """Keeps the bands from `low` to `high` nm, both included."""

    def __init__(
        self,
        low: float | None = None,
        high: float | None = None,
        *,
        wavelengths: ArrayLike | None = None,
    ) -> None:
        self.low = low
        self.high = high
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        if self.wavelengths_in_ is None and self.low is self.high is None:
            return []
        known = known_wavelengths(self.wavelengths_in_, spectra.shape[1])
        kept = bands_within(known, self.low, self.high)
        self.wavelengths_ = known[kept]
        return [Affine.pick(len(known), kept)]


class SpectralIndices(NamingTransformer):
    """Vegetation and disease indices of reflectance, by the names in `kernels.INDICES`."""

    def __init__(self, names: str | Sequence[str], *, wavelengths: ArrayLike | None = None) -> None:
        self.names = names
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        return index_stages(spectra.shape[1], index_names(self.names), self.wavelengths_in_)

    def _output_names(self) -> list[str]:
        return list(index_names(self.names))
