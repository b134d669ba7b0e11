"""What was done, in words that a paper can use."""

from typing import Any

import numpy as np
from sklearn import config_context

from phytospec import __version__
from phytospec.data.bands import describe_bands
from phytospec.models.auto import AutoClassifier, AutoRegressor
from phytospec.training.samples import Samples

_MOST_CLASSES_NAMED = 12
TRUE_SHARES = " Those were then scaled by the classes' true shares of the labelled pixels."
IN_CONTEXT = (
    " Where a pixel's neighbours helped, its answer came instead from a convolutional "
    "encoder-decoder, which was trained on the label images."
)
_DRIFT = ". Half of the spectra were given random changes of gain, tilt, dark level and wavelength"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _data(samples: Samples) -> str:
    spectra = samples.spectra
    cubes = f" from {spectra.column('cube').nunique():,} cubes" if spectra.has("cube") else ""
    known = spectra.wavelengths
    bands = describe_bands(len(samples.bands), None if known is None else known[samples.bands])
    data = "".join(f"{step} " for step in samples.steps_before)
    data += f"The data were {len(spectra):,} {samples.data.kind.noun}{cubes}, of {bands}."
    if (total := round(samples.weights.sum())) > len(spectra):
        data += (
            f" They were drawn at random from {total:,} pixels, across cubes and classes, with "
            "more than their share of the rare ones."
        )
    if not samples.target:
        return f"{data} There was no target."
    if samples.classes is None:
        kind = f"which ranged from {samples.y.min():.4g} to {samples.y.max():.4g}"
    elif len(samples.classes) > _MOST_CLASSES_NAMED:
        kind = f"with {len(samples.classes)} classes"
    else:
        counts = zip(*np.unique(samples.y, return_counts=True), strict=True)
        kind = "with the classes " + _listed([f"{name} (n = {count:,})" for name, count in counts])
    return f"{data} The target was {samples.target}, {kind}."


def _preparation(samples: Samples) -> str:
    if samples.has_leaf_scores:
        return (
            " Pixels were model-labelled from the cubes' scores: they were ranked by PLS, and "
            "the scored share of each cube's worst pixels was labelled diseased."
        )
    if samples.has_pixel_noise:
        return (
            " The spectra were means of areas, so training added copies of them with the "
            "variation that was measured between the areas' pixels."
        )
    return ""


def _step(step: Any) -> str:
    if not isinstance(step, AutoClassifier | AutoRegressor):
        with config_context(print_changed_only=False):
            return " ".join(repr(step).split())
    fits = getattr(step, "n_fits_", f"up to {step.budget}")
    members = f"{len(step.members_)} of them" if hasattr(step, "members_") else "them"
    calibrated = (
        " Classes were weighted equally, and probabilities were calibrated on the held-out answers"
    )
    return (
        f"a search over {fits} ridge and Gaussian kernel ridge regressions, which differed in "
        "preprocessing (SNV, absorbance, Savitzky-Golay derivatives, scaling and whitening) and "
        "in their range of bands. Each was tuned by inner cross-validation, and the final model "
        f"was a blend of {members} by penalised non-negative stacking"
        + _DRIFT * step.drift
        + ("." + calibrated if isinstance(step, AutoClassifier) else "")
    )


def training_methods(samples: Samples, steps: list[Any], seed: int) -> str:
    return (
        f"{_data(samples)}{_preparation(samples)} Models were fitted with phytospec {__version__} "
        f"(seed {seed}), by {', then '.join(map(_step, steps))}."
    )


def scoring_methods(
    samples: Samples, folds: int, scored: tuple[int, str], held_out: list[str], permutations: int
) -> str:
    """`scored` is the count and the name of the things that got a held-out answer."""
    groups = samples.groups
    count = len(np.unique(groups.scoring))
    if samples.is_split_at_random:
        split, units = "with a random split, which ignored any groups such as plants.", "rows"
    elif groups.are_rows:
        split, units = "of single rows, since no column grouped them, as by plant.", "rows"
    else:
        split = f"with groups by {groups.description} ({count:,} groups). No group was split."
        units = "groups"
    method = (
        f"a jackknife over the {units}, on a logarithmic scale"
        if samples.classes is None
        else f"a Bayesian bootstrap of the {units}, with one more that was all wrong or all right"
    )
    text = (
        f" Performance was estimated by {folds}-fold cross-validation {split} Every step, tuning "
        f"included, was refitted in each fold. The held-out predictions for {scored[0]:,} "
        f"{scored[1]} were pooled. 95% intervals are from {method}, and their variance was "
        "inflated for the overlap between folds."
    )
    if held_out:
        text += f" Models that had not seen them were also tested on {_listed(held_out)}."
    if (samples.weights != 1).any():
        text += " In the scores, each drawn pixel counted for all those that it stood for."
    if permutations:
        text += (
            f" Significance was tested by repeating all of this for {permutations} permutations "
            "of the target."
        )
    return text
