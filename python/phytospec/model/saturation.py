"""Which pixels reach the sensor's ceiling. No file states that, so the largest value shows it."""

from collections.abc import Callable

import numpy as np

from phytospec import _core
from phytospec.aliases import Array, Indices, Mask
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import QualityFlags

_LINES_EXAMINED, _VALUES_EXAMINED = 8, 200_000
# A pile has at least so many values, and so many times as many as each of the next lower ones.
_FEWEST_VALUES, _PILE, _NEIGHBOURS = 8, 4, 5


def _stored(pixels: Pixels, line: int, samples: Mask | slice) -> Array:
    values, bands = pixels.take_lines(slice(line, line + 1)).stored_values()
    return values[0][samples] if bands is None else values[0][samples][:, bands]


def is_clipped(spectra: Array, top: float) -> bool:
    """Whether noisy values pile up at `top`. A scene without noise repeats its values too."""
    spectra = spectra.astype(np.float32, copy=False)
    at_top = spectra == top
    if (pile := np.count_nonzero(at_top)) < _FEWEST_VALUES:
        return False
    near = spectra[(spectra > 0.98 * top) & (spectra < top)]
    if pile < _PILE * np.unique(near, return_counts=True)[1][-_NEIGHBOURS:].max(initial=1):
        return False
    reaching = spectra[at_top.any(axis=1)]
    shoulders = np.unique(np.where(reaching < top, reaching, 0).max(axis=1))
    return len(reaching) > 3 and len(shoulders) >= min(0.7 * len(reaching), 16)


class Saturation:
    """It sees a cube's windows in turn.

    `survey` gives the whole cube's pixels, their top, and how many of each line may reach that.
    Without it, what has been seen so far decides.
    """

    def __init__(self, survey: Callable[[], tuple[Pixels, float, Indices]] | None = None) -> None:
        self._survey, self._is_settled = survey, False
        self._top, self._is_ceiling = 0.0, False
        self._lines_at_top = self._lines_when_examined = 0

    def _examine(self, pixels: Pixels, counts: Indices) -> None:
        """`counts` are each line's pixels that may reach the top."""
        self._is_ceiling = _core.is_ceiling(self._top)
        if self._is_ceiling or self._top <= 0 or not counts.any():
            return
        most = max(1, _VALUES_EXAMINED // (pixels.shape[1] * pixels.shape[2]))
        lines = np.argsort(-counts, kind="stable")[: min(most, _LINES_EXAMINED)].tolist()
        spectra = np.concatenate([_stored(pixels, line, slice(None)) for line in lines])
        self._is_ceiling = is_clipped(spectra, self._top)

    def _note(self, pixels: Pixels, marked: Mask) -> None:
        counts = np.count_nonzero(marked, axis=1)
        self._lines_at_top += int(np.count_nonzero(counts))
        is_usual = _core.is_ceiling(self._top)
        if not is_usual and self._lines_at_top < max(2, 2 * self._lines_when_examined):
            return
        self._lines_when_examined, stored = self._lines_at_top, pixels.storage.dtype
        is_highest = is_usual and stored.kind != "f" and self._top == np.iinfo(stored).max
        if self._survey is not None and not is_highest:
            pixels, self._top, counts = self._survey()
            self._is_settled = True
        self._examine(pixels, counts)

    def find(self, pixels: Pixels, bands: Indices, found: QualityFlags) -> Mask | None:
        """Of a window whose `bands` a pass has just read. None if there is no such pixel."""
        seen = max(found.tops)
        if seen > self._top and not self._is_settled:
            self._top, self._is_ceiling = seen, False
            self._lines_at_top = self._lines_when_examined = 0
        if seen < self._top or (self._is_settled and not self._is_ceiling):
            return None
        pixels = pixels.take_bands(bands)
        if not self._is_ceiling:
            self._note(pixels, found.peaks == self._top)
        if not self._is_ceiling:
            return None
        marked: Mask = found.peaks == self._top
        if not _core.is_ceiling(self._top):  # Then whole tiles are marked.
            for line in np.flatnonzero(marked.any(axis=1)).tolist():
                values = _stored(pixels, line, marked[line]).astype(np.float32, copy=False)
                marked[line, marked[line].copy()] = (values == self._top).any(axis=1)
        return marked
