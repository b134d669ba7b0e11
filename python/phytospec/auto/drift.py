"""What a lab's lamp, dark level and spectrograph may do to spectra between two references."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.auto.pretreatments import FEWEST_TO_FILTER
from phytospec.kernels.folds import evenly_by_class

# The units of drift. All but the last are shares of the light, and that is in bands.
_GAIN, _TILT, _BOW, _DARK, _SHIFT = 0.03, 0.03, 0.02, 0.01, 0.1
_STRENGTHS, _MOST_ADDED_ERROR, _MOST_TRIED = (1.5, 0.9, 0.5), 0.005, 2000


def can_drift(spectra: Floats) -> bool:
    """Whether they are light, and not derivatives or scores."""
    return bool((spectra > 0).mean() >= 0.9)


def drifts(spectra: Floats) -> Iterator[Floats]:
    """What a tilt and a bow of the lamp's spectrum, and a dark level, add to them for each unit."""
    place = np.linspace(-1, 1, spectra.shape[1], dtype=np.float32)
    # A sensor is weakest at the ends of its range, so an error in counts weighs most there.
    weakness = 0.2 + 0.8 * place**2
    yield spectra * place * _TILT
    yield spectra * weakness * _BOW
    level = float(np.quantile(spectra[:: 1 + len(spectra) // 500], 0.9))
    yield np.broadcast_to(level * weakness * _DARK, spectra.shape)


def drifted(spectra: Floats, rng: np.random.Generator, strength: float = 0.6) -> Floats:
    """Each row under its own random drift."""
    if not can_drift(spectra):
        return spectra
    # Most days drift little and a few much. So a subtle signal is not drowned.
    sizes = strength * rng.lognormal(0, 1, (len(spectra), 1)).clip(max=6)
    changes = [spectra * _GAIN]
    if spectra.shape[1] >= FEWEST_TO_FILTER:
        changes.append(np.gradient(spectra, axis=1) * _SHIFT)
    moved = spectra.astype(np.result_type(spectra, np.float32))
    for change in chain(changes, drifts(spectra)):
        moved += rng.normal(0, sizes).astype(np.float32) * change
    return moved


def bearable(spectra: Floats, classes: Indices, rng: np.random.Generator) -> float:
    """The strongest drift under which a linear model learns to part the classes about as well."""
    rows = evenly_by_class(classes, _MOST_TRIED, rng)
    x, y = spectra[rows, :: 1 + spectra.shape[1] // 128].astype(np.float64), classes[rows]

    def error(strength: float) -> float:
        seen = np.vstack([x, drifted(x, rng, strength)])
        centre = seen.mean(axis=0)
        gram = (seen - centre).T @ (seen - centre)
        gram += (1e-7 * np.trace(gram) / len(gram) or 1) * np.eye(len(gram))
        targets = np.eye(y.max() + 1)[np.tile(y, 2)]
        weights = np.linalg.solve(gram, (seen - centre).T @ targets)
        return float((((x - centre) @ weights + targets.mean(axis=0)).argmax(axis=1) != y).mean())

    *stronger, weakest = _STRENGTHS
    most = error(weakest) + _MOST_ADDED_ERROR
    return next((strength for strength in stronger if error(strength) <= most), weakest)
