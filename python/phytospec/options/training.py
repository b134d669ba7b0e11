"""How models are trained and scored.

Options that may be given by position are in the order of their classes, from the last base to the
first. That is why some bases are named again.
"""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Literal

from phytospec.options.cubes import CubeOptions, MaskOptions
from phytospec.options.data import DataOptions, SamplingOptions, SeedOptions
from phytospec.options.declaring import Options, option
from phytospec.options.maps import SeverityOptions

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from sklearn.base import BaseEstimator

    from phytospec.aliases import PathLike
    from phytospec.measure.severity import ClassNames
    from phytospec.training.recipes import Recipe

type RecipeChoice = PathLike | BaseEstimator | Recipe


@dataclass(frozen=True)
class TargetOptions(Options):
    target: str | None = option("label", str, "The column to predict.")
    group: str | None = option(
        None, str, "A column, such as the plant, whose rows stay together when data are held out."
    )


@dataclass(frozen=True)
class RecipeOptions(Options):
    recipe: RecipeChoice = option(
        "auto",
        str,
        "The method: a TOML file, or a built-in name such as auto or pls. The command "
        "'phytospec recipe' lists them.",
        accepts="str, path or estimator",
        in_python="A scikit-learn estimator or Pipeline works too.",
    )


@dataclass(frozen=True)
class GridOptions(Options):
    grid: PathLike | Mapping[str, Sequence[str | BaseEstimator]] | None = option(
        None,
        str,
        "The methods to compare: a built-in grid, one of its tables, or a TOML file. The "
        "command 'phytospec grid' lists them.",
        accepts="str, path or dict",
        in_python="A dictionary gives each axis a list of names or estimators.",
    )


@dataclass(frozen=True, kw_only=True)
class SampleOptions(DataOptions, SamplingOptions, TargetOptions):
    max_pixels: int | None = 30_000
    task: Literal["classify", "regress"] | None = option(
        None,
        str,
        "Whether to classify, or to regress a number. By default, the target decides.",
        accepts="{'classify', 'regress'}",
    )
    pixel_noise: bool = option(
        True,
        bool,
        "When training on the means of areas, add copies with the noise of single pixels, so "
        "that the model can map.",
    )


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(Options):
    """Each goes to the recipe's network, as its argument of the same name."""

    epochs: int | None = option(
        None, int, "How many epochs to train a network for, in place of the recipe's number."
    )
    patience: int | None = option(
        None, int, "Stop a network after this many epochs without progress."
    )
    checkpoint: PathLike | None = option(
        None, None, "A folder that keeps unfinished work, to resume from.", accepts="path"
    )


@dataclass(frozen=True, kw_only=True)
class FitOptions(SampleOptions, NetworkOptions, SeedOptions, RecipeOptions, TargetOptions):
    leaf_scores: bool = option(
        False, bool, "Learn which pixels are diseased from each cube's diseased percentage."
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
    folds: int = option(5, int, "The number of folds. There are fewer if there are fewer groups.")
    split: Literal["grouped", "random"] = option(
        "grouped",
        str,
        "How folds are made: grouped keeps each group whole. Many papers use random, which "
        "flatters a model.",
        choices=("grouped", "random"),
    )


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(FoldOptions, FitOptions):
    hold_out: str | None = option(
        None,
        str,
        "Also test on each value of a column, such as the day or site, with models that never"
        " saw it. COLUMN=VALUE tests just one.",
    )
    permutations: int = option(
        0, int, "How often to repeat the evaluation with shuffled targets, for a p-value."
    )


@dataclass(frozen=True, kw_only=True)
class CompareOptions(
    FoldOptions, SampleOptions, NetworkOptions, SeedOptions, GridOptions, TargetOptions
):
    recipe: RecipeChoice | None = option(
        None,
        str,
        "The model for rows that name none, in place of the grid's.",
        accepts="str, path or estimator",
    )
    healthy: ClassNames = option(None, list[str], "The classes that tables count as healthy.")
    unseen: str | None = option(
        None, str, "COLUMN=VALUE, or COLUMN for its last value: what a table tests as unseen."
    )


@dataclass(frozen=True, kw_only=True)
class BandOptions(FoldOptions, SampleOptions, SeedOptions, TargetOptions):
    counts: str | Iterable[int] | None = option(
        None,
        str,
        "The numbers of filters to try, such as 3,4,6. By default, 2 to 10.",
        accepts="str or list of int",
    )
    fwhm: float = option(10, float, "The width of each filter, in nm.", limits=(0.1, 1000))
    recipe: RecipeChoice = option(
        "auto", str, "The method to train on the chosen bands.", accepts="str, path or estimator"
    )


@dataclass(frozen=True)
class ExploreOptions(CubeOptions, MaskOptions):
    controls: str | None = option(
        None, str, "The rows to compare the others with, as COLUMN=VALUE."
    )
    _: KW_ONLY
    clusters: int = option(5, int, "The number of clusters.", limits=(2, 20))
    seed: int = option(0, int, "The seed of every random choice.", limits=(0, 2**32 - 1))
