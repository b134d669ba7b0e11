"""A model's answer for every pixel of a cube, and what it means for each leaf."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phytospec.aliases import Array, Floats, Mask, PathLike
from phytospec.data.cube import Cube
from phytospec.io.cubes.writing import Raster, write_raster
from phytospec.io.geography import Geography
from phytospec.measure.flags import FLAGS
from phytospec.measure.severity import Severity
from phytospec.segment.separation import number_leaves

if TYPE_CHECKING:  # A map that is not measured does without pandas.
    import pandas as pd

    from phytospec.data.spectra import Spectra
    from phytospec.measure.measurements import LeafCounts

_SUFFIXES = {"tiff": "tif", "envi": "hdr"}


def map_files(stem: PathLike, has_classes: bool, format: str) -> list[Path]:
    if format not in _SUFFIXES:
        raise ValueError(f"format must be tiff or envi, not {format!r}.")
    parts = "labels", "probability" if has_classes else "values", "flags", "leaves"
    return [Path(f"{os.fspath(stem)}.{part}.{_SUFFIXES[format]}") for part in parts]


@dataclass(eq=False, repr=False)
class DiseaseMap:
    """A classifier gives `probability`, and a regressor `values`. The other is None."""

    labels: Array  # (lines, samples): 0 = no answer, i + 1 = classes[i]; 1 for a regressor's answer
    flags: Array  # (lines, samples): the sum of 1 = saturated, 2 = glare and 4 = unfamiliar
    probability: Floats | None  # (lines, samples, classes); 0 where there is no answer
    values: Floats | None  # (lines, samples); NaN where there is no answer
    classes: Array | None
    mask: Mask | None  # None if every pixel was mapped
    severity: Severity
    pixel_mm: float | None
    geography: Geography | None = None
    split: bool = True  # Whether leaves that touch are parted.
    given_leaves: Array | None = None

    def save(self, stem: PathLike, format: str = "tiff") -> None:
        """Write STEM.labels, .probability or .values, .flags and .leaves, as "tiff" or "envi"."""
        names = [] if self.classes is None else list(map(str, self.classes))
        numbers = self.probability if self.values is None else self.values
        assert numbers is not None
        leaves = self.leaf_image.astype(np.min_scalar_type(self.leaf_image.max()))
        images = (self.labels, names), (numbers, names), (self.flags, ()), (leaves, ())
        paths = map_files(stem, self.classes is not None, format)
        for path, (image, classes) in zip(paths, images, strict=True):
            write_raster(path, Raster.of(image, geography=self.geography, classes=classes))

    @cached_property
    def leaf_image(self) -> Array:
        """Each pixel's leaf number, or 0."""
        if self.given_leaves is not None:
            return self.given_leaves
        if self.mask is None:
            return np.ones(self.labels.shape, np.int32)
        return number_leaves(self.mask, self.split)

    @cached_property
    def _counts(self) -> "LeafCounts":
        from phytospec.measure.measurements import LeafCounts

        kinds = 1 if self.classes is None else len(self.classes)
        return LeafCounts(self.leaf_image, self.labels, self.flags, kinds)

    @cached_property
    def leaves(self) -> "pd.DataFrame":
        """A row for each leaf: its area, severity, lesions and each class's share.

        Flagged pixels count only towards the area, and their own columns.
        """
        return self._counts.table(
            self.classes, self.severity, self.values, self.lesions, self.pixel_mm
        )

    @cached_property
    def lesions(self) -> "pd.DataFrame":
        """A row for each lesion: its leaf, area and centre. Without a severity there are none."""
        from phytospec.measure.measurements import lesion_table

        spots = np.zeros(self.labels.shape, bool)
        if self.classes is not None and self.severity.healthy:
            for index in self.severity.diseased(len(self.classes)):
                spots |= self.labels == index + 1
        return lesion_table(self.leaf_image, spots & (self.flags == 0), self.pixel_mm)

    def leaf_spectra(self, cube: Cube, indices: Sequence[str] | None = None) -> "Spectra":
        """Each leaf's mean in the mapped `cube`, without glare and saturation.

        `meta` has `leaf`, and the `indices` of the mean. By default, they are the usual ones.
        """
        from phytospec.measure.leaf_spectra import leaf_spectra

        if cube.shape[:2] != self.labels.shape:
            raise ValueError(f"{cube.name} is not the size of this map, {self.labels.shape}.")
        is_sound = self.flags & (FLAGS["saturated"] | FLAGS["glare"]) == 0
        return leaf_spectra(cube, self.leaf_image * is_sound, self._counts.numbers, indices)
