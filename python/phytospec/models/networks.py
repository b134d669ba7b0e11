"""Neural networks over spectra and images."""

from dataclasses import fields
from math import isqrt
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from phytospec import __version__
from phytospec.aliases import Array, Floats, Indices, PathLike
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Softmax, Stage
from phytospec.estimators.base import StagedClassifier, StagedEstimator
from phytospec.estimators.targets import number_classes
from phytospec.kernels.folds import validation_rows
from phytospec.nn.catalogue import Takes, takes
from phytospec.nn.feed import ArrayFeed, Feed
from phytospec.nn.schedule import Schedule
from phytospec.nn.stage import Network
from phytospec.notices import warn

_VALIDATION_FOR_STOPPING = 0.2
_VALUES_FOR_LEVELS = 1 << 23


def _standardising(values: Array) -> tuple[Floats, Floats]:
    """Each column's mean and spread. A column that varies only by rounding gets a spread of 1."""
    finite = np.isfinite(values)
    known: Any = True if finite.all() else finite | ~finite.any(axis=0)
    mean = values.mean(axis=0, dtype=np.float64, where=known)
    spread = values.std(axis=0, dtype=np.float64, where=known)
    return mean, np.where(spread > 1e-7 * np.abs(mean), spread, 1.0)


class _Net(StagedEstimator):
    def __init__(
        self,
        net: str = "maize-cnn",
        epochs: int = 150,
        batch_size: int = 32,
        random_state: int | None = None,
        *,
        learning_rate: float = 1e-3,
        averaging: float = 0.2,
        net_options: dict[str, Any] | None = None,
        optimiser: str = "adam",
        weight_decay: float = 0.0,
        decay: str = "none",
        decay_factor: float = 0.5,
        decay_epochs: int = 10,
        loss: str | None = None,
        class_weight: str | dict[Any, float] | None = None,
        validation: float = 0.0,
        patience: int | None = None,
        augment: bool = False,
        checkpoint: PathLike | None = None,
    ) -> None:
        self.net = net
        self.epochs = epochs
        self.batch_size = batch_size
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.averaging = averaging
        self.net_options = net_options
        self.optimiser = optimiser
        self.weight_decay = weight_decay
        self.decay = decay
        self.decay_factor = decay_factor
        self.decay_epochs = decay_epochs
        self.loss = loss
        self.class_weight = class_weight
        self.validation = validation
        self.patience = patience
        self.augment = augment
        self.checkpoint = checkpoint

    @property
    def takes(self) -> Takes:
        return takes(self.net)

    def _feed(self, X: ArrayLike | Feed, y: ArrayLike, **checks: bool) -> tuple[Feed, Array]:
        if isinstance(X, Feed):
            self.n_features_in_ = X.inputs
            return X, np.asarray(y)
        if self.takes == Takes.BOTH:
            raise ValueError(
                f"{self.net} needs a spectrum and an image of each plant. Train it on cubes, with "
                'a recipe whose [input] has kind = "plant".'
            )
        shape = np.shape(X) if self.takes == Takes.IMAGE else ()
        values, targets = validate_data(self, _flat(X) if shape else X, y, **checks)
        if not shape:
            return ArrayFeed(values), targets
        side = isqrt(values.shape[1])
        if len(shape) not in (3, 4) and side * side != values.shape[1]:
            raise ValueError(
                f"{self.net} needs images, but got rows of {values.shape[1]} values. Give "
                "(n, height, width, channels), angular fields, or cubes and a cube recipe."
            )
        sides = shape[1:3] if len(shape) > 2 else (side, side)
        return ArrayFeed(None, values.reshape(len(values), *sides, -1)), targets

    def _run(self, X: ArrayLike) -> Floats:
        return super()._run(_flat(X) if Takes.IMAGE in self.takes else X)

    def _split(
        self, targets: Array, groups: ArrayLike | None, rng: np.random.Generator
    ) -> tuple[Indices, Indices]:
        if not 0 <= self.validation <= 0.5:
            raise ValueError(f"validation must be from 0 to 0.5, not {self.validation!r}.")
        share = self.validation or (_VALIDATION_FOR_STOPPING if self.patience else 0)
        held = validation_rows(targets, groups, share, rng)
        if self.patience and not len(held):
            warn(
                "There are too few groups to hold some out, so early stopping watches the "
                "training loss."
            )
        return np.delete(np.arange(len(targets)), held), held

    def _train(
        self,
        feed: Feed,
        targets: Array,
        weights: Floats,
        groups: ArrayLike | None,
        outputs: int,
        losses: tuple[str, ...],
    ) -> list[Stage]:
        from phytospec.nn.checkpoint import Checkpoint
        from phytospec.nn.trainer import Lesson, Trainer

        if self.loss not in (None, *losses):
            raise ValueError(f"loss must be {' or '.join(losses)}, not {self.loss!r}.")
        settings = {field.name: getattr(self, field.name) for field in fields(Schedule)}
        settings["loss"] = self.loss or losses[0]
        schedule = Schedule(**settings)
        rng = np.random.default_rng(self.random_state)
        split = self._split(targets, groups, rng)
        stages: list[Stage] = []
        levels = {}
        if feed.image:
            levels = _levels(feed, split[0], rng)
        else:
            assert isinstance(feed, ArrayFeed)
            mean, spread = _standardising(feed.values)
            feed = ArrayFeed(((feed.values - mean) / spread).astype(np.float32))
            stages.append(Affine.diagonal(1 / spread, -mean / spread))
        network = Network(
            feed.inputs, outputs, self.net, dict(self.net_options or {}), {}, feed.image
        )
        lesson = Lesson(feed, targets, weights.astype(np.float32), *split)
        checkpoint = None
        if self.checkpoint is not None:
            job = __version__, network.architecture, schedule, self.random_state
            data = feed.digest(), targets, weights, split
            checkpoint = Checkpoint(Path(self.checkpoint), joblib.hash((job, data)))
        trainer = Trainer(network.architecture, lesson, schedule)
        network.weights, self.curves_ = trainer.train(levels, rng, checkpoint)
        self.loss_curve_, self.validation_rows_ = np.array(self.curves_["loss"]), split[1]
        return [*stages, network]


