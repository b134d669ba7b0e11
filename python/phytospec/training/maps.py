"""What a model needs to map, besides its steps: a severity, a mask and perhaps context."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.data.labels import LEGEND, read_class_names, roles_in
from phytospec.datasets.dataset import Dataset
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine
from phytospec.io.column_names import column_key
from phytospec.kernels.folds import evenly_by_class
from phytospec.measure.severity import ClassNames, Severity
from phytospec.model.masking import Masking
from phytospec.model.model import Model
from phytospec.models.auto import AutoClassifier
from phytospec.options.training import FitOptions, NetworkOptions
from phytospec.training.context import Trained, train_context
from phytospec.training.fitting import FittedSteps
from phytospec.training.label_tiles import LabelStyle
from phytospec.training.masking import learn_masking
from phytospec.training.methods_text import TRUE_SHARES
from phytospec.training.recipes import Recipe
from phytospec.training.samples import Samples

_TRIAL_BUDGET, _FEWER_PIXELS = 60, 2000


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
    return roles_in(samples.spectra.files) if column_key(samples.target) == "label" else {}


def severity_of(
    samples: Samples, classes: Any, healthy: ClassNames = None, ignore: ClassNames = None
) -> Severity:
    given = _by_name(healthy, samples), _by_name(ignore, samples)
    return Severity.of_training(classes, *given, _roles(samples))


def for_samples(
    recipe: Recipe, samples: Samples, options: FitOptions
) -> tuple[Recipe, NetworkOptions]:
    """The recipe, with a context only if that applies, and the options left for its steps."""
    if recipe.context is None or not options.context or not samples.are_label_images:
        return replace(recipe, context=None), options
    if options.epochs is None or recipe.has_epochs:
        return recipe, options
    context = replace(recipe.context, epochs=options.epochs, is_exact=True)
    return replace(recipe, context=context), replace(options, epochs=None)


def _thinned(samples: Samples) -> Samples:
    y, rng = np.unique(samples.y, return_inverse=True)[1], np.random.default_rng(samples.seed)
    return samples.take(np.sort(evenly_by_class(y, _FEWER_PIXELS, rng)))


def _pixel_model(recipe: Recipe, samples: Samples) -> Callable[[Dataset], Floats]:
    *steps, last = recipe.steps(samples.task, samples.seed)
    if "budget" in last.get_params():
        last.set_params(budget=min(last.budget, _TRIAL_BUDGET))
    fitted = reduce(FittedSteps.then, steps, FittedSteps.start(_thinned(samples)))
    return fitted.finish(last, recipe).answer_samples


def takes_true_shares(samples: Samples, severity: Severity) -> bool:
    return bool(severity.healthy) and samples.are_pixels and samples.data.kind.makes_maps


def shares_text(samples: Samples, severity: Severity, last_step: Any) -> str:
    """For the methods."""
    is_scaled = isinstance(last_step, AutoClassifier) and takes_true_shares(samples, severity)
    return TRUE_SHARES * is_scaled


class MapParts(NamedTuple):
    masking: Masking = Masking()
    trained: Trained | None = None
    shares: Floats | None = None  # Of the classes among the pixels, where those make a severity.

    @classmethod
    def learn(cls, samples: Samples, recipe: Recipe, severity: Severity | None) -> "MapParts":
        classes = samples.classes
        if classes is None or not samples.target or not samples.data.kind.makes_maps:
            return cls()
        style = trained = shares = None
        if samples.are_label_images:
            style = LabelStyle.of(samples)
        if style is not None and recipe.context is not None:
            trained = train_context(samples, style, recipe.context, partial(_pixel_model, recipe))
        if severity and takes_true_shares(samples, severity):
            areas = np.bincount(np.searchsorted(classes, samples.y), samples.weights)
            shares = areas / areas.sum()
        return cls(learn_masking(samples, classes, style, _roles(samples)), trained, shares)

    def rows_for_steps(self, samples: Samples) -> Samples:
        """Beside a context network, the steps answer only for tables, and fewer pixels will do."""
        return samples if self.trained is None else _thinned(samples)

    def add_to(self, model: Model, classes: Array | None) -> None:
        """`classes` are those that it was learnt for."""
        if not np.array_equal(model.classes, classes):  # type: ignore[arg-type]
            return
        model.masking = self.masking
        if self.shares is not None and isinstance(model.steps[-1], AutoClassifier):
            # It weighs the classes equally, which would inflate the area of a rare one.
            *stages, softmax = model.plan.stages
            prior = Affine.diagonal(np.ones(len(self.shares)), np.log(self.shares))
            steps = Plan(model.plan.inputs, [*stages, prior, softmax])
            model.plans = model.plans._replace(steps=steps)
        if self.trained is not None:
            model.plans = model.plans._replace(context=self.trained.context)
            model.curves = self.trained.curves
