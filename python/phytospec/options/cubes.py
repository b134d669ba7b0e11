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
    white: Reference | None = option(None, Path, "The white reference.")
    dark: Reference | None = option(None, Path, "The dark reference.")
    panel_reflectance: Reflectance | None = option(
        None, str, "Of the panel or the white reference: a number or a file. By default, 1."
    )
    exposure: float | None = option(
        None, float, "The scene's exposure time. By default, its header's."
    )
    white_exposure: float | None = option(None, float, "The white reference's exposure time.")


@dataclass(frozen=True, kw_only=True)
class CalibrationOptions(ReferenceOptions):
    panel: Rectangle | None = option(None, str, "A panel in the scene, as x,y,width,height.")


@dataclass(frozen=True, kw_only=True)
class WavelengthOptions(Options):
    wavelengths: ArrayLike | PathLike | None = option(
        None, str, "One for each band, in place of the data's own: a file, or a list with commas."
    )


@dataclass(frozen=True, kw_only=True)
class CubeOptions(WavelengthOptions, CalibrationOptions):
    """A study's optional columns. They apply where the study gives no value."""

    pixel_mm: float | None = option(
        None, float, "The side of a pixel, for areas in mm2. By default, from any map coordinates."
    )
    layout: PathLike | DataFrame | None = option(
        None, Path, "Names the places in each image: a sheet of wells or boxes, or polygons."
    )
    align_bands: bool | None = option(
        None, bool, "Lay the bands of a camera with several lenses on each other."
    )


@dataclass(frozen=True, kw_only=True)
class MaskOptions(Options):
    mask: MaskChoice = option(
        "auto", str, "auto (the leaves), none, or an image. In Python, also a function of the cube."
    )


@dataclass(frozen=True, kw_only=True)
class ViewOptions(CubeOptions, MaskOptions):
    labels: Path | None = option(None, Path, "A cube's labels, to start from.")
