"""What a lab's lamp, dark level and spectrograph may do to spectra between two references."""

import numpy as np

from phytospec.aliases import Floats

# Standard deviations. The first three are shares of the light, and the last is in bands.
_GAIN, _TILT, _BOW, _DARK, _SHIFT = 0.03, 0.03, 0.02, 0.01, 0.1
_FEWEST_FOR_A_CURVE = 24


def drifted(spectra: Floats, rng: np.random.Generator, strength: float = 0.6) -> Floats:
    """Each row under its own random drift. Values that are not light stay as they are."""
    count, bands = spectra.shape
    if (spectra > 0).mean() < 0.9:
        return spectra

    # Most days drift little and a few much. So a subtle signal is not drowned.
    sizes = strength * rng.lognormal(0, 1, (count, 1)).clip(max=6)

    def normal(deviation: float) -> Floats:
        return rng.normal(0, sizes * deviation).astype(np.float32)

    place = np.linspace(-1, 1, bands, dtype=np.float32)
    # A sensor is weakest at the ends of its range, so an error in counts weighs most there.
    weakness = 0.2 + 0.8 * place**2
    lamp = 1 + normal(_GAIN) + normal(_TILT) * place + normal(_BOW) * weakness
    level = float(np.quantile(spectra[:: 1 + count // 500], 0.9))
    moved = spectra * lamp + normal(_DARK * level) * weakness
    if bands >= _FEWEST_FOR_A_CURVE:
        moved += normal(_SHIFT) * np.gradient(spectra, axis=1)
    return np.asarray(moved, np.result_type(spectra, np.float32))
