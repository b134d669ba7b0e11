"""How cubes are mapped and measured, one at a time or as a trial."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Literal

from phytospec.options.cubes import CubeOptions, MaskOptions, ReferenceOptions, WavelengthOptions
from phytospec.options.declaring import Options, option

if TYPE_CHECKING:
    from collections.abc import Iterable

    from distributed import Client
    from distributed.deploy.cluster import Cluster
    from numpy.typing import ArrayLike

    from phytospec.aliases import PathLike
    from phytospec.data.cube import Reference
    from phytospec.measure.severity import ClassNames
    from phytospec.segment.regions import MaskChoice

LEAST_LESION = 4  # Pixels. Smaller specks are mostly noise.


@dataclass(frozen=True, kw_only=True)
class BackendOptions(Options):
    backend: Literal["auto", "native", "jax"] = option(
        "auto",
        str,
        "What does the work: native (C++) or jax. With auto, heavy work goes to any GPU.",
        choices=("auto", "native", "jax"),
    )


@dataclass(frozen=True, kw_only=True)
class PredictorOptions(BackendOptions):
    smooth: float = option(
        0, float, "Smooth the map with a Gaussian blur of this many pixels.", limits=(0, 100)
    )


@dataclass(frozen=True, kw_only=True)
class LeafOptions(Options):
    split: bool = option(True, bool, "Separate leaves that touch.")
    window: int | None = option(
        None,
        int,
        "How many lines to work on at once. It changes the memory used, but not the result.",
        limits=(1, 10000000),
    )


@dataclass(frozen=True, kw_only=True)
class FindLeavesOptions(WavelengthOptions, LeafOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class RegionOptions(LeafOptions, MaskOptions):
    least_lesion: int = option(
        LEAST_LESION, int, "The fewest pixels that count as a lesion.", limits=(1, 10**9)
    )


@dataclass(frozen=True, kw_only=True)
class SeverityOptions(Options):
    healthy: ClassNames = option(None, list[str], "The classes that severity counts as healthy.")
    ignore: ClassNames = option(
        None, list[str], "Classes that severity leaves out, such as shadow."
    )


@dataclass(frozen=True, kw_only=True)
class FigureOptions(Options):
    figures: str | Iterable[str] | None = option(
        None, list[str], "The formats to save figures in: png (the default), svg or pdf."
    )


@dataclass(frozen=True)
class MapOptions(CubeOptions, PredictorOptions, RegionOptions, SeverityOptions):
    mask: MaskChoice = "auto"
    _: KW_ONLY
    leaf_image: ArrayLike | PathLike | None = option(
        None,
        None,
        "Each pixel's leaf number, or 0. It replaces the mask.",
        accepts="path or array_like of shape (lines, samples)",
    )


@dataclass(frozen=True)
class StreamOptions(ReferenceOptions, PredictorOptions):
    white: Reference | None = None
    dark: Reference | None = None


@dataclass(frozen=True, kw_only=True)
class JobOptions(PredictorOptions, RegionOptions):
    """With the model and a cube's own settings, these decide what a batch writes for the cube."""

    indices: str | Iterable[str] | None = option(
        None, list[str], "The vegetation indices to give for each leaf, such as NDVI,PRI."
    )
    format: Literal["tiff", "envi"] = option(
        "tiff", str, "The format of the maps: tiff or envi.", choices=("tiff", "envi")
    )


@dataclass(frozen=True, kw_only=True)
class TrialOptions(Options):
    plant: str | Iterable[str] | None = option(
        None,
        list[str],
        "The columns that identify a plant. By default, plant within its treatment and block.",
    )
    time: str | None = option(None, str, "The column of days or dates. By default, day or date.")
    by: str | Iterable[str] | None = option(
        None, list[str], "The columns to group the results by. By default, treatment and genotype."
    )
    block: str | Iterable[str] | None = option(
        None, list[str], "The columns that name a block. By default, plate, block and the like."
    )
    control: str | None = option(
        None,
        str,
        "The genotype or treatment to compare the others with. By default, control or WT.",
    )
    cotton: bool = option(False, bool, "Show the cotton disease index in the report.")
    grades: str | Iterable[float] | None = option(
        None,
        str,
        "The severities, in percent, above which each grade starts. A leaf above the first "
        "has symptoms. By default, 3,10,25,50.",
        accepts="str or list of float",
    )
    first_grade: int = option(0, int, "The grade of a leaf without symptoms.")
    visual_percent: str | None = option(
        None, str, "A column of severities scored by eye, to compare the maps with."
    )
    visual_grade: str | None = option(
        None, str, "A column of grades scored by eye, on the same scale as the grades here."
    )
    visual_cotton: str | None = option(
        None, str, "A column of visual grades from 0 to 3, by the share of leaves with symptoms."
    )


@dataclass(frozen=True, kw_only=True)
class BatchOptions(CubeOptions, TrialOptions, FigureOptions, JobOptions, SeverityOptions):
    show_labels: bool = option(False, bool, "Draw a study's labels beside each map.")
    note: str = option("", str, "A remark for the top of the report.")
    scheduler: PathLike | Client | Cluster | None = option(
        None,
        str,
        "The address or JSON file of a Dask scheduler, to map on a cluster.",
        accepts="str, path or Dask cluster",
    )
