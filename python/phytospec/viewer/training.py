"""A model from the labels as they stand. The quick one takes seconds."""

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


def _recipe(name: str) -> Any:
    from phytospec.training.recipes.recipe import ContextSettings, load_recipe

    if name != "quick":
        return name
    quick = load_recipe("auto")
    quick.models["classify"].set_params(budget=_QUICK_BUDGET)
    context = ContextSettings(_QUICK_EPOCHS, _QUICK_BATCH, trial=False, is_exact=True)
    return replace(quick, name="auto, cut short", context=context)


def train_on_drawings(study: Study, drawings: Drawings, recipe: str) -> tuple[Model, str]:
    """The model, and a sentence about it. Edits that are made meanwhile do not count."""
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
    return model, f"Trained on {pixels:,} labelled pixels of {cubes}."
