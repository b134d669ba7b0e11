"""Summing up a model's training data, and measuring its errors on held-out groups."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from phytospec.aliases import Floats
from phytospec.kernels.folds import deal_folds
from phytospec.model.model import Model
from phytospec.model.summary import TrainingSummary, answer_terms, error_limits
from phytospec.select.base import SupervisedSelector
from phytospec.training.samples import Samples

_FOLDS = 5


def _held_out_errors(
    model: Model, samples: Samples, refit: Callable[[Samples], Model]
) -> Floats | None:
    *earlier, last = model.steps
    # A step that chose bands by the target has seen what the last one held out.
    is_honest = not any(isinstance(step, SupervisedSelector) for step in earlier)
    if is_honest and not samples.has_pixel_noise and hasattr(last, "held_out_errors_"):
        return np.ravel(last.held_out_errors_)
    groups, errors = samples.groups.tuning, np.empty(len(samples.y))
    if "epochs" in last.get_params():
        return None
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # Too few for a fold.
        for fold in deal_folds(samples.y, groups if np.ptp(groups) else None, _FOLDS):
            others = refit(samples.take(np.delete(np.arange(len(errors)), fold)))
            errors[fold] = others.answer_samples(samples.data.take(fold))[:, 0] - samples.y[fold]
        return errors
    return None


def summarise(model: Model, samples: Samples, refit: Callable[[Samples], Model]) -> TrainingSummary:
    """`refit` gives the same recipe's model of some of the samples."""
    summary, spectra = TrainingSummary(), samples.spectra
    if model.kind.is_one_spectrum:
        is_told = samples.target and not samples.has_leaf_scores
        terms = answer_terms(samples.y, model.classes) if is_told else np.ones((len(spectra), 1))
        # Pixels have a check of their own, and a network is too slow to probe.
        is_watched = bool(is_told) and not samples.are_pixels and model.network is None
        summary = TrainingSummary.of(
            model.plan, spectra.values, terms, model.classes is not None, is_watched
        )
    if model.classes is not None or (errors := _held_out_errors(model, samples, refit)) is None:
        return summary
    return replace(summary, error_limits=error_limits(errors))
