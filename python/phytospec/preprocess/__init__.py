"""Preprocessing steps, as scikit-learn transformers."""

from phytospec.preprocess.corrections import Absorbance, Detrend, Splice
from phytospec.preprocess.denoising import EMDDenoise, WaveletDenoise
from phytospec.preprocess.fields import GramianAngularField
from phytospec.preprocess.filters import MovingAverage, SavitzkyGolay
from phytospec.preprocess.pixel_function import PixelFunction
from phytospec.preprocess.scatter import MSC, SNV
from phytospec.preprocess.wavelengths import Crop, Resample, SpectralIndices

__all__ = [
    "MSC",
    "SNV",
    "Absorbance",
    "Crop",
    "Detrend",
    "EMDDenoise",
    "GramianAngularField",
    "MovingAverage",
    "PixelFunction",
    "Resample",
    "SavitzkyGolay",
    "SpectralIndices",
    "Splice",
    "WaveletDenoise",
]
