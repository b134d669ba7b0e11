"""The brightness of a model's training data, which shows when data are on another scale."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats
from phytospec.data.bands import MOST_REFLECTANCE
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import read_pixels
from phytospec.notices import warn
from phytospec.segment.regions import Regions

# Shade and glare stay within this factor. Percentages (100 times) and counts do not.
_TOLERANCE = 30
_SAMPLE = 256
_SAME_LEVEL = 1.5


def _brightness(rows: Floats) -> Floats:
    """The mean size of each of a sample of spectra, leaving out dead ones."""
    sizes = np.abs(rows[:: max(1, len(rows) // _SAMPLE)])
    finite = np.isfinite(sizes)
    means: Floats = sizes.sum(axis=1, where=finite, dtype=np.float64) / np.maximum(
        1, finite.sum(axis=1)
    )
    return means[means > 0]


def _on_line(pixels: Pixels, regions: Regions, line: int) -> Floats:
    lines = slice(line, line + 1)
    values, mask = read_pixels(pixels.take_lines(lines)), regions.mask_or_none(lines)
    return values[0] if mask is None else values[mask]


def sample_of(pixels: Pixels, regions: Regions) -> Floats:
    """Some pixels from all over the regions, as rows."""
    lines, step = regions.windows.lines_with(regions.mask), 1 + pixels.shape[1] // 64
    some = lines[:: 1 + len(lines) // 64].tolist()
    return np.concatenate([_on_line(pixels, regions, line)[::step] for line in some])


class IntensityRange(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, rows: Floats) -> "IntensityRange":
        brightness = _brightness(rows)
        return (
            cls(*np.quantile(brightness, [0.05, 0.95]).tolist()) if len(brightness) else cls(0, 0)
        )

    def _fits(self, brightness: Floats) -> bool:
        if not len(brightness) or not self.high:
            return True
        too_bright = (brightness > _TOLERANCE * self.high).mean() > 0.5
        return not too_bright and bool(brightness.max() >= self.low / _TOLERANCE)

    def suits_rows(self, rows: Floats) -> bool:
        return self._fits(_brightness(rows))

    def suits_cube(self, pixels: Pixels, regions: Regions) -> bool:
        """One line mostly settles it. The others are read only before saying no."""
        lines = regions.windows.lines_with(regions.mask)
        pixels = pixels.take_bands(np.arange(0, pixels.shape[2], max(1, pixels.shape[2] // 8)))

        def brightness(line: int) -> Floats:
            return _brightness(_on_line(pixels, regions, line))

        if len(lines) == 0:
            return True
        middle = brightness(int(lines[len(lines) // 2]))
        if len(middle) and self._fits(middle):
            return True
        return self._fits(np.concatenate([brightness(line) for line in lines.tolist()]))

    def is_only_dark(self, pixels: Pixels) -> bool:
        """Whether they are darker than a model of fractions knows. No conversion mends that."""
        brightness = _brightness(read_pixels(pixels.take_lines(slice(1)))[0])
        return self.high <= MOST_REFLECTANCE and bool((brightness < self.low).all())

    def factor(self, rows: Floats, name: str, is_familiar: Callable[[float], bool]) -> float:
        """What turns percentages into fractions or back. Any other scale is refused.

        Counts can be as large as percentages, so the spectra must also hold fractional values, and
        be familiar once they are multiplied.
        """
        level, values = float(np.median(_brightness(rows))), rows[np.isfinite(rows)]
        sides = (
            f"{name} has values of about {level:.3g}, but the model was trained on "
            f"{self.low:.3g} to {self.high:.3g}."
        )
        factor = 0.01 if level > self.high else 100.0
        fractions = float(np.quantile(values, 0.99)) * min(factor, 1), self.high / max(factor, 1)
        if (
            max(fractions) <= MOST_REFLECTANCE
            and self.low / _SAME_LEVEL <= level * factor <= self.high * _SAME_LEVEL
            and (values % 1 != 0).any()
            and is_familiar(factor)
        ):
            kinds = "percentages", "fractions"
            given, wanted = kinds if factor < 1 else kinds[::-1]
            warn(f"{sides} They are {given}, and are turned into {wanted}.")
            return factor
        raise ValueError(
            f"{sides} One is on another scale, such as counts or percent. Calibrate both in the "
            "same way (white, dark, panel)."
        )
