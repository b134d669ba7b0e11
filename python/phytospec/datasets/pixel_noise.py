"""How the pixels of an area differ from its mean, so that a model of means can map pixels.

`extract` keeps that as text in one column, which survives a CSV file, and the sorting and filtering
of its rows. A cell is `BANDS:LABELLED:SHADE:DATA`. LABELLED is 1 for an area of a label image.
SHADE is the spread of the pixels' log brightness. DATA is base64 of float16 rows, as shares of the
mean's size: each band's noise, then some pixels' deviations from the mean.
"""

import base64
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.kernels.folds import evenly_by_class
from phytospec.notices import warn

COLUMN = "pixel_noise"
_LONGEST_CELL = 32_000  # A spreadsheet's cell holds 32,767 characters.
MOST_ADDED = 3000


def most_pixels(bands: int) -> int:
    return max(0, _LONGEST_CELL * 3 // (8 * bands) - 1)


def _size(mean: Floats) -> float:
    return float(np.abs(np.nan_to_num(mean)).mean()) or 1.0


class PixelNoise(NamedTuple):
    is_labelled: bool
    shade: float
    noise: Floats
    deviations: Floats

    @classmethod
    def measure(
        cls, mean: Floats, pixels: Floats, neighbours: Floats, kept: int, is_labelled: bool
    ) -> Self:
        """Neighbours mostly show the same tissue, so their difference is the camera's noise."""
        size = _size(mean)
        pixels, neighbours = (np.where(np.isfinite(x), x, mean) for x in (pixels, neighbours))
        light = np.log(np.abs(np.nan_to_num(pixels)).mean(axis=1) / size + 1e-3)
        # The median of normal differences is 0.954 standard deviations of one value.
        noise = np.median(np.abs(pixels - neighbours), axis=0) / 0.954
        return cls(
            is_labelled, min(float(light.std()), 0.5), noise / size, (pixels[:kept] - mean) / size
        )

    def text(self) -> str:
        rows = np.nan_to_num(np.vstack([self.noise, self.deviations])).clip(-6e4, 6e4)
        data = base64.b64encode(rows.astype("<f2").tobytes()).decode()
        return f"{len(self.noise)}:{self.is_labelled:d}:{self.shade:.3f}:{data}"

    @classmethod
    def parse(cls, cell: str, bands: int) -> Self:
        count, labelled, shade, data = cell.split(":")
        rows = np.frombuffer(base64.b64decode(data), "<f2").reshape(-1, bands).astype(np.float32)
        if int(count) != bands or not (
            len(rows) and np.isfinite(rows).all() and 0 <= float(shade) <= 1
        ):
            raise ValueError(cell)
        return cls(labelled == "1", float(shade), rows[0], rows[1:])

    def pixels(self, mean: Floats) -> Floats:
        return mean + _size(mean) * self.deviations

    def noisy(self, mean: Floats, count: int, rng: np.random.Generator) -> Floats:
        """With the camera's noise and the shade, and no other difference."""
        light = np.exp(self.shade * rng.standard_normal((count, 1)))
        return mean * light + _size(mean) * self.noise * rng.standard_normal((count, len(mean)))


def copies_of(
    means: Floats,
    cells: Array,
    y: Array,
    make: Callable[[PixelNoise, Floats], Floats],
    rng: np.random.Generator,
) -> tuple[Indices, Floats]:
    """Some of the spectra that `make` gives for each mean, and the row that each is a copy of."""
    owners, copies, unreadable = [np.empty(0, np.intp)], [means[:0]], 0
    for row in evenly_by_class(y, MOST_ADDED, rng).tolist():
        if not isinstance(cells[row], str):
            continue
        try:
            copies.append(make(PixelNoise.parse(cells[row], means.shape[1]), means[row]))
            owners.append(np.full(len(copies[-1]), row))
        except ValueError:
            unreadable += 1
    if unreadable:
        warn(
            f"{unreadable} cells of the column {COLUMN} are damaged, or are for other bands. Those "
            "rows get no pixel noise, so maps may be poor. Extract the spectra again."
        )
    rows = np.concatenate(owners)
    kept = evenly_by_class(y[rows], MOST_ADDED, rng)
    return rows[kept], np.concatenate(copies, dtype=means.dtype)[kept]
