"""What a model's answers rest on: bands, and places in an image."""

from typing import Any, NamedTuple, Unpack

import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.datasets.kinds.base import Dataset
from phytospec.datasets.kinds.patch_feed import PatchFeed
from phytospec.datasets.options import DataOptions
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Softmax
from phytospec.kernels.arrays import whole_number
from phytospec.model.answers import decide
from phytospec.model.model import Model, apply_head

_NUDGE = 0.1  # In standard deviations of a band. A forest would not feel much less.
_SAMPLES_FOR_SALIENCY = 32


def _usable(model: Model, data: Any, options: DataOptions) -> tuple[Dataset, Indices]:
    dataset = data if isinstance(data, Dataset) else model.read(data, **options)
    model.input_adapter.require_exact(dataset.spectra)
    steps = model.plan.transform(dataset.spectra.values)
    rows = np.flatnonzero(np.isfinite(steps).all(axis=1))
    if not len(rows):
        raise ValueError("No sample has the values that the model needs.")
    return dataset, rows


def evenly(rows: Indices, most: int) -> Indices:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.intp)]


def some_of(rows: Indices, most: int) -> Indices:
    """Always the same ones, and not evenly spaced: a study's rows repeat in days or treatments."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def chosen_bands(model: Model) -> Indices:
    """The bands that selection or cropping left, counted from 0."""
    bands = np.arange(model.plan.inputs)
    for stage in model.plan.stages:
        if isinstance(stage, Affine) and stage.is_pick:
            bands = bands[stage.starts]
        elif stage.outputs != stage.inputs:
            break
    return bands


def _nudged(model: Model, sample: Dataset, nudges: Floats) -> Floats:
    """The last plan's input for one sample, with each of `nudges` added to its spectra."""
    spectra = sample.step_rows() + nudges[:, None]
    if model.head is None:
        return spectra[:, 0]
    rows = model.plan.transform(spectra.reshape(-1, spectra.shape[-1]))
    feed = model.feed(sample.take(np.zeros(len(nudges), np.intp)), rows)
    _, values = next(feed.chunks(np.arange(len(nudges)), len(nudges)))
    if isinstance(feed, PatchFeed):  # Its pixels move as its mean spectrum does.
        values += np.tile(rows - rows[0], feed.inputs // rows.shape[1])
    return values


def saliency(model: Model, data: Any, **options: Unpack[DataOptions]) -> Floats:
    """For each band, how far one standard deviation of it moves the model's answer.

    That is the size of the slope of the chosen class's score, or of the number, through every
    step, as a mean over up to 32 samples. A plant's image is held still.
    """
    dataset, rows = _usable(model, data, options)
    spread = np.nan_to_num(dataset.spectra.values[rows].std(axis=0, dtype=np.float64))
    if not spread.any():
        raise ValueError("Saliency needs at least two spectra that differ.")
    last = model.head or model.plan
    ends_in_softmax = isinstance(last.stages[-1], Softmax)
    scores = Plan(last.inputs, last.stages[:-1]) if ends_in_softmax else last
    nudges = np.vstack([0 * spread, np.diag(_NUDGE * spread)])
    slopes = []
    for row in some_of(rows, _SAMPLES_FOR_SALIENCY):
        outputs = apply_head(scores, _nudged(model, dataset.take(np.array([row])), nudges))
        score = outputs[:, outputs[0].argmax()] - (outputs.mean(axis=1) if ends_in_softmax else 0)
        slopes.append(np.abs(score[1:] - score[0]) / _NUDGE)
    return np.mean(slopes, axis=0)


class GradCam(NamedTuple):
    rows: Indices  # Which of the samples are shown.
    answers: Array
    images: Floats  # (rows, height, width, channels), as the network got them.
    heat: Floats  # (rows, height, width), from 0 to 1.


def grad_cam(model: Model, data: Any, most: int = 8, **options: Unpack[DataOptions]) -> GradCam:
    """Where a 2-D network finds its answer, for up to `most` samples of differing answers."""
    from phytospec.nn.grad_cam import grad_cam as heat_of

    network = model.network
    if network is None or network.image is None:
        raise ValueError("Grad-CAM needs a network that looks at images.")
    dataset, rows = _usable(model, data, options)
    rows = some_of(rows, 16 * whole_number("most", most, 1))
    answers = decide(model.answer_samples(dataset.take(rows)), model.classes)
    shown_first = evenly(answers.argsort(kind="stable"), most)
    rows = rows[shown_first]
    shown = dataset.take(rows)
    if model.head is None:
        before = model.plan.stages[: model.plan.stages.index(network)]
        values = Plan(model.plan.inputs, before).transform(shown.spectra.values)
    else:
        feed = model.feed(shown, model.plan.transform(shown.step_rows()))
        order, values = next(feed.chunks(np.arange(len(rows)), len(rows)))
        values = values[order.argsort()]
    images = values[:, network.architecture.bands :].reshape(-1, *network.image)
    return GradCam(
        rows, answers[shown_first], images, heat_of(network, model.classes is not None, values)
    )
