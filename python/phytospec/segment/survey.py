"""The images that a mask is found in, by windows, and a sample of them for its thresholds."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from math import gcd

import numpy as np

from phytospec.aliases import Array, Floats, Image, Mask
from phytospec.data.quantiles import median
from phytospec.engine.windows import MOST_PIXELS_AT_ONCE, Windows

_ENOUGH = 100_000
_BINS = 256
WIDEST_FILL = 2  # Pixels. Wider gaps become black.


def thinned(values: Array) -> Array:
    """Enough of some values for a threshold or a median."""
    return values[..., :: 1 + 2 * (values.shape[-1] // _ENOUGH)]


def _filled(images: Floats, known: Mask) -> Floats:
    """Unknown pixels take the values of the nearest known one."""
    reach = range(-WIDEST_FILL, WIDEST_FILL + 1)
    (height, width), padded = known.shape, np.pad(known, WIDEST_FILL)
    filled, missing = np.where(known, images, 0), ~known
    for across, down in sorted(product(reach, reach), key=lambda step: np.hypot(*step))[1:]:
        top, left = WIDEST_FILL + down, WIDEST_FILL + across
        found = np.flatnonzero(missing & padded[top : top + height, left : left + width])
        lines, samples = np.divmod(found, width)
        filled[:, lines, samples] = images[:, lines + down, samples + across]
        missing[lines, samples] = False
    return filled


def without_gaps(read: Callable[[slice], Floats], windows: Windows) -> Callable[[slice], Floats]:
    """A dead column must not cut a leaf in two. The first two images decide what is a gap."""

    def read_filled(lines: slice) -> Floats:
        wider, own = windows.widened(lines, WIDEST_FILL)
        images = read(wider)
        known = np.logical_and.reduce(np.isfinite(images[:2]))
        return (images if known.all() else _filled(images, known))[:, own]

    return read_filled


class Survey:
    """`read(lines)` gives (images, lines, samples). The sample is the same whatever the windows."""

    def __init__(self, read: Callable[[slice], Floats], windows: Windows) -> None:
        self.windows, (height, width) = windows, windows.shape
        self._read = lru_cache(1)(lambda start, stop: read(slice(start, stop)))
        self._stride = 1 if height * width <= MOST_PIXELS_AT_ONCE else height * width // _ENOUGH
        while gcd(self._stride, width) > 1:  # It would keep to a few columns.
            self._stride += 1
        values, steps, border = [], [], []
        for lines in windows:
            images = self.read(lines)
            values.append(self._sampled(lines, images))
            border.append(self._on_border(lines, images))
            last = images[:2][-1]
            steps.append(self._sampled(lines, np.roll(last, -1, axis=1) - last))
        self.values, self.border = _joined(values), _joined(border)  # (images, pixels)
        self._steps = _joined(steps)

    @property
    def noise(self) -> float:
        """The usual step from a pixel to the next, in the second image."""
        return median(np.abs(thinned(self._steps)))

    def read(self, lines: slice) -> Floats:
        return self._read(lines.start, lines.stop)

    def _sampled(self, lines: slice, images: Array) -> Array:
        first = -lines.start * self.windows.shape[1] % self._stride
        return np.ascontiguousarray(
            images.reshape(*images.shape[:-2], -1)[..., first :: self._stride]
        )

    def _on_border(self, lines: slice, images: Array) -> Array:
        height, width = self.windows.shape
        is_outer = np.arange(lines.start, lines.stop) % max(1, height - 1) == 0
        sides = images[..., sorted({0, width - 1})][..., ~is_outer, :]
        parts = images[..., is_outer, :], sides
        return _joined([part.reshape(*images.shape[:-2], -1) for part in parts])

    def values_of(self, mask: Image) -> Mask:
        """For each of `values`, whether it is in `mask`."""
        return _joined([self._sampled(lines, mask[lines]) for lines in self.windows])

    def border_of(self, mask: Image) -> Mask:
        return _joined([self._on_border(lines, mask[lines]) for lines in self.windows])


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def otsu(values: Floats) -> tuple[float, float, float]:
    """Otsu's threshold, and the medians below and above it."""
    ranked = np.sort(values, axis=None).astype(np.float64)
    least, most = float(ranked[0]), float(ranked[-1])
    if most - least <= 1e-9 * max(abs(least), abs(most)):
        return least, least, least
    edges = np.linspace(least, most, _BINS + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    up_to = np.append(np.searchsorted(ranked, edges[1:-1]), len(ranked))
    sums = np.cumsum(np.diff(up_to, prepend=0) * centres)
    below, above = up_to[:-1], len(ranked) - up_to[:-1]
    gaps = sums[:-1] / below - (sums[-1] - sums[:-1]) / above
    threshold = float(centres[np.argmax(below * above * gaps**2)])
    split = np.searchsorted(ranked, threshold, "right")
    return threshold, median(ranked[:split]), median(ranked[split:])
