"""What a model's answers rest on: bands, and places in an image."""

from typing import NamedTuple

import numpy as np

from phytospec.aliases import Array, DataSource, Floats, Indices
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
    """List the bands that a model keeps after band selection or cropping.

    Parameters
    ----------
    model : Model
        Any trained model.

    Returns
    -------
    ndarray of int, of shape (kept,)
        The bands, counted from 0.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> recipe = make_pipeline(ps.select.FixedBands([1, 4]), ps.models.PLS(2))
    >>> ps.chosen_bands(ps.train(table, "oil", recipe=recipe))
    array([1, 4])
    """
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
def saliency(model: Model, data: DataSource, options: DataOptions) -> Floats:
    """Measure how much a model's answer depends on each band.

    Each band is changed a little, and the change in the chosen class's score, or in the number, is
    averaged over up to 32 samples. A plant's image is held still. This shows what the model uses,
    and not what causes a disease.

    Parameters
    ----------
    model : Model
        Any trained model.
    data : Spectra, Study, path or array_like of shape (n, bands)
        Samples with the model's own bands.

    Returns
    -------
    ndarray of shape (bands,)
        How far the answer moves for one standard deviation of each band.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> model = ps.train(table, "oil", recipe=ps.models.PLS(6))
    >>> table.wavelengths[ps.saliency(model, table) > 0.1]
    array([550., 700.])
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
    """Where a network looked in some images. It is made by `grad_cam`.

    Attributes
    ----------
    rows : ndarray of shape (n,)
        Which of the samples are shown, counted from 0.
    answers : ndarray of shape (n,)
        The model's answer for each.
    images : ndarray of shape (n, height, width, channels)
        The images, as the network got them.
    heat : ndarray of shape (n, height, width)
        How much each place adds to the answer, from 0 to 1.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> image = np.random.default_rng(0).random((1, 8, 8, 1))
    >>> found = ps.GradCam(np.array([0]), np.array(["rust"]), image, heat=image[..., 0])
    >>> found.heat.shape
    (1, 8, 8)
    """

    rows: Indices  # Which of the samples are shown.
    answers: Array
    images: Floats  # (rows, height, width, channels), as the network got them.
    heat: Floats  # (rows, height, width), from 0 to 1.


@takes(GradCamOptions)
def grad_cam(model: Model, data: DataSource, options: GradCamOptions) -> GradCam:
    """Show where in an image a 2-D network finds its answer, by Grad-CAM.

    Parameters
    ----------
    model : Model
        One whose network looks at images, such as plants, patches or angular fields.
    data : Spectra, Study, path or array_like of shape (n, bands)
        The samples to choose from. Those with differing answers are preferred.

    Returns
    -------
    GradCam
        The chosen images, each with its answer and its heat map.

    References
    ----------
    Selvaraju et al. (2017).

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> network = ps.models.NetRegressor("cbam-cnn", epochs=1)
    >>> recipe = make_pipeline(ps.preprocess.GramianAngularField(), network)
    >>> ps.grad_cam(ps.train(table, "oil", recipe=recipe), table, most=2).heat.shape
    (2, 6, 6)
    """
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
