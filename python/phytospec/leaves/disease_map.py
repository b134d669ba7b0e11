"""A model's answer for every pixel of a cube, and what it means for each leaf."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phytospec.aliases import Array, Floats, Mask, PathLike
from phytospec.io.cubes.writing import Raster, write_raster
from phytospec.io.geography import Geography
from phytospec.leaves.flags import FLAGS
from phytospec.leaves.mask import NEIGHBOURS
from phytospec.leaves.severity import Severity

if TYPE_CHECKING:
    import pandas as pd

SMALLEST_LESION = 4  # Pixels. Smaller specks are mostly noise.

_SUFFIXES = {"tiff": "tif", "envi": "hdr"}


def map_files(stem: PathLike, has_classes: bool, format: str) -> list[Path]:
    if format not in _SUFFIXES:
        raise ValueError(f"format must be tiff or envi, not {format!r}.")
    parts = "labels", "probability" if has_classes else "values", "flags"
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

    def save(self, stem: PathLike, format: str = "tiff") -> None:
        """Write STEM.labels, .probability or .values, and .flags, as "tiff" or "envi"."""
        names = [] if self.classes is None else list(map(str, self.classes))
        numbers = self.probability if self.values is None else self.values
        assert numbers is not None
        images = (self.labels, names), (numbers, names), (self.flags, names[:0])
        paths = map_files(stem, self.classes is not None, format)
        for path, (image, classes) in zip(paths, images, strict=True):
            write_raster(path, Raster.of(image, geography=self.geography, classes=classes))

    @cached_property
    def leaf_image(self) -> Array:
        """Each pixel's leaf number, or 0. A leaf is a connected area of the mask."""
        from scipy import ndimage

        if self.mask is None:
            return np.ones(self.labels.shape, np.int32)
        return ndimage.label(self.mask, NEIGHBOURS)[0]

    @cached_property
    def leaves(self) -> "pd.DataFrame":
        """A row for each leaf: its area, severity, lesions and each class's share.

        Flagged pixels count only towards the area, and their own columns.
        """
        import pandas as pd

        inside = self.leaf_image > 0
        leaf, leaves = self.leaf_image[inside].astype(np.intp) - 1, int(self.leaf_image.max())
        kinds = 2 if self.classes is None else len(self.classes) + 1
        flags, trusted = self.flags[inside], self.labels * (self.flags == 0)
        counts = np.bincount(leaf * kinds + trusted[inside], minlength=leaves * kinds)
        counts = counts.reshape(leaves, kinds)
        area, answered = counts.sum(axis=1), counts[:, 1:]
        columns: dict[str, Array] = {"leaf": np.arange(1, leaves + 1), "area_px": area}
        if self.pixel_mm is not None:
            columns["area_mm2"] = area * self.pixel_mm**2
        columns["severity_percent"] = columns["lesions"] = np.full(leaves, np.nan)
        with np.errstate(invalid="ignore"):
            if self.values is not None:
                values = np.where(trusted[inside], self.values[inside], 0)
                totals = np.bincount(leaf, values, minlength=leaves)
                columns["mean_value"] = totals / answered[:, 0]
            if self.severity.healthy:
                columns |= self._disease(trusted, answered)
            for index, name in enumerate([] if self.classes is None else self.classes):
                columns[f"share_{name}_percent"] = 100 * answered[:, index] / answered.sum(axis=1)
        flagged = np.flatnonzero(flags)
        bits = {"flagged": sum(FLAGS.values()), **FLAGS}
        marked = {
            f"{name}_px": np.bincount(leaf[flagged[flags[flagged] & bit > 0]], minlength=leaves)
            for name, bit in bits.items()
        }
        return pd.DataFrame(columns | {"no_data_px": counts[:, 0] - marked["flagged_px"]} | marked)

    def _disease(self, labels: Array, answered: Array) -> dict[str, Array]:
        from scipy import ndimage

        leaves, classes = answered.shape
        diseased = self.severity.diseased(classes)
        sick, well = (
            answered[:, diseased].sum(axis=1),
            answered[:, self.severity.healthy].sum(axis=1),
        )
        spots = np.isin(np.arange(-1, classes), diseased)[labels]
        lesions, count = ndimage.label(spots, NEIGHBOURS)
        leaf_of_lesion = np.zeros(count + 1, np.intp)
        leaf_of_lesion[lesions[spots]] = self.leaf_image[spots]
        leaf_of_lesion[np.bincount(lesions[spots], minlength=count + 1) < SMALLEST_LESION] = 0
        return {
            "severity_percent": 100 * sick / (sick + well),
            "lesions": np.bincount(leaf_of_lesion, minlength=leaves + 1)[1:],
        }
