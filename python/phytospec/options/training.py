"""How models are trained and scored.

Options that may be given by position are in the order of their classes, from the last base to the
first. That is why some bases are named again.
"""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

from phytospec.options.cubes import CubeOptions, MaskOptions
from phytospec.options.data import DataOptions, SamplingOptions, SeedOptions
from phytospec.options.declaring import Options, option
from phytospec.options.maps import SeverityOptions

if TYPE_CHECKING:
    from collections.abc import Iterable

    from phytospec.aliases import PathLike
    from phytospec.measure.severity import ClassNames


@dataclass(frozen=True)
class TargetOptions(Options):
    target: str | None = option("label", str, "The column to predict.")
    group: str | None = option(
        None, str, "A column whose rows never part across folds, such as the plant."
    )


@dataclass(frozen=True)
class RecipeOptions(Options):
    recipe: Any = option(
        "auto",
        str,
        "A TOML file, or a name that `phytospec recipe` lists. In Python, also an estimator.",
    )


@dataclass(frozen=True)
class GridOptions(Options):
    grid: Any = option(
        None,
        str,
        "A method's name for all its tables, one table's name, or a TOML file. In Python, also a "
        "dictionary of axes.",
    )


@dataclass(frozen=True, kw_only=True)
class SampleOptions(DataOptions, SamplingOptions, TargetOptions):
    max_pixels: int | None = 30_000
    task: Literal["classify", "regress"] | None = option(
        None, str, "classify or regress. By default, the target decides."
    )
    pixel_noise: bool = option(
        True, bool, "Join means of areas with copies that have their pixels' noise."
    )


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(Options):
    """Each goes to the recipe's network, as its argument of the same name."""

    epochs: int | None = option(None, int, "Overrides the recipe's.")
    patience: int | None = option(
        None, int, "Stop a network after this many epochs without progress."
    )
    checkpoint: PathLike | None = option(
        None, None, "A folder that keeps unfinished work, to resume from."
    )


@dataclass(frozen=True, kw_only=True)
class FitOptions(SampleOptions, NetworkOptions, SeedOptions, RecipeOptions, TargetOptions):
    leaf_scores: bool = option(
        False, bool, "Learn diseased pixels from each cube's diseased percentage."
    )
    trace_back: bool = option(
        False, bool, "Let a later day's lesions label the same tissue on earlier days."
    )
    context: bool = option(
        True, bool, "From label images, also learn from each pixel's neighbours, if the recipe can."
    )


@dataclass(frozen=True, kw_only=True)
class TrainOptions(SeverityOptions, FitOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class FoldOptions(Options):
    folds: int = option(5, int, "The most folds.")
    split: Literal["grouped", "random"] = option(
        "grouped",
        str,
        "grouped; or random, as in many papers, which flatters a model.",
        choices=("grouped", "random"),
    )


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(FoldOptions, FitOptions):
    hold_out: str | None = option(
        None, str, "A column such as the day or site, or COLUMN=VALUE, to test as unseen."
    )
    permutations: int = option(0, int, "Repeat it so often with shuffled targets, for a p-value.")


@dataclass(frozen=True, kw_only=True)
class CompareOptions(
    FoldOptions, SampleOptions, NetworkOptions, SeedOptions, GridOptions, TargetOptions
):
    recipe: Any = option(
        None, str, "Gives the model of rows that name none, in place of the grid's."
    )
    healthy: ClassNames = option(None, list[str], "The classes that tables count as healthy.")
    unseen: str | None = option(
        None, str, "COLUMN=VALUE, or COLUMN for its last value: what a table tests as unseen."
    )


@dataclass(frozen=True, kw_only=True)
class BandOptions(FoldOptions, SampleOptions, SeedOptions, TargetOptions):
    counts: str | Iterable[int] | None = option(
        None, str, "The numbers of filters to try, such as 3,4,6. By default, 2 to 10."
    )
    fwhm: float = option(10, float, "The width of each filter, in nm.", limits=(0.1, 1000))
    recipe: Any = option("auto", str, "The model of the chosen bands.")


@dataclass(frozen=True)
class ExploreOptions(CubeOptions, MaskOptions):
    controls: str | None = option(
        None, str, "COLUMN=VALUE: the rows that others are compared with."
    )
    _: KW_ONLY
    clusters: int = option(5, int, "The number of clusters.", limits=(2, 20))
    seed: int = option(0, int, "Fixes every random choice.", limits=(0, 2**32 - 1))
