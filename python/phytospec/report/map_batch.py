"""Mapping a study's cubes a few at a time, so that reading, computing and writing overlap."""

import threading
import warnings
from collections.abc import Generator
from typing import Any, NamedTuple

from phytospec.data.capture import Capture
from phytospec.data.study import Study
from phytospec.leaves.mask import MaskChoice
from phytospec.report.map_folder import MapFolder, Section
from phytospec.threads import map_on_threads
from phytospec.workflows.model import Model

_MOST_AT_ONCE = 4


class Mapped(NamedTuple):
    capture: Capture
    section: Section | None  # None if the cube failed, or has no leaf.
    warnings: list[str]
    error: ValueError | OSError | None


def map_study(
    folder: MapFolder, model: Model, study: Study, mask: MaskChoice, smooth: float, backend: str
) -> Generator[Mapped, None, None]:
    """Write each cube's files, and yield what became of it, in the study's order."""
    own, show = threading.local(), warnings.showwarning

    def note(message: Any, category: type[Warning], *rest: Any, **more: Any) -> None:
        if category is UserWarning and getattr(own, "warnings", None) is not None:
            own.warnings.append(str(message))
        else:
            show(message, category, *rest, **more)

    def map_one(capture: Capture) -> Mapped:
        noted: list[str] = []
        own.warnings = noted
        try:
            try:
                cube = study.open(capture)
                found = model.map(
                    cube, mask, smooth=smooth, backend=backend, pixel_mm=capture.pixel_mm
                )
            except (ValueError, OSError) as error:
                return Mapped(capture, None, noted, error)
            has_leaf = found.mask is None or found.mask.any()
            return Mapped(
                capture, folder.write(capture, cube, found) if has_leaf else None, noted, None
            )
        finally:
            own.warnings = None

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = note
        yield from map_on_threads(map_one, study.captures, "Mapping cubes", _MOST_AT_ONCE)
