"""Wavelet denoising, alone or on the noisy parts of an empirical mode decomposition."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats, Indices
from phytospec.engine.stages import BlockStage, Stage
from phytospec.kernels.arrays import as_rows, as_spectra, transform, whole_number
from phytospec.kernels.emd_sifting import emd
from phytospec.threads import map_on_threads

_MAD_PER_SIGMA = 0.6744897501960817
_VALUES_PER_BLOCK = 1 << 17
_DROPPING = None, "none"  # A recipe file cannot say None.
_SEARCHED = tuple(f"{family}{order}" for family in ("db", "sym") for order in range(2, 9))


@cache
def _wavelet(name: str) -> Any:
    import pywt

    if name not in pywt.wavelist(kind="discrete"):
        raise ValueError(f"There is no discrete wavelet {name!r}. Try one such as sym5 or db6.")
    return pywt.Wavelet(name)


def _shrink(rows: Floats, name: str, level: int) -> Floats:
    """Soft-threshold the details at sigma * sqrt(2 ln bands), with sigma from the finest ones."""
    import pywt

    wavelet, bands = _wavelet(name), rows.shape[1]
    level = min(level, pywt.dwt_max_level(bands, wavelet))
    if level == 0 or not len(rows):
        return rows
    # pywt.wavedec and waverec do the same, with checks that are slow for one spectrum.
    smooth, details = rows, []
    for _ in range(level):
        smooth, detail = pywt.dwt(smooth, wavelet, "symmetric")
        details.append(detail)
    # Sorting is vectorised, and several times as fast as the selection in np.median.
    sizes = np.sort(np.abs(details[0]), axis=1)
    twice_median = sizes[:, (sizes.shape[1] - 1) // 2, None] + sizes[:, sizes.shape[1] // 2, None]
    limit = twice_median * (sqrt(2 * log(bands)) / _MAD_PER_SIGMA / 2)
    for detail in reversed(details):
        detail -= np.minimum(np.maximum(detail, -limit), limit)
        smooth = pywt.idwt(smooth[:, : detail.shape[1]], detail, wavelet, "symmetric")
    return smooth[:, :bands]


def imf_similarity(x: ArrayLike, imfs: Floats) -> Floats:
    """Measure how much each intrinsic mode function (IMF) resembles its spectrum.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    imfs : ndarray of shape (..., k, bands)
        The IMFs of those spectra, from ``emd``.

    Returns
    -------
    ndarray of shape (..., k)
        The cosine similarity, from -1 to 1. It is NaN for an IMF that a spectrum lacks.

    References
    ----------
    Huang et al. (1998), for the decomposition. The rule for noisy IMFs is that of the built-in
    ``adzuki-rust`` method.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import imf_similarity
    >>> imf_similarity([3.0, 4.0], np.array([[3.0, 0.0], [0.0, 4.0]])).round(2)
    array([0.6, 0.8])
    """
    spectra = as_spectra(x)
    products = np.einsum("...kb,...b->...k", imfs, spectra, dtype=np.float64)
    squares = np.einsum("...kb,...kb->...k", imfs, imfs, dtype=np.float64)
    squares *= np.einsum("...b,...b->...", spectra, spectra, dtype=np.float64)[..., None]
    with np.errstate(invalid="ignore"):
        return products / np.sqrt(squares)


class _NoisyParts:
    """What may hold noise: the spectra themselves, or their IMFs of below-average similarity."""

    def __init__(self, rows: Floats, by_modes: bool) -> None:
        self._rows = self._parts = rows
        self._owners: Indices | None = None
        if by_modes:
            imfs, _ = emd(rows)
            similarity = imf_similarity(rows, imfs)
            present = np.maximum(1, np.isfinite(similarity).sum(axis=1, keepdims=True))
            noisy = similarity < np.nansum(similarity, axis=1, keepdims=True) / present
            self._parts, self._owners = imfs[noisy], np.nonzero(noisy)[0]

    def denoised(self, wavelet: str | None, level: int) -> Floats:
        cleaned = 0 if wavelet in _DROPPING else _shrink(self._parts, str(wavelet), level)
        if self._owners is None:
            return np.asarray(cleaned)
        result = self._rows.copy()
        owners, first = np.unique(self._owners, return_index=True)
        result[owners] -= np.add.reduceat(self._parts - cleaned, first, axis=0)
        return result


def _over_blocks[Result](rows: Floats, work: Callable[[slice], Result]) -> list[Result]:
    """A decomposition is some ten times the size of its spectra, so a cube goes block by block."""
    step = max(1, _VALUES_PER_BLOCK // rows.shape[1])
    if len(rows) <= step:
        return [work(slice(None))]
    return list(
        map_on_threads(
            work, [slice(start, start + step) for start in range(0, len(rows), step)], "Denoising"
        )
    )


@dataclass(eq=False)
class Denoising(BlockStage, saved_as="Denoising"):
    inputs: int
    by_modes: bool
    wavelet: str | None
    level: int

    def __call__(self, rows: Floats) -> Floats:
        def denoise(block: slice) -> Floats:
            return _NoisyParts(rows[block], self.by_modes).denoised(self.wavelet, self.level)

        return np.concatenate(_over_blocks(rows, denoise))


def denoising_stages(bands: int, by_modes: bool, wavelet: str | None, level: int) -> list[Stage]:
    if wavelet not in _DROPPING or not by_modes:
        _wavelet(str(wavelet))
    return [Denoising(bands, by_modes, wavelet, whole_number("level", level, 1))]


def wavelet_denoise(
    x: ArrayLike, wavelet: str = "sym5", level: int = 4, *, out: Floats | None = None
) -> Floats:
    """Remove noise by shrinking each spectrum's wavelet details.

    Details move towards 0 by ``sigma * sqrt(2 * ln(bands))``, the soft universal threshold. The
    noise level ``sigma`` comes from the median size of the finest details.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    wavelet : str, default="sym5"
        The name of a discrete wavelet in PyWavelets, such as "sym5" or "db6".
    level : int, default=4
        How many levels of details are shrunk. Short spectra get as many as they allow.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        The denoised spectra.

    References
    ----------
    The transform is that of ``pywt.wavedec`` in PyWavelets, with ``mode="symmetric"``.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import wavelet_denoise
    >>> clean = np.sin(np.linspace(0, 20, 200))
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.05, 200)
    >>> np.std([noisy - clean, wavelet_denoise(noisy) - clean], axis=1).round(2)
    array([0.05, 0.03])
    """
    return transform(denoising_stages, x, out, False, wavelet, level)


def emd_denoise(
    x: ArrayLike, wavelet: str | None = "sym5", level: int = 4, *, out: Floats | None = None
) -> Floats:
    """Remove noise from the noisy parts of an empirical mode decomposition.

    An intrinsic mode function (IMF) counts as noisy if its ``imf_similarity`` is below the mean of
    that spectrum's IMFs. Those go through ``wavelet_denoise``. The rest of the spectrum is kept.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    wavelet : str or None, default="sym5"
        The name of a discrete wavelet in PyWavelets. None or "none" drops the noisy IMFs.
    level : int, default=4
        How many levels of details are shrunk. Short spectra get as many as they allow.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., bands)
        The denoised spectra.

    References
    ----------
    Huang et al. (1998), for the decomposition. The rule for noisy IMFs is that of the built-in
    ``adzuki-rust`` method.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import emd_denoise
    >>> clean = np.sin(np.linspace(0, 20, 200))
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.05, 200)
    >>> np.std([noisy - clean, emd_denoise(noisy) - clean], axis=1).round(2)
    array([0.05, 0.03])
    """
    return transform(denoising_stages, x, out, True, wavelet, level)


class WaveletScore(NamedTuple):
    """How well one wavelet and level did in ``search_wavelets``.

    Attributes
    ----------
    wavelet : str
        The wavelet's name.
    level : int
        The number of levels.
    snr : float
        The signal-to-noise ratio over all spectra, in dB. Higher is better.
    rmse : float
        The root mean squared error, in the unit of the spectra.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import search_wavelets
    >>> (score,) = search_wavelets(np.sin(np.arange(100)), ["db4"], [2], with_emd=False)
    >>> score.wavelet, score.level
    ('db4', 2)
    """

    wavelet: str
    level: int
    snr: float
    rmse: float


def search_wavelets(
    x: ArrayLike,
    wavelets: Iterable[str] = _SEARCHED,
    levels: Iterable[int] = (1, 2, 3, 4, 5),
    *,
    with_emd: bool = True,
    clean: ArrayLike | None = None,
) -> list[WaveletScore]:
    """Try several wavelets and levels for denoising, and rank them.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Noisy spectra, without NaN or infinity.
    wavelets : iterable of str, optional
        The wavelets to try. By default, "db2" to "db8" and "sym2" to "sym8".
    levels : iterable of int, default=(1, 2, 3, 4, 5)
        The levels to try with each.
    with_emd : bool, default=True
        Score ``emd_denoise`` if true, and ``wavelet_denoise`` if false.
    clean : array_like of shape (..., bands), optional
        The spectra without noise, to compare with. Give them if you can. Otherwise the scores
        compare with the noisy input, and so favour whatever changes it least.

    Returns
    -------
    list of WaveletScore
        One for each wavelet and level, with the best first.

    References
    ----------
    The search, and its comparison with the noisy input, are those of the built-in ``adzuki-rust``
    method.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import search_wavelets
    >>> clean = np.sin(np.linspace(0, 20, 200))
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.05, 200)
    >>> best = search_wavelets(noisy, ["haar", "sym5"], [1, 4], with_emd=False, clean=clean)[0]
    >>> best.wavelet, best.level
    ('sym5', 4)
    """
    rows = as_rows(as_spectra(x))
    truth = rows if clean is None else as_rows(np.broadcast_to(as_spectra(clean), np.shape(x)))
    if not (rows.size and np.isfinite(rows).all() and np.isfinite(truth).all()):
        raise ValueError("The search needs spectra, without NaN or infinity.")
    choices = list(product(wavelets, [whole_number("level", level, 1) for level in levels]))

    def squared_errors(block: slice) -> list[float]:
        parts = _NoisyParts(rows[block], with_emd)
        return [
            np.square(parts.denoised(*choice) - truth[block]).sum(dtype=np.float64)
            for choice in choices
        ]

    errors = np.sum(_over_blocks(rows, squared_errors), axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        snr, rmse = (
            10 * np.log10(np.square(truth, dtype=np.float64).sum() / errors),
            np.sqrt(errors / rows.size),
        )
    return [
        WaveletScore(choices[i][0], choices[i][1], float(snr[i]), float(rmse[i]))
        for i in errors.argsort(kind="stable")
    ]
