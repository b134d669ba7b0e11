"""Steps that change a spectrum's baseline or unit."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import StagedTransformer
from phytospec.kernels.corrections import absorbance_stages, detrend_stages, splice_stages


class Detrend(OneToOneFeatureMixin, StagedTransformer):
    """Subtracts each spectrum's least-squares polynomial in wavelength, or else in band number."""

    _reads_column_names = False

    def __init__(self, order: int = 2, *, wavelengths: ArrayLike | None = None) -> None:
        self.order = order
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        return detrend_stages(spectra.shape[1], self.order, self.wavelengths_in_)


class Splice(OneToOneFeatureMixin, StagedTransformer):
    """Closes the steps between a spectrometer's detectors. `joins` are their last wavelengths."""

    def __init__(self, joins: ArrayLike = (), *, wavelengths: ArrayLike | None = None) -> None:
        self.joins = joins
        self.wavelengths = wavelengths

    def _stages(self, spectra: Array) -> list[Stage]:
        joins = tuple(np.ravel(self.joins).tolist())
        return splice_stages(spectra.shape[1], joins, self.wavelengths_in_)


class Absorbance(OneToOneFeatureMixin, StagedTransformer):
    """`log10(1 / reflectance)`. Reflectance below `floor` counts as `floor`."""

    def __init__(self, *, floor: float = 1e-5) -> None:
        self.floor = floor

    def _stages(self, spectra: Array) -> list[Stage]:
        return absorbance_stages(spectra.shape[1], self.floor)
