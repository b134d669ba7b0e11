"""The fast backend: plain functions on arrays with bands last. They need only NumPy.

Functions that transform spectra take any leading shape and any strides, and never change their
input. float32 and float64 stay as they are. Integers of up to 16 bits become float32, and wider
ones float64. A NaN spoils at most the spectrum that holds it.
"""

from phytospec.kernels.angular_fields import gaf
from phytospec.kernels.calibration import calibrate
from phytospec.kernels.corrections import absorbance, detrend, splice
from phytospec.kernels.denoising import (
    WaveletScore,
    emd_denoise,
    imf_similarity,
    search_wavelets,
    wavelet_denoise,
)
from phytospec.kernels.emd import emd
from phytospec.kernels.filters import moving_average, savgol
from phytospec.kernels.genetic_search import GaResult, ga_pls
from phytospec.kernels.indices import INDICES, spectral_index
from phytospec.kernels.partial_least_squares import PlsFit, PlsValidation, pls, pls_cross_validate
from phytospec.kernels.resampling import crop, resample
from phytospec.kernels.reweighted_sampling import CarsResult, cars, cars_frequency
from phytospec.kernels.scatter import msc, snv
from phytospec.kernels.successive_projections import SpaResult, spa

__all__ = [
    "INDICES",
    "CarsResult",
    "GaResult",
    "PlsFit",
    "PlsValidation",
    "SpaResult",
    "WaveletScore",
    "absorbance",
    "calibrate",
    "cars",
    "cars_frequency",
    "crop",
    "detrend",
    "emd",
    "emd_denoise",
    "ga_pls",
    "gaf",
    "imf_similarity",
    "moving_average",
    "msc",
    "pls",
    "pls_cross_validate",
    "resample",
    "savgol",
    "search_wavelets",
    "snv",
    "spa",
    "spectral_index",
    "splice",
    "wavelet_denoise",
]
