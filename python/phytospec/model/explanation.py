"""What a model's answers rest on: bands, and places in an image."""

from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.datasets.dataset import Dataset
from phytospec.datasets.kinds.base import Plans
from phytospec.engine.stages import Affine, Softmax
from phytospec.kernels.arrays import whole_number
from phytospec.model.answers import decide
from phytospec.model.model import Model
from phytospec.options.data import DataOptions, GradCamOptions
from phytospec.options.declaring import takes

_NUDGE = 0.1  # In standard deviations of a band. A forest would not feel much less.
_SAMPLES_FOR_SALIENCY = 32


def _usable(model: Model, dataset: Dataset) -> Indices:
    model.input_adapter.require_exact(dataset.spectra)
    steps = model.plan.transform(dataset.spectra.values)
    rows = np.flatnonzero(np.isfinite(steps).all(axis=1))
    if not len(rows):
        raise ValueError("No sample has the values that the model needs.")
    return rows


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


def _head_inputs(model: Model, plans: Plans, data: Dataset, spectra: Floats) -> Floats:
    """What the head of `plans` gets for `data`, whose `step_rows` are taken to be `spectra`."""
    rows, count = plans.steps.transform(spectra), len(data.spectra)
    feed = model.kind.feed(data, plans.steps, rows, model.plans.head_takes)
    order, values = next(feed.chunks(np.arange(count), count))
    return values[order.argsort()]


def _nudged(model: Model, plans: Plans, sample: Dataset, nudges: Floats) -> Floats:
    """The head's input for one sample, with each of `nudges` added to its spectra."""
    spectra = (sample.step_rows() + nudges[:, None]).reshape(-1, nudges.shape[1])
    values = _head_inputs(model, plans, sample.take(np.zeros(len(nudges), np.intp)), spectra)
    return model.kind.nudged(values, plans.steps.transform(spectra))


@takes(DataOptions)
def saliency(model: Model, data: Any, options: DataOptions) -> Floats:
    """For each band, how far one standard deviation of it moves the model's answer.

    That is the size of the slope of the chosen class's score, or of the number, through every
    step, as a mean over up to 32 samples. A plant's image is held still.
    """
    return saliency_of(model, model.read(data, options))


def saliency_of(model: Model, dataset: Dataset) -> Floats:
    rows = _usable(model, dataset)
    spread = np.nan_to_num(dataset.spectra.values[rows].std(axis=0, dtype=np.float64))
    if not spread.any():
        raise ValueError("Saliency needs at least two spectra that differ.")
    last = model.plans.stages[-1]
    ends_in_softmax = isinstance(last, Softmax)
    scores = model.plans.cut_before(last) if ends_in_softmax else model.plans
    nudges = np.vstack([0 * spread, np.diag(_NUDGE * spread)])
    slopes = []
    for row in some_of(rows, _SAMPLES_FOR_SALIENCY):
        outputs = scores.apply_head(_nudged(model, scores, dataset.take(np.array([row])), nudges))
        score = outputs[:, outputs[0].argmax()] - (outputs.mean(axis=1) if ends_in_softmax else 0)
        slopes.append(np.abs(score[1:] - score[0]) / _NUDGE)
    return np.mean(slopes, axis=0)


class GradCam(NamedTuple):
    rows: Indices  # Which of the samples are shown.
    answers: Array
    images: Floats  # (rows, height, width, channels), as the network got them.
    heat: Floats  # (rows, height, width), from 0 to 1.


@takes(GradCamOptions)
def grad_cam(model: Model, data: Any, options: GradCamOptions) -> GradCam:
    """Where a 2-D network finds its answer, for up to `most` samples of differing answers."""
    return grad_cam_of(model, model.read(data, options), options.most)


def grad_cam_of(model: Model, dataset: Dataset, most: int) -> GradCam:
    from phytospec.nn.grad_cam import grad_cam as heat_of

    network = model.network
    if network is None or network.image is None:
        raise ValueError("Grad-CAM needs a network that looks at images.")
    rows = some_of(_usable(model, dataset), 16 * whole_number("most", most, 1))
    answers = decide(model.answer_samples(dataset.take(rows)), model.classes)
    shown_first = evenly(answers.argsort(kind="stable"), most)
    rows = rows[shown_first]
    shown = dataset.take(rows)
    values = _head_inputs(model, model.plans.cut_before(network), shown, shown.step_rows())
    images = values[:, network.architecture.bands :].reshape(-1, *network.image)
    return GradCam(
        rows, answers[shown_first], images, heat_of(network, model.classes is not None, values)
    )
