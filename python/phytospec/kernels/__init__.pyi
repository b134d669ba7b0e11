from .angular_fields import gaf
from .calibration import calibrate
from .corrections import absorbance, detrend, splice
from .denoising import (
    WaveletScore,
    emd_denoise,
    imf_similarity,
    search_wavelets,
    wavelet_denoise,
)
from .emd_sifting import emd
from .filters import moving_average, savgol
from .genetic_search import GaResult, ga_pls
from .indices import INDICES, spectral_index
from .partial_least_squares import PlsFit, PlsValidation, pls, pls_cross_validate
from .resampling import crop, resample
from .reweighted_sampling import CarsResult, cars, cars_frequency
from .scatter import msc, snv
from .successive_projections import SpaResult, spa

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
