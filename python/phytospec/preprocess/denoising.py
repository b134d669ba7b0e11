"""Wavelet denoising, alone or after an empirical mode decomposition."""

from sklearn.base import OneToOneFeatureMixin

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import StagedTransformer
from phytospec.kernels.denoising import denoising_stages


class _Denoise(OneToOneFeatureMixin, StagedTransformer):
    _by_modes: bool

    def __init__(self, wavelet: str | None = "sym5", level: int = 4) -> None:
        self.wavelet = wavelet
        self.level = level

    def _stages(self, spectra: Array) -> list[Stage]:
        return denoising_stages(spectra.shape[1], self._by_modes, self.wavelet, self.level)


class WaveletDenoise(_Denoise):
    """Soft universal thresholding of `level` levels of details, or as many as the bands allow."""

    _by_modes = False


class EMDDenoise(_Denoise):
    """Wavelet-denoises the IMFs that are less like the spectrum than its IMFs are on average.

    The other IMFs and the residue are kept. A `wavelet` of None or "none" drops the noisy ones.
    """

    _by_modes = True
