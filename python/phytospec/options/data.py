"""How cubes and tables become samples."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from phytospec.options.cubes import CubeOptions, MaskOptions
from phytospec.options.declaring import Options, option
from phytospec.options.maps import BackendOptions

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from phytospec.aliases import DataSource, PathLike

Per = Literal["pixel", "region", "cube", "random", "interior", "sample"]


@dataclass(frozen=True)
class SeedOptions(Options):
    seed: int = option(0, int, "The seed of every random choice.", limits=(0, 2**32 - 1))


@dataclass(frozen=True, kw_only=True)
class SamplingOptions(SeedOptions):
    max_pixels: int | None = option(
        None, int, "The most pixels to draw from all the cubes together. 0 takes every one."
    )


@dataclass(frozen=True, kw_only=True)
class AreaOptions(CubeOptions, MaskOptions):
    labels: ArrayLike | PathLike | None = option(
        None,
        Path,
        "A label image or outlines. For spectrometer files, a sheet of labels.",
        accepts="path or array_like of shape (lines, samples)",
    )
    per: Per | None = option(
        None,
        str,
        "What one spectrum stands for: a pixel; the mean of a connected region or of a cube; "
        "the mean of a square, placed at random or in the interior (clear of veins and "
        "edges); or one of a sample of pixels. By default, pixel if there are labels, and "
        "otherwise cube.",
        choices=get_args(Per),
    )
    regions: int | None = option(
        None,
        int,
        "How many squares to draw from each leaf or label, or how many pixels from each cube.",
    )
    size: int | None = option(
        None, int, "The side in pixels of a square, a patch or a plant's image."
    )


@dataclass(frozen=True)
class ExtractOptions(SamplingOptions, AreaOptions):
    labels: ArrayLike | PathLike | None = None
    per: Per | None = None
    _: KW_ONLY
    seed: int = 0
    drawn: bool = option(
        True,
        None,
        "Whether labels drawn in the viewer replace those that a study names.",
        accepts="bool",
    )


@dataclass(frozen=True, kw_only=True)
class DataOptions(AreaOptions):
    stride: int | None = option(None, int, "The step from one patch to the next, in pixels.")
    series: str | None = option(
        None, str, "A column, such as the plant, whose rows together make one time series."
    )
    time: str | None = option(None, str, "The column, such as the day, that orders a series.")


@dataclass(frozen=True, kw_only=True)
class PredictOptions(DataOptions, BackendOptions):
    pass


@dataclass(frozen=True)
class GradCamOptions(DataOptions):
    most: int = option(8, None, "The most samples to show.", accepts="int")


@dataclass(frozen=True, kw_only=True)
class IntervalOptions(PredictOptions):
    level: float = option(0.9, float, "The share of true numbers that the intervals should hold.")


@dataclass(frozen=True)
class TransferOptions(DataOptions):
    reference: DataSource | None = option(
        None,
        Path,
        "The same samples measured on the old instrument, in the same order or with the same ids.",
        accepts="Spectra, Study, path or array_like of shape (n, bands)",
    )
    target: str | None = option(None, str, "A column of the new data that holds known answers.")
