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
    """Remove noise by shrinking each spectrum's wavelet details.

    The threshold is the soft universal one, as in ``phytospec.kernels.wavelet_denoise``.

    Parameters
    ----------
    wavelet : str, default="sym5"
        The name of a discrete wavelet in PyWavelets, such as "sym5" or "db6".
    level : int, default=4
        How many levels of details are shrunk. Short spectra get as many as they allow.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    References
    ----------
    The transform is that of ``pywt.wavedec`` in PyWavelets, with ``mode="symmetric"``.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.preprocess import WaveletDenoise
    >>> clean = np.sin(np.linspace(0, 20, 200))
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.05, 200)
    >>> denoised = WaveletDenoise().fit_transform([noisy])[0]
    >>> np.std([noisy - clean, denoised - clean], axis=1).round(2)
    array([0.05, 0.03])
    """

    _by_modes = False


class EMDDenoise(_Denoise):
    """Remove noise from the noisy parts of an empirical mode decomposition.

    The intrinsic mode functions (IMFs) that resemble the spectrum less than its IMFs do on average
    are denoised with a wavelet. The rest of the spectrum is kept.

    Parameters
    ----------
    wavelet : str or None, default="sym5"
        The name of a discrete wavelet in PyWavelets. None or "none" drops the noisy IMFs.
    level : int, default=4
        How many levels of details are shrunk. Short spectra get as many as they allow.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    References
    ----------
    Huang et al. (1998), for the decomposition. The rule for noisy IMFs is that of the built-in
    ``adzuki-rust`` method.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.preprocess import EMDDenoise
    >>> clean = np.sin(np.linspace(0, 20, 200))
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.05, 200)
    >>> denoised = EMDDenoise().fit_transform([noisy])[0]
    >>> np.std([noisy - clean, denoised - clean], axis=1).round(2)
    array([0.05, 0.03])
    """

    _by_modes = True
