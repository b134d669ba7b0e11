"""Fitting a recipe."""

from functools import reduce
from typing import Any, Unpack

from phytospec.aliases import PathLike
from phytospec.leaves.severity import ClassNames, Severity
from phytospec.recipes import load_recipe
from phytospec.workflows.fitting import Prefix
from phytospec.workflows.model import Model
from phytospec.workflows.options import DataOptions
from phytospec.workflows.samples import load_samples


def train(
    data: Any,
    target: str = "label",
    group: str | None = None,
    recipe: Any = "pls",
    seed: int = 0,
    *,
    task: str | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    checkpoint: PathLike | None = None,
    healthy: ClassNames = None,
    ignore: ClassNames = None,
    **options: Unpack[DataOptions],
) -> Model:
    """Fit `recipe` to predict the column `target` of spectra, a study, or their files.

    `recipe` is a built-in name, a TOML file, or a scikit-learn estimator or Pipeline. Rows with
    the same `group` stay together in any inner cross-validation. `epochs`, `patience` and
    `checkpoint` go to the recipe's network. The model keeps `healthy` and `ignore` for its maps'
    severity. `options` are those of `extract`, and `series` and `time`, which name the columns
    that stack a long table into one sample for each plant.
    """
    recipe = load_recipe(recipe)
    samples = load_samples(data, target, group, recipe, seed, task, **options)
    classes = samples.classes
    default = Severity((), ()) if classes is None else Severity.default(classes)
    severity = default.choose(classes, healthy, ignore)
    *steps, last = recipe.steps(samples.task, seed, epochs, patience, checkpoint)
    return reduce(Prefix.then, steps, Prefix.start(samples)).finish(last, recipe, severity)
