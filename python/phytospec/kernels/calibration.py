"""From camera counts to reflectance."""

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Plan
from phytospec.kernels.arrays import as_spectra, write_result


def reference_frame(name: str, reference: Pixels | ArrayLike, scene: Pixels) -> Floats:
    """Average a reference over its lines, to (samples, bands), or (1, bands) for one spectrum."""
    _, samples, bands = scene.shape
    if not isinstance(reference, Pixels):
        array = as_spectra(np.full(bands, reference) if np.ndim(reference) == 0 else reference)
        if array.ndim > 3 or array.size == 0:
            raise ValueError(f"The {name} reference's shape {array.shape} is not that of a cube.")
        reference = Pixels.of(array.reshape((1,) * (3 - array.ndim) + array.shape))
    if reference.shape[1] == scene.storage.shape[1]:  # The scene may be a window.
        wanted = scene.samples
        reference = reference.take_samples(slice(wanted.start, wanted.stop, wanted.step))
    _, width, depth = reference.shape
    if width not in (1, samples):
        raise ValueError(
            f"The {name} reference is {width} samples wide, but the scene's width is {samples}. "
            "Record both with the same camera settings."
        )
    if depth != bands:
        raise ValueError(f"The {name} reference has {depth} bands, but the scene has {bands}.")
    return reference.line_mean(scene.dtype)


def reflectance_gain(signal: Floats, reflectance: Floats | float) -> Floats:
    """What turns counts above dark into reflectance. NaN where the reference gave no signal."""
    with np.errstate(divide="ignore"):
        gain = np.asarray(reflectance, signal.dtype) / signal
    gain[signal <= 0] = np.nan
    return gain


def calibrate(
    raw: ArrayLike,
    white: ArrayLike,
    dark: ArrayLike = 0,
    *,
    panel_reflectance: ArrayLike = 1.0,
    out: Floats | None = None,
) -> Floats:
    """Turn camera counts into reflectance, with a white and a dark reference.

    The result is ``(raw - dark) / (white - dark) * panel_reflectance``, and is not clipped.

    Parameters
    ----------
    raw : array_like of shape (..., samples, bands) or (bands,)
        The counts of the scene.
    white : float or array_like
        The counts of the reference panel: a number, a spectrum, a (samples, bands) frame, or a
        cube, which is averaged over its lines.
    dark : float or array_like, default=0
        The counts with the shutter closed, in any of the same shapes.
    panel_reflectance : float or array_like of shape (bands,), default=1.0
        The panel's own reflectance, as a fraction.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of the shape of raw
        Reflectance as a fraction. It is NaN where white is not above dark.

    Examples
    --------
    >>> from phytospec.kernels import calibrate
    >>> calibrate([300, 600, 1100], white=2100, dark=100).round(2)
    array([0.1 , 0.25, 0.5 ])
    """
    counts = as_spectra(raw)
    samples, bands = (1, *counts.shape)[-2:]
    pixels = Pixels.of(counts.reshape(int(np.prod(counts.shape[:-2])), samples, bands))
    dark_frame = reference_frame("dark", dark, pixels)
    signal = reference_frame("white", white, pixels) - dark_frame
    gain = reflectance_gain(signal, np.asarray(panel_reflectance, np.float64))
    plan, scaled = Plan(bands, []), pixels.scaled(dark_frame, gain)
    return write_result(counts.shape, counts, out, lambda result: plan.run(scaled, out=result))
