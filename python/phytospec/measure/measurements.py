"""What a map says about each leaf, and each lesion."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats, Indices
from phytospec.measure.flags import FLAGS
from phytospec.measure.severity import SMALLEST_LESION, Severity


class _Runs(NamedTuple):
    """Stretches of a line in which some images are all constant. Far fewer than their pixels."""

    starts: Indices
    lengths: Indices

    @classmethod
    def of(cls, *images: Array) -> "_Runs":
        is_new = np.zeros(images[0].shape, bool)
        is_new[:, 0] = True
        for image in images:
            is_new[:, 1:] |= image[:, 1:] != image[:, :-1]
        starts = np.flatnonzero(is_new)
        return cls(starts, np.diff(starts, append=is_new.size))

    def read(self, image: Array) -> Indices:
        return image.take(self.starts).astype(np.intp)


def lesion_table(leaf_image: Array, spots: Array, pixel_mm: float | None) -> pd.DataFrame:
    """A row for each connected area of `spots` within one leaf."""
    from skimage.measure import label

    areas = label(leaf_image * spots, connectivity=2)
    runs = _Runs.of(areas)
    runs = _Runs(*(each[runs.read(areas) > 0] for each in runs))
    lesion = runs.read(areas) - 1
    sizes, leaf = np.bincount(lesion, runs.lengths), np.zeros(lesion.max(initial=-1) + 1, np.intp)
    leaf[lesion] = runs.read(leaf_image)
    kept = np.flatnonzero(sizes >= SMALLEST_LESION)
    kept = kept[leaf[kept].argsort(kind="stable")]
    leaf, (lines, samples) = leaf[kept], np.divmod(runs.starts, spots.shape[1])
    columns = {"leaf": leaf, "lesion": 1 + np.arange(len(leaf)) - np.searchsorted(leaf, leaf)}
    columns |= _sized("area", sizes[kept].astype(int), pixel_mm)
    for name, places in (("line_px", lines), ("sample_px", samples + (runs.lengths - 1) / 2)):
        centres = np.bincount(lesion, places * runs.lengths) / sizes
        columns[name] = centres[kept].round().astype(int)
    return pd.DataFrame(columns)


def _sized(name: str, pixels: Array, pixel_mm: float | None) -> dict[str, Array]:
    return {f"{name}_px": pixels} | (
        {} if pixel_mm is None else {f"{name}_mm2": pixels * pixel_mm**2}
    )


class LeafCounts:
    """Each leaf's pixels by label and by flag. Flagged ones have no label here."""

    def __init__(self, leaf_image: Array, labels: Array, flags: Array, kinds: int) -> None:
        self._runs = runs = _Runs.of(leaf_image, labels, flags)
        self._leaf, self._flags = runs.read(leaf_image), runs.read(flags)
        self._labels = runs.read(labels) * (self._flags == 0)
        self._size = int(self._leaf.max()) + 1
        places = self._leaf * (kinds + 1) + self._labels
        counts = np.bincount(places, runs.lengths, self._size * (kinds + 1)).astype(int)
        counts = counts.reshape(self._size, -1)
        self.numbers = np.flatnonzero(counts[1:].any(axis=1)) + 1
        self._counts = counts[self.numbers]

    def _total(self, of_runs: Array) -> Array:
        return np.bincount(self._leaf, of_runs, self._size)[self.numbers]

    def severity_counts(self, severity: Severity) -> tuple[Array, Array]:
        """The diseased pixels, and those that severity counts at all."""
        answered = self._counts[:, 1:]
        sick = answered[:, severity.diseased(answered.shape[1])].sum(axis=1)
        return sick, sick + answered[:, severity.healthy].sum(axis=1)

    @np.errstate(invalid="ignore")
    def table(
        self,
        classes: Array | None,
        severity: Severity,
        values: Floats | None,
        lesions: pd.DataFrame,
        pixel_mm: float | None,
    ) -> pd.DataFrame:
        answered = self._counts[:, 1:]
        columns = {"leaf": self.numbers} | _sized("area", self._counts.sum(axis=1), pixel_mm)
        columns["severity_percent"] = columns["lesions"] = np.full(len(answered), np.nan)
        more: dict[str, Array] = {}
        if values is not None:
            sums = np.add.reduceat(values.ravel(), self._runs.starts, dtype=np.float64)
            columns["mean_value"] = self._total(np.where(self._labels, sums, 0)) / answered[:, 0]
        if severity.healthy:
            sick, counted = self.severity_counts(severity)
            leaf, sizes = np.searchsorted(self.numbers, lesions["leaf"]), lesions["area_px"]
            count, largest = np.bincount(leaf, minlength=len(sick)), np.zeros_like(sick)
            np.maximum.at(largest, leaf, sizes.to_numpy())
            columns |= {"severity_percent": 100 * sick / counted, "lesions": count}
            more = {"diseased_px": sick, "counted_px": counted}
            more |= _sized("mean_lesion", np.bincount(leaf, sizes, len(sick)) / count, pixel_mm)
            more |= _sized("largest_lesion", largest, pixel_mm)
        for index, name in enumerate([] if classes is None else classes):
            columns[f"share_{name}_percent"] = 100 * answered[:, index] / answered.sum(axis=1)
        marked = {
            f"{name}_px": self._total(self._runs.lengths * (self._flags & bit > 0)).astype(int)
            for name, bit in {"flagged": sum(FLAGS.values()), **FLAGS}.items()
        }
        no_data = self._counts[:, 0] - marked["flagged_px"]
        return pd.DataFrame(columns | {"no_data_px": no_data} | marked | more)
