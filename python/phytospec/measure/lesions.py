"""A map's lesions: connected areas of diseased pixels within one leaf."""

from typing import Any

import numpy as np

from phytospec.aliases import Array, Mask
from phytospec.measure.flags import FLAGS, counted_labels
from phytospec.measure.sinks import MapInfo, MapWindow
from phytospec.segment.pieces import Seams, Totals, chosen, combined
from phytospec.segment.runs import Runs

_MOST_DOUBTFUL = 0.85  # Of a lesion's area.


def sized(name: str, pixels: Array, pixel_mm: float | None) -> dict[str, Array]:
    """A column in pixels and, if their size is known, one in mm2."""
    columns = {f"{name}_px": pixels}
    if pixel_mm is not None:
        columns[f"{name}_mm2"] = pixels * pixel_mm**2
    return columns


class Lesions:
    """A sink. Without a severity, it finds none."""

    def __init__(self, info: MapInfo) -> None:
        self._info, self._seams = info, Seams()
        self._diseased = info.severity.diseased(info.outputs) if info.severity.healthy else []
        self._found: list[Totals] = []

    def _are_lesions(self, totals: Totals) -> Mask:
        """A lesion takes in the unfamiliar tissue that it touches, such as its dead centre."""
        area = totals["area"]
        is_mostly_doubt = totals["doubtful"] > _MOST_DOUBTFUL * area
        return np.asarray((area >= self._info.least_lesion) & ~is_mostly_doubt)

    def write(self, window: MapWindow) -> None:
        spots = np.zeros(window.labels.shape, bool)
        labels = counted_labels(
            window.labels, window.flags, self._info.severity, self._info.outputs
        )
        for index in self._diseased:
            spots |= labels == index + 1
        doubtful = np.zeros_like(spots)
        if window.flags.any():
            odd = np.flatnonzero(window.flags == FLAGS["unfamiliar"])
            doubtful.flat[odd] = np.isin(window.labels.flat[odd] - 1, self._info.severity.healthy)
        image = window.leaves * (spots | doubtful)
        runs = Runs.of(image)
        first, line, left = runs.places(window.lines.start)
        of_runs: dict[str, Any] = {
            "first": first,
            "value": runs.values,
            "area": runs.lengths,
            "doubtful": runs.sums(doubtful).astype(np.int32),
            "line_sum": line * runs.lengths,
            "sample_sum": (2 * left + runs.lengths - 1) * runs.lengths // 2,
        }
        totals = combined(of_runs, runs.pieces)
        is_finished = self._are_lesions(totals)
        is_finished[self._seams.add(image, runs, totals)] = False
        self._found.append(chosen(totals, is_finished))

    def table(self) -> dict[str, Array]:
        """Each lesion's leaf, number, area and centre. Those of a leaf are in reading order.

        `doubtful` are its unfamiliar pixels that were called healthy.
        Call it once, after the last window.
        """
        if not self._found:  # The map of a stream may have no lines.
            return dict.fromkeys(["leaf", "lesion", "area_px", "doubtful"], np.empty(0, np.intp))
        _, joined = self._seams.join()
        parts = [*self._found, chosen(joined, self._are_lesions(joined))]
        # A mosaic has millions of lesions, so its columns are moved one at a time.
        found = {name: np.concatenate([part.pop(name) for part in parts]) for name in joined}
        order = np.lexsort((found.pop("first"), found["value"]))
        found = {name: found.pop(name)[order] for name in list(found)}
        leaf, area = found["value"], found["area"]
        return {
            "leaf": leaf,
            "lesion": 1 + np.arange(len(leaf)) - np.searchsorted(leaf, leaf),
            **sized("area", area, self._info.pixel_mm),
            "line_px": (found["line_sum"] / area).round().astype(int),
            "sample_px": (found["sample_sum"] / area).round().astype(int),
            "doubtful": found["doubtful"],
        }
