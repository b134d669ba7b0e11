"""A model from the labels as they stand, within seconds."""

import numpy as np

from phytospec.aliases import Array
from phytospec.data.spectra import join_spectra
from phytospec.data.study import Study
from phytospec.datasets.areas import area_pixels
from phytospec.datasets.common_bands import on_common_bands
from phytospec.model.model import Model
from phytospec.viewer.drawings import Drawings, has_labels

_PIXELS_PER_CLASS = {"quick": 400, "auto": 2000, "pls": 2000}
_FEWEST_PER_CUBE, _QUICK_BUDGET = 10, 40


def _thinned(image: Array, most: int, rng: np.random.Generator) -> Array:
    kept = np.zeros_like(image)
    for value in np.unique(image[image > 0]):
        places = np.flatnonzero(image == value)
        kept.flat[rng.choice(places, min(most, len(places)), replace=False)] = value
    return kept


def train_on_drawings(study: Study, drawings: Drawings, recipe: str) -> tuple[Model, str]:
    """The model, and a sentence about it. It learns from a sample of each class in each cube."""
    # The first picture does not wait for these.
    from phytospec.models import AutoClassifier
    from phytospec.training.train import train

    if recipe not in _PIXELS_PER_CLASS:
        raise ValueError(f"The page trains by {', '.join(_PIXELS_PER_CLASS)}.")
    labelled, rng, parts = list(filter(has_labels, study)), np.random.default_rng(0), []
    for capture in labelled:
        cube = study.open(capture)
        most = max(_FEWEST_PER_CUBE, _PIXELS_PER_CLASS[recipe] // len(labelled))
        image = _thinned(drawings.read("labels", capture, cube), most, rng)
        lines, samples = np.nonzero(image)
        known = {value: each.name for value, each in drawings.classes.items()}
        names = [known.get(value, str(value)) for value in image[lines, samples].tolist()]
        if names:
            values = area_pixels(cube, lines, samples)
            columns = {"label": names, "line_px": lines, "sample_px": samples}
            parts.append(capture.describe(values, cube, columns))
    used = {name for part in parts for name in part.meta["label"]}
    if len(used) < 2:
        raise ValueError("Label at least two classes first.")
    spectra = join_spectra(on_common_bands(parts))
    study.note_whites(spectra.meta)
    healthy, ignore = (
        [each.name for each in drawings.classes.values() if each.role == role and each.name in used]
        for role in ("healthy", "ignored")
    )
    chosen = AutoClassifier(budget=_QUICK_BUDGET) if recipe == "quick" else recipe
    model = train(spectra, recipe=chosen, healthy=healthy, ignore=ignore)
    model.recipe = f"auto, with a budget of {_QUICK_BUDGET}" if recipe == "quick" else recipe
    cubes = "1 cube" if len(parts) == 1 else f"{len(parts)} cubes"
    return model, f"Trained on {len(spectra):,} pixels of {cubes}."
