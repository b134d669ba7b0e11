"""A reference panel: its place in a scene, and its reflectance."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats, PathLike
from phytospec.io.text import parse_number

# "x,y,width,height" in pixels from the top left, those four numbers, or (lines, samples) slices.
type Rectangle = str | Sequence[int] | tuple[slice, slice]
type Reflectance = ArrayLike | PathLike


def panel_slices(panel: Rectangle, lines: int, samples: int) -> tuple[slice, slice]:
    parts = re.split(r"[,;\s]+", panel.strip("()[] ")) if isinstance(panel, str) else list(panel)
    if len(parts) == 2 and isinstance(parts[0], slice) and isinstance(parts[1], slice):
        (top, bottom, _), (left, right, _) = parts[0].indices(lines), parts[1].indices(samples)
    elif len(parts) == 4 and all(str(part).isdecimal() for part in parts):
        left, top, width, height = (int(str(part)) for part in parts)
        right, bottom = left + width, top + height
    else:
        raise ValueError(f"The panel must be x,y,width,height in whole pixels, not {panel!r}.")
    if not (left < right <= samples and top < bottom <= lines):
        raise ValueError(
            f"The panel {panel!r} (x,y,width,height) is empty, or reaches outside the scene, "
            f"which is {samples} wide and {lines} high."
        )
    return slice(top, bottom), slice(left, right)


def panel_spectrum(reflectance: Reflectance, bands: int, wavelengths: Floats | None) -> Floats:
    """The panel's reflectance, as a fraction, for one band or for each."""
    if isinstance(reflectance, str) and (number := parse_number(reflectance)) is not None:
        reflectance = number
    if isinstance(reflectance, str | os.PathLike):
        values = _read_certificate(Path(reflectance), wavelengths)
    else:
        values = np.atleast_1d(np.asarray(reflectance, np.float64))
    if values.shape not in ((1,), (bands,)):
        raise ValueError(f"The panel reflectance has {values.size} values for {bands} bands.")
    if not ((values > 0) & (values <= 1.5)).all():
        raise ValueError(
            f"The panel reflectance must be a fraction above 0, such as 0.5 for 50%, but it runs "
            f"from {values.min():g} to {values.max():g}."
        )
    return values


def _read_certificate(path: Path, wavelengths: Floats | None) -> Floats:
    from phytospec.io.spectra_table import read_curve

    if wavelengths is None:
        raise ValueError(f"The cube has no wavelengths to match {path} to. Give a number instead.")
    known, values = read_curve(path)
    if wavelengths.min() < known[0] - 1 or wavelengths.max() > known[-1] + 1:
        raise ValueError(
            f"{path} covers {known[0]:g}-{known[-1]:g} nm, but the cube needs "
            f"{wavelengths.min():g}-{wavelengths.max():g} nm."
        )
    return np.interp(wavelengths, known, values / 100 if np.median(values) > 1.5 else values)
