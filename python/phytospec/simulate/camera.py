"""A 12-bit push-broom camera under a halogen lamp."""

import math

import numpy as np
from numba import njit

from phytospec.aliases import Array, Floats

_FULL_SCALE = 4095
_COUNTS_PER_ELECTRON = 0.04
_READ_NOISE = 1.2


@njit(cache=True, nogil=True)
def _expose(
    scene: Floats, response: Floats, dark: Floats, rng: np.random.Generator, out: Array
) -> None:
    lines, samples, bands = out.shape
    for line in range(lines):
        for sample in range(samples):
            for band in range(bands):
                signal = scene[line, sample, band] * response[sample, band]
                noise = math.sqrt(_COUNTS_PER_ELECTRON * signal + _READ_NOISE**2)
                counts = signal + dark[sample, band] + noise * rng.standard_normal()
                out[line, sample, band] = min(max(counts + 0.5, 0.0), _FULL_SCALE)


class Camera:
    """A simulated 12-bit push-broom camera, under a halogen lamp.

    Each element of its detector has its own gain and dark level. Noise is drawn anew for each
    image.

    Parameters
    ----------
    samples : int
        The number of pixels in a line.
    wavelengths : ndarray of shape (bands,)
        Each band's centre, in nm.
    seed : int, default=0
        The seed of the detector and its noise.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> camera = ps.simulate.Camera(48, np.linspace(400, 1000, 20))
    >>> raw = ps.Cube(camera.record(np.full((10, 48, 20), 0.5)), camera.wavelengths)
    >>> round(float(raw.calibrate(camera.white(), camera.dark()).read().mean()), 2)
    0.5
    """

    def __init__(self, samples: int, wavelengths: Floats, seed: int = 0) -> None:
        self.wavelengths = wavelengths
        self._rng = np.random.default_rng([seed, samples, len(wavelengths)])
        shape = samples, len(wavelengths)
        # Lamp and sensor fade towards both ends of the range, which are therefore noisy.
        place = np.linspace(-1, 1, shape[1])
        spectrum = 0.12 + 0.88 * np.exp(-(((place + 0.05) / 0.62) ** 2))
        vignetting = 1 - 0.25 * np.linspace(-1, 1, samples)[:, None] ** 2
        self._response = 3500 * spectrum * vignetting * self._rng.normal(1, 0.015, shape)
        self._dark = self._rng.normal(110, 4, shape)

    def record(self, reflectance: Floats) -> Array:
        """Image a scene.

        Parameters
        ----------
        reflectance : ndarray of shape (lines, samples, bands)
            The scene, as fractions.

        Returns
        -------
        ndarray of uint16, of the same shape
            Counts, from 0 to 4095.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> camera = ps.simulate.Camera(48, np.linspace(400, 1000, 20))
        >>> camera.record(np.full((10, 48, 20), 0.5)).dtype
        dtype('uint16')
        """
        if reflectance.shape[1:] != self._dark.shape:
            raise ValueError(
                f"A line has the shape {self._dark.shape}, not {reflectance.shape[1:]}."
            )
        counts = np.empty(reflectance.shape, np.uint16)
        _expose(reflectance, self._response, self._dark, self._rng, counts)
        return counts

    def white(self, lines: int = 16) -> Array:
        """Image a white reference, whose reflectance is 1.

        Parameters
        ----------
        lines : int, default=16
            The number of lines to record.

        Returns
        -------
        ndarray of uint16, of shape (lines, samples, bands)
            Counts.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> camera = ps.simulate.Camera(48, np.linspace(400, 1000, 20))
        >>> camera.white().shape
        (16, 48, 20)
        """
        return self.record(np.ones((lines, *self._dark.shape), np.float32))

    def dark(self, lines: int = 16) -> Array:
        """Image a dark reference.

        Parameters
        ----------
        lines : int, default=16
            The number of lines to record.

        Returns
        -------
        ndarray of uint16, of shape (lines, samples, bands)
            Counts.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> camera = ps.simulate.Camera(48, np.linspace(400, 1000, 20))
        >>> camera.dark(4).shape
        (4, 48, 20)
        """
        return self.record(np.zeros((lines, *self._dark.shape), np.float32))
