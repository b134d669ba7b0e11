"""A model from the labels as they stand. The quick one takes seconds."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from phytospec.data.labels import LEGEND
from phytospec.data.study import Study
from phytospec.io.label_files import Labels
from phytospec.model.model import Model
from phytospec.viewer.drawings import Drawings, has_labels

_MOST_PIXELS = {"quick": 2000, "auto": 30_000, "pls": 6000}
_QUICK_BUDGET, _QUICK_EPOCHS, _QUICK_BATCH = 12, 14, 6
_SCORED_PIXELS = 600


def _recipe(name: str) -> Any:
    from phytospec.training.recipes.recipe import ContextSettings, load_recipe

    if name != "quick":
        return name
    quick = load_recipe("auto")
    quick.models["classify"].set_params(budget=_QUICK_BUDGET)
    context = ContextSettings(_QUICK_EPOCHS, _QUICK_BATCH, trial=False, is_exact=True)
    return replace(quick, name="auto, cut short", context=context)


def train_on_drawings(study: Study, drawings: Drawings, recipe: str) -> tuple[Model, str, Study]:
    """The model, a sentence about it, and its data. Edits that are made meanwhile do not count."""
    from phytospec.training.train import train  # The first picture does not wait for it.

    if recipe not in _MOST_PIXELS:
        raise ValueError(f"The page trains by {', '.join(_MOST_PIXELS)}.")
    captures, used, pixels = [], set[str](), 0
    legends = tuple(path for path in [drawings.folder / LEGEND] if path.is_file())
    for capture in filter(has_labels, study):
        image = drawings.read("labels", capture, capture.stored())
        names = {value: each.name for value, each in drawings.classes.items()}
        if image.any():
            labels = Labels(image, names, legends)
            used |= set(labels.named(np.unique(image[image > 0])))
            pixels += int(np.count_nonzero(image))
            settings = capture.settings | {"labels": labels}
            captures.append(replace(capture, settings=settings, drawn=None))
    if len(used) < 2:
        raise ValueError("Label at least two classes first.")
    healthy, ignore = (
        [each.name for each in drawings.classes.values() if each.role in own and each.name in used]
        for own in (["healthy"], ["ignored", "background"])
    )
    chosen = {"recipe": _recipe(recipe), "max_pixels": _MOST_PIXELS[recipe]}
    model = train(Study(captures, study.sheets), healthy=healthy, ignore=ignore, **chosen)
    cubes = "1 cube" if len(captures) == 1 else f"{len(captures)} cubes"
    return (
        model,
        f"Trained on {pixels:,} labelled pixels of {cubes}.",
        Study(captures, study.sheets),
    )


def held_out_score(labelled: Study) -> str:
    """By a quick model of single pixels, since more networks would take too long."""
    from phytospec.evaluation.evaluate import Evaluation
    from phytospec.evaluation.folds import held_out_answer, make_folds, pool_folds
    from phytospec.options.training import SampleOptions
    from phytospec.training.fitting import FittedSteps
    from phytospec.training.samples import load_samples

    recipe = _recipe("quick")
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            samples = load_samples(labelled, recipe, SampleOptions(max_pixels=_SCORED_PIXELS))
            folds, answers = make_folds(samples, 3, 0), []
            for fold in folds:
                fitted = FittedSteps.start(samples.take(fold.training))
                model = fitted.finish(recipe.steps("classify", 0)[-1], recipe)
                answers.append(held_out_answer(model, samples, fold))
            held = pool_folds(samples, folds, answers)
    except ValueError:
        return "For a held-out score, label each class in more places."
    score = Evaluation.of(held, [], recipe, 0).metrics["balanced_accuracy"]
    unit = samples.groups.description.split(",")[0].removeprefix("the column ")
    return f"Held out by {unit}, single pixels have a balanced accuracy of {score:.2f}."
