"""Fitting a recipe."""

from functools import reduce
from typing import Any, Unpack

import numpy as np

from phytospec.aliases import PathLike
from phytospec.datasets.options import DataOptions
from phytospec.measure.severity import ClassNames, Severity
from phytospec.model.model import Model
from phytospec.model.novelty import NoveltyDetector
from phytospec.training.augmentation import familiar_rows, training_rows
from phytospec.training.fitting import FittedSteps
from phytospec.training.methods_text import training_methods
from phytospec.training.recipes import load_recipe
from phytospec.training.samples import load_samples


def train(
    data: Any,
    target: str = "label",
    group: str | None = None,
    recipe: Any = "auto",
    seed: int = 0,
    *,
    task: str | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    checkpoint: PathLike | None = None,
    healthy: ClassNames = None,
    ignore: ClassNames = None,
    pixel_noise: bool = True,
    leaf_scores: bool = False,
    **options: Unpack[DataOptions],
) -> Model:
    """Fit `recipe` to predict the column `target` of spectra, a study, or their files.

    `recipe` is a built-in name, a TOML file, or a scikit-learn estimator or Pipeline. Rows with
    the same `group` stay together in any inner cross-validation. `epochs`, `patience` and
    `checkpoint` go to the recipe's network. The model keeps `healthy` and `ignore` for its maps'
    severity. `options` are those of `extract`, and `series` and `time`, which name the columns
    that stack a long table into one sample for each plant.

    Means of areas are joined by copies with their pixels' noise, unless `pixel_noise` is False.
    With `leaf_scores`, the target is each cube's diseased share in percent, and the model learns
    to tell diseased pixels from healthy ones.
    """
    recipe = load_recipe(recipe)
    samples = load_samples(
        data, target, group, recipe, seed, task, pixel_noise, leaf_scores, **options
    )
    rows = training_rows(samples)
    classes = rows.classes
    default = Severity((), ()) if classes is None else Severity.default(classes)
    severity = default.choose(classes, healthy, ignore)
    *steps, last = recipe.steps(rows.task, seed, epochs, patience, checkpoint)
    model = reduce(FittedSteps.then, steps, FittedSteps.start(rows)).finish(last, recipe, severity)
    rows = familiar_rows(samples, rows)
    strata = np.zeros(len(rows.y)) if classes is None else rows.y
    model.familiarity = NoveltyDetector.of(rows.spectra.values, strata, model.plan.bands_read)
    model.methods = training_methods(samples, model.steps, seed)
    return model
