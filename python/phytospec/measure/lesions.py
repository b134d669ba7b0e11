"""A map's lesions: connected areas of diseased pixels within one leaf."""

from typing import Any

import numpy as np

from phytospec.aliases import Array, Mask
from phytospec.measure.flags import FLAGS, counted_labels
from phytospec.measure.severity import Severity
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


def _areas(
    labels: Array, flags: Array, leaves: Array, severity: Severity, classes: int
) -> tuple[Array, Mask]:
    """The leaves' numbers where they may have lesions, and the doubtful pixels among those."""
    spots, counted = np.zeros(labels.shape, bool), counted_labels(labels, flags, severity, classes)
    for index in severity.diseased(classes) if severity.healthy else []:
        spots |= counted == index + 1
    doubtful = np.zeros_like(spots)
    if flags.any():
        odd = np.flatnonzero(flags == FLAGS["unfamiliar"])
        doubtful.flat[odd] = np.isin(labels.flat[odd] - 1, severity.healthy)
    return leaves * (spots | doubtful), doubtful


def _are_lesions(totals: Totals, least: int) -> Mask:
    """A lesion takes in the unfamiliar tissue that it touches, such as its dead centre."""
    area = totals["area"]
    return np.asarray((area >= least) & (totals["doubtful"] <= _MOST_DOUBTFUL * area))


def lesion_image(
    labels: Array, flags: Array, leaves: Array, severity: Severity, classes: int, least: int
) -> Array:
    """For a whole map: each pixel's row in the table of lesions, from 1."""
    image, doubtful = _areas(labels, flags, leaves, severity, classes)
    runs = Runs.of(image)
    of_runs = {"value": runs.values, "area": runs.lengths, "doubtful": runs.sums(doubtful)}
    totals = combined(of_runs, runs.pieces)
    kept = np.flatnonzero(_are_lesions(totals, least))
    rows = np.zeros(len(totals["area"]), np.int32)
    rows[kept[totals["value"][kept].argsort(kind="stable")]] = 1 + np.arange(len(kept))
    return runs.paint(rows[runs.pieces])


class Lesions:
    """A sink. Without a severity, it finds none."""

    def __init__(self, info: MapInfo) -> None:
        self._info, self._seams = info, Seams()
        self._found: list[Totals] = []

    def write(self, window: MapWindow) -> None:
        info = self._info
        image, doubtful = _areas(
            window.labels, window.flags, window.leaves, info.severity, info.outputs
        )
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
        is_finished = _are_lesions(totals, info.least_lesion)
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
        parts = [*self._found, chosen(joined, _are_lesions(joined, self._info.least_lesion))]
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
