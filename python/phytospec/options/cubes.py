"""How a cube is calibrated, and which of its pixels count."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from phytospec.options.declaring import Options, option

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from pandas import DataFrame

    from phytospec.aliases import PathLike
    from phytospec.data.cube import Reference
    from phytospec.data.panel import Rectangle, Reflectance
    from phytospec.segment.regions import MaskChoice


@dataclass(frozen=True, kw_only=True)
class ReferenceOptions(Options):
    white: Reference | None = option(
        None,
        Path,
        "The white reference, for calibration.",
        accepts="path, Cube or array_like of shape (..., bands)",
    )
    dark: Reference | None = option(
        None,
        Path,
        "The dark reference, for calibration.",
        accepts="path, Cube or array_like of shape (..., bands)",
    )
    panel_reflectance: Reflectance | None = option(
        None,
        str,
        "The reflectance of the panel or the white reference: a fraction, or a file of "
        "wavelengths and fractions. By default, 1.",
        accepts="float, path or array_like of shape (bands,)",
    )
    exposure: float | None = option(
        None, float, "The scene's exposure time. By default, it is read from the header."
    )
    white_exposure: float | None = option(
        None, float, "The white reference's exposure time, in the same unit."
    )


@dataclass(frozen=True, kw_only=True)
class CalibrationOptions(ReferenceOptions):
    panel: Rectangle | None = option(
        None,
        str,
        "A reference panel within the scene, as x,y,width,height in pixels.",
        accepts="str, four ints or a pair of slices",
    )


@dataclass(frozen=True, kw_only=True)
class WavelengthOptions(Options):
    wavelengths: ArrayLike | PathLike | None = option(
        None,
        str,
        "Each band's wavelength in nm, in place of the data's own: a file, or a list with commas.",
        accepts="path or array_like of shape (bands,)",
    )


@dataclass(frozen=True, kw_only=True)
class CubeOptions(WavelengthOptions, CalibrationOptions):
    """A study's optional columns. They apply where the study gives no value."""

    pixel_mm: float | None = option(
        None,
        float,
        "The side of a pixel in mm, for areas in mm2. By default, it comes from any map "
        "coordinates.",
    )
    layout: PathLike | DataFrame | None = option(
        None,
        Path,
        "Says what lies where in each image: a sheet of wells or boxes, or polygons.",
        accepts="path or DataFrame",
    )
    align_bands: bool | None = option(
        None, bool, "Align the bands of a camera that has a lens for each."
    )


@dataclass(frozen=True, kw_only=True)
class MaskOptions(Options):
    mask: MaskChoice = option(
        "auto",
        str,
        "The pixels to use: auto finds the leaves, none takes every pixel, and an image gives"
        " those that are not 0.",
        accepts="'auto', None, path, array_like of shape (lines, samples) or callable",
        in_python="A function from a cube to such an image works too.",
    )


@dataclass(frozen=True, kw_only=True)
class ViewOptions(CubeOptions, MaskOptions):
    labels: Path | None = option(None, Path, "A cube's labels, to start from.")
