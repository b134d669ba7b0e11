"""Fitting a recipe."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from phytospec.data.labels import LEGEND, read_class_names, read_roles
from phytospec.io.column_names import column_key
from phytospec.measure.severity import ClassNames, Severity
from phytospec.model.model import Model
from phytospec.model.novelty import NoveltyDetector
from phytospec.options.declaring import takes
from phytospec.options.training import TrainOptions
from phytospec.training.augmentation import familiar_rows, training_rows
from phytospec.training.fitting import FittedSteps
from phytospec.training.methods_text import training_methods
from phytospec.training.recipes import Recipe, load_recipe
from phytospec.training.samples import Samples, load_samples


@takes(TrainOptions)
def train(data: Any, options: TrainOptions) -> Model:
    """Fit `recipe` to predict the column `target` of spectra, a study, or their files.

    `recipe` is a built-in name, a TOML file, or a scikit-learn estimator or Pipeline. One that
    ends in a clusterer or an outlier detector needs no target. Rows with the same `group` stay
    together in any inner cross-validation. The model keeps `healthy` and `ignore` for its maps'
    severity. Of a study with more labelled pixels than `max_pixels`, it learns from a random
    sample.
    """
    recipe = load_recipe(options.recipe)
    return train_on(load_samples(data, recipe, options, options.leaf_scores), recipe, options)


def _by_name(given: ClassNames, samples: Samples) -> ClassNames:
    """A class of label images may also be given by its value in them."""
    legends = {path for path in samples.spectra.files if path.name == LEGEND}
    if given is None or len(legends) != 1:
        return given
    names = {str(value): name for value, name in read_class_names(*legends).items()}
    names = {value: name for value, name in names.items() if value not in names.values()}
    items = [given] if isinstance(given, str | int | float | np.number) else given
    return [",".join(names.get(part, part) for part in str(item).split(",")) for item in items]


def _roles(samples: Samples) -> dict[str, str]:
    """Those that the labels' legends give their classes."""
    legends = [path for path in samples.spectra.files if path.name == LEGEND]
    is_label = column_key(samples.target) == "label"
    return {k: v for path in legends if is_label for k, v in read_roles(path).items()}


def train_on(samples: Samples, recipe: Recipe, options: TrainOptions) -> Model:
    rows = training_rows(samples)
    roles = _by_name(options.healthy, samples), _by_name(options.ignore, samples), _roles(samples)
    if samples.target:  # A wrong name is refused now, and not after hours of work.
        Severity.of_training(rows.classes, *roles)
    *steps, last = recipe.steps(rows.task, options.seed, options)
    fitted = reduce(FittedSteps.then, steps, FittedSteps.start(rows))
    model = fitted.finish(last, recipe)
    model.severity = Severity.of_training(model.classes, *roles)
    rows = familiar_rows(samples, rows)
    strata = np.zeros(len(rows.y)) if rows.classes is None else rows.y
    model.novelty = NoveltyDetector.of(rows.spectra.values, strata, model.plan.bands_read)
    samples = replace(samples, steps_before=fitted.samples.steps_before)
    model.methods = training_methods(samples, model.steps, options.seed)
    return model
