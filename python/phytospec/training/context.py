"""Training the network that maps in context, where the labels are images."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.datasets.dataset import Dataset
from phytospec.datasets.kinds.base import Context
from phytospec.datasets.kinds.context_map import answer_in_context
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import deal_folds
from phytospec.nn.catalogue import Architecture
from phytospec.nn.context import NAME, ContextNetwork
from phytospec.nn.schedule import Schedule
from phytospec.threads import serial_blas
from phytospec.training.context_features import MOST_BANDS_KEPT, Features
from phytospec.training.crops import CropFeed
from phytospec.training.gaussians import fill_in_strokes
from phytospec.training.label_tiles import LabelStyle, Tiles
from phytospec.training.recipes.recipe import ContextSettings
from phytospec.training.samples import Samples

_log = logging.getLogger("phytospec")
_STEPS_PER_EPOCH, _CROP = 16, 64
_WIDTHS = 16, 32, 48, 64
_ENOUGH_CELLS, _FEWEST_EPOCHS = 500_000, 12  # Less to look at takes fewer epochs.
_LEAST_COHERENCE = 0.5
_TRIAL_EPOCHS, _NEARLY_SOLVED = 16, 0.01
# Within strokes any model is nearly always right, so there a small lead means less.
_SLACK = {True: 0.0002, False: 0.002}

FitPixels = Callable[[Samples], Callable[[Dataset], Floats]]


class Trained(NamedTuple):
    context: Context
    curves: dict[str, list[float]]
    methods: str


def _features(samples: Samples, style: LabelStyle) -> Features:
    y, sources = np.unique(samples.y, return_inverse=True)[1], samples.data.detail.places[:, 0]
    # Strokes show too little of each class to bear the strongest changes of light.
    most_strength, rng = 1 if style.are_outlines else 0.5, np.random.default_rng(samples.seed)
    with serial_blas():
        x = samples.spectra.values[:, samples.bands]
        return Features.fit(x, y, sources, most_strength, rng)


def _fit(
    samples: Samples, style: LabelStyle, features: Features, settings: ContextSettings
) -> Trained:
    from phytospec.nn.trainer import Lesson, Trainer

    rng, spectra, classes = (
        np.random.default_rng(samples.seed),
        samples.spectra,
        np.unique(samples.y),
    )
    plan = Plan(spectra.bands, [Affine.pick(spectra.bands, samples.bands), *features.stages])
    tiles = Tiles.read(samples, plan, style.binning, rng)
    if not style.are_outlines:
        fill_in_strokes(tiles, rng)
    epochs = settings.epochs
    if not settings.is_exact:
        share = min(1, np.sqrt(tiles.cells / _ENOUGH_CELLS))
        epochs = min(epochs, max(_FEWEST_EPOCHS, round(epochs * share)))
    longest = max(max(labels.shape) for labels in tiles.labels)
    side, rows = (_CROP if longest > _CROP else _CROP // 2), _STEPS_PER_EPOCH * settings.batch_size
    feed = CropFeed(tiles, features.variants, side, rows, whole_number("epochs", epochs, 1))
    widths = [max(width, 32 * (len(classes) > 8)) for width in _WIDTHS]
    schedule = Schedule(
        epochs=epochs,
        batch_size=settings.batch_size,
        learning_rate=0.01,
        averaging=0,
        loss="outlines" if style.are_outlines else "strokes",
        optimiser="muon",
        weight_decay=0.1,
        decay="linear",
        decay_factor=1,
        decay_epochs=1,
        patience=None,
        augment=False,
    )
    lesson = Lesson(feed, feed.labels, feed.spreading, np.arange(rows), np.arange(0))
    architecture = Architecture.of(NAME, 0, feed.image, len(classes), {"widths": widths})
    weights, curves = Trainer(architecture, lesson, schedule).train({}, rng, None)
    network = ContextNetwork(plan.outputs, len(classes), widths, style.binning, weights)
    return Trained(Context(plan, network), curves, _describe(network, style, epochs, settings))


def _describe(
    network: ContextNetwork, style: LabelStyle, epochs: int, settings: ContextSettings
) -> str:
    binning = f", binned {network.binning} x {network.binning}" * (network.binning > 1)
    spreading = ", and a penalty on differing answers for similar neighbours" * (
        not style.are_outlines
    )
    return (
        " That model answers for single spectra. Images were mapped by a convolutional "
        f"encoder-decoder of four scales, on {network.inputs} linear features of each pixel's "
        f"spectrum or its logarithm{binning}. It was trained for {epochs * _STEPS_PER_EPOCH:,} "
        f"steps of {settings.batch_size} randomly turned, zoomed and relit crops of the label "
        f"images, by Muon, with cross-entropy and Dice losses{spreading}."
    )


def _ranking_error(answers: Floats, y: Indices, classes: Indices) -> float:
    """1 less the mean AUC, which no class's share changes."""
    from sklearn.metrics import roc_auc_score

    return 1 - float(np.mean([roc_auc_score(y == each, answers[:, each]) for each in classes]))


def _do_pixels_win(
    samples: Samples, style: LabelStyle, settings: ContextSettings, fit_pixels: FitPixels
) -> bool:
    """On held-out groups, against a short training. A few features may miss a subtle signal."""
    y, groups = np.unique(samples.y, return_inverse=True)[1], samples.groups.scoring
    held_out = deal_folds(y, groups, 4, np.random.default_rng(samples.seed))[0]
    training = samples.take(np.delete(np.arange(len(y)), held_out))
    seen, tested = np.unique(np.delete(y, held_out)), y[held_out]
    if len(both := np.intersect1d(seen, tested)) < 2:
        return False
    brief = replace(settings, epochs=min(settings.epochs, _TRIAL_EPOCHS))
    context, data = (
        _fit(training, style, _features(training, style), brief).context,
        samples.data.take(held_out),
    )
    answers = answer_in_context(data.detail, context, "auto"), fit_pixels(training)(data)
    places = np.where(np.isin(tested, seen), np.searchsorted(seen, tested), -1)
    in_context, of_pixels = (
        _ranking_error(np.nan_to_num(each), places, np.searchsorted(seen, both)) for each in answers
    )
    return in_context > 1.2 * of_pixels + _SLACK[style.are_outlines]


def train_context(
    samples: Samples, style: LabelStyle, settings: ContextSettings, fit_pixels: FitPixels
) -> Trained | None:
    """None where context would not help. `fit_pixels(samples)` gives what answers without it."""
    features = _features(samples, style)
    is_solved = style.are_outlines and features.error < _NEARLY_SOLVED
    may_lose = is_solved or len(samples.bands) > MOST_BANDS_KEPT
    if style.coherence < _LEAST_COHERENCE or (
        may_lose and settings.trial and _do_pixels_win(samples, style, settings, fit_pixels)
    ):
        _log.info("A pixel's neighbours do not help here, so each is judged by its spectrum.")
        return None
    return _fit(samples, style, features, settings)
