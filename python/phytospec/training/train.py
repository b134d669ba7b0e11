"""Fitting a recipe."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from sklearn.base import clone

from phytospec.aliases import DataSource
from phytospec.measure.severity import ClassNames
from phytospec.model.model import Model
from phytospec.model.novelty import NoveltyDetector
from phytospec.options.declaring import takes
from phytospec.options.training import TrainOptions
from phytospec.training.augmentation import familiar_rows, training_rows
from phytospec.training.drift_limits import with_drift_limits
from phytospec.training.fitting import FittedSteps
from phytospec.training.maps import MapParts, for_samples, severity_of, shares_text
from phytospec.training.methods_text import training_methods
from phytospec.training.recipes import Recipe, load_recipe
from phytospec.training.samples import Samples, samples_to_fit
from phytospec.training.summarising import summarise


@takes(TrainOptions)
def train(data: DataSource, options: TrainOptions) -> Model:
    """Train a model to predict a class or a number from spectra.

    From label images, the default recipe also trains a network that judges each pixel together with
    its neighbours, and a class called background teaches the mask. A recipe that ends in a
    clusterer or an outlier detector needs no target. The model keeps ``healthy`` and ``ignore`` for
    the severity of its maps.

    Parameters
    ----------
    data : Spectra, Cube, Study, DataFrame, path or a list of them
        A path is a table of spectra, a spectrometer's file, a cube, a study sheet or a folder.

    Returns
    -------
    Model
        It predicts, maps and saves itself.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> model.classes.tolist()
    ['diseased', 'healthy']
    """
    recipe = load_recipe(options.recipe)
    return train_on(samples_to_fit(data, recipe, options), recipe, options)


def train_on(samples: Samples, recipe: Recipe, options: TrainOptions) -> Model:
    recipe, network = for_samples(recipe, samples, options)
    steps = recipe.steps(samples.fitted_task, options.seed, network)
    unfitted = clone(steps)
    model = fit_model(samples, recipe, steps, options.healthy, options.ignore)
    model.summary = summarise(model, samples, lambda some: fit_model(some, recipe, clone(unfitted)))
    return model


def fit_model(
    samples: Samples,
    recipe: Recipe,
    steps: list[Any],
    healthy: ClassNames = None,
    ignore: ClassNames = None,
) -> Model:
    """`steps` are the recipe's, unfitted."""
    rows = training_rows(samples)
    # A wrong name is refused now, and not after hours of work.
    severity = severity_of(samples, rows.classes, healthy, ignore) if samples.target else None
    parts = MapParts.learn(samples, recipe, severity)
    fitted = reduce(FittedSteps.then, steps[:-1], FittedSteps.start(parts.rows_for_steps(rows)))
    model = fitted.finish(steps[-1], recipe)
    parts.add_to(model, samples.classes)
    model.severity = severity_of(samples, model.classes, healthy, ignore)
    rows = familiar_rows(samples, rows)
    strata = np.zeros(len(rows.y)) if rows.classes is None else rows.y
    if not recipe.learns_healthy:  # What is unfamiliar to that is its answer.
        model.novelty = NoveltyDetector.of(rows.spectra.values, strata, model.plan.bands_read)
    if (
        getattr(steps[-1], "drift", False)
        and model.novelty
        and model.severity.healthy
        and model.kind.is_one_spectrum
        and not parts.trained
    ):
        model.novelty = with_drift_limits(model, model.novelty, rows.spectra.values, rows.y)
    samples = replace(samples, steps_before=fitted.samples.steps_before)
    model.methods = training_methods(samples, model.steps, samples.seed)
    model.methods += shares_text(samples, model.severity, steps[-1])
    model.methods += parts.trained.methods if parts.trained else ""
    return model