def _flat(images: ArrayLike) -> Any:
    return np.reshape(images, (np.shape(images)[0], -1)) if np.ndim(images) > 2 else images


def _levels(feed: Feed, rows: Indices, rng: np.random.Generator) -> dict[str, Floats]:
    """What standardises each band and each of the image's channels, from a sample of `rows`."""
    assert feed.image is not None
    most = max(64, feed.rows_within(_VALUES_FOR_LEVELS))
    _, values = next(feed.chunks(rng.permutation(rows)[:most], most))
    parts = values[:, : feed.bands], values[:, feed.bands :].reshape(-1, feed.image[-1])
    mean, spread = map(np.concatenate, zip(*map(_standardising, parts), strict=True))
    return {"mean": mean.astype(np.float32), "scale": (1 / spread).astype(np.float32)}


class NetClassifier(StagedClassifier, _Net):
    """The network `net`, trained on cross-entropy. `net_options` go to the network.

    X is (n, bands) for a 1-D network. For a 2-D one it is (n, height, width, channels), or square
    images as flat rows. Bands and channels are standardised by the training data.

    `optimiser` is "adam", for which `weight_decay` is an L2 penalty, or "adamw". `decay`
    multiplies the learning rate by `decay_factor`: "step" after every `decay_epochs`, and
    "plateau" after as many without progress. `class_weight` is "balanced" or a dictionary.
    `augment` mirrors and turns images at random.

    `validation` is the share of the groups that is held out, and whose loss is then the measure
    of progress. Every epoch runs, and the weights are the mean of those after each of the last
    `averaging` of them. With `patience`, training stops after that many epochs without progress,
    on a fifth of the groups unless `validation` is given, and keeps the best epoch's weights.

    `checkpoint` is a folder where unfinished work is saved, and from which the same job goes on.
    `curves_` holds each epoch's losses, accuracies and learning rate.
    """

    def fit(self, X: ArrayLike | Feed, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        from sklearn.utils.class_weight import compute_class_weight

        feed, names = self._feed(X, y)
        check_classification_targets(names)
        self.classes_, numbers = number_classes(names)
        classes = len(self.classes_)
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=names)[numbers]
        stages = self._train(
            feed,
            numbers.astype(np.int32),
            weights / weights.mean(),
            groups,
            1 if classes == 2 else classes,
            ("cross-entropy",),
        )
        if classes == 2:  # The sigmoid of z is the softmax of (0, z).
            stages.append(Affine.dense(np.array([[0.0], [1.0]])))
        self.plan_ = Plan(feed.inputs, [*stages, Softmax(classes)])
        return self


class NetRegressor(RegressorMixin, _Net):
    """As `NetClassifier`, for one standardised number. `loss` is "squared-error" or "rmse"."""

    def fit(self, X: ArrayLike | Feed, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        if self.class_weight is not None:
            raise ValueError("class_weight applies to classes, not to a number.")
        feed, targets = self._feed(X, y, y_numeric=True)
        mean, spread = _standardising(targets[:, None])
        scaled = ((targets - mean) / spread).astype(np.float32)
        stages = self._train(feed, scaled, np.ones(len(feed)), groups, 1, ("squared-error", "rmse"))
        self.plan_ = Plan(feed.inputs, [*stages, Affine.diagonal(spread, mean)])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._run(X)[:, 0]
