"""A map on its way, window by window, to arrays, files and measurements."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, Protocol

import numpy as np

from phytospec.aliases import Array, Floats, Image
from phytospec.io.geography import Geography
from phytospec.io.scratch import ScratchImage
from phytospec.measure.severity import Severity
from phytospec.options.maps import LEAST_LESION
from phytospec.segment.regions import Regions

_MOST_BYTES_IN_MEMORY = 1 << 30


class MapInfo(NamedTuple):
    """All that a sink may need before the first window."""

    regions: Regions
    classes: Array | None  # None for a regressor.
    severity: Severity
    pixel_mm: float | None = None
    geography: Geography | None = None
    least_lesion: int = LEAST_LESION

    @property
    def outputs(self) -> int:
        return 1 if self.classes is None else len(self.classes)

    @property
    def label_type(self) -> np.dtype[Any]:
        return np.min_scalar_type(self.outputs)


@dataclass(eq=False)
class MapWindow:
    lines: slice
    regions: Regions
    labels: Array  # 0 = no answer, i + 1 = classes[i]; 1 for a regressor's answer
    flags: Array
    values: Floats  # (lines, samples, outputs). Without an answer, 0 for classes and else NaN.

    @cached_property
    def leaves(self) -> Array:
        return self.regions.image[self.lines]


class Sink(Protocol):
    def write(self, window: MapWindow) -> None:
        """It gets every window once, from the top down."""


def send(windows: Iterable[MapWindow], sinks: Sequence[Sink]) -> None:
    for window in windows:
        for sink in sinks:
            sink.write(window)


class MapArrays:
    """Keeps the whole map. One that would crowd the memory goes to temporary files."""

    def __init__(self, info: MapInfo) -> None:
        self._info = info
        self._images: list[Any] = []

    @property
    def images(self) -> Sequence[Image]:
        """The labels, the flags and the values."""
        return self._images

    def write(self, window: MapWindow) -> None:
        parts, windows = [window.labels, window.flags, window.values], self._info.regions.windows
        if len(windows) == 1:
            self._images = parts
            return
        if not self._images:
            size = prod(windows.shape) * sum(part[0, 0].nbytes for part in parts)
            blank = np.empty if size <= _MOST_BYTES_IN_MEMORY else ScratchImage
            self._images = [blank(windows.shape + part.shape[2:], part.dtype) for part in parts]
        for image, part in zip(self._images, parts, strict=True):
            image[window.lines] = part
