"""Neural networks over spectra and images."""

from dataclasses import fields
from math import isqrt
from pathlib import Path
from typing import Any, Literal, Self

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

type NetName = Literal[
    "maize-cnn",
    "potato-classifier",
    "potato-regressor",
    "resnet-1d",
    "densenet-1d",
    "mobilenet-1d",
    "efficientnet-1d",
    "resnet-2d",
    "densenet-2d",
    "mobilenet-2d",
    "efficientnet-2d",
    "ssfnet",
    "ssfnet-spectrum",
    "ssfnet-image",
    "hyperspectral-resnet50",
    "cbam-cnn",
]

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
        net: NetName = "maize-cnn",
        epochs: int = 150,
        batch_size: int = 32,
        random_state: int | None = None,
        *,
        learning_rate: float = 1e-3,
        averaging: float = 0.2,
        net_options: dict[str, Any] | None = None,
        optimiser: Literal["adam", "adamw", "muon"] = "adam",
        weight_decay: float = 0.0,
        decay: Literal["none", "step", "plateau", "linear"] = "none",
        decay_factor: float = 0.5,
        decay_epochs: int = 10,
        loss: Literal["cross-entropy", "squared-error", "rmse"] | None = None,
        class_weight: Literal["balanced"] | dict[Any, float] | None = None,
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
    """Train one of the built-in neural networks to tell classes apart.

    ``X`` has the shape (samples, bands) for a network that takes spectra. For one that takes
    images, it is (samples, height, width, channels), or square images as flat rows. Bands and
    channels are standardised by the training data.

    Parameters
    ----------
    net : str, default="maize-cnn"
        The network's name. Those that take spectra are "maize-cnn", "potato-classifier",
        "potato-regressor", "ssfnet-spectrum", "resnet-1d", "densenet-1d", "mobilenet-1d" and
        "efficientnet-1d". Those that take images are the last four with "-2d", "ssfnet-image",
        "hyperspectral-resnet50" and "cbam-cnn". "ssfnet" takes both, and is trained by a recipe.
    epochs : int, default=150
        The number of passes over the training data.
    batch_size : int, default=32
        The number of samples in each step.
    random_state : int, optional
        The seed. Give one to get the same result each time.
    learning_rate : float, default=1e-3
        The optimiser's step size, before any decay.
    averaging : float, default=0.2
        The final weights are the mean of those after each of this last share of the epochs.
    net_options : dict, optional
        Keyword arguments for the network.
    optimiser : {"adam", "adamw", "muon"}, default="adam"
        The rule that updates the weights.
    weight_decay : float, default=0.0
        How strongly weights are pulled to 0. With "adam", it is an L2 penalty.
    decay : {"none", "step", "plateau", "linear"}, default="none"
        How the learning rate falls: never, after every ``decay_epochs``, after that many epochs
        without progress, or evenly to 0 over the last 60% of the epochs.
    decay_factor : float, default=0.5
        What "step" and "plateau" multiply the learning rate by.
    decay_epochs : int, default=10
        The number of epochs that "step" and "plateau" wait.
    loss : {"cross-entropy"}, optional
        What training minimises. Classes have only this choice.
    class_weight : "balanced" or dict, optional
        The weight of each class in the loss. "balanced" makes all classes count equally.
    validation : float, default=0.0
        The share of the groups to hold out, up to 0.5. Their loss then measures progress.
    patience : int, optional
        Stop after this many epochs without progress, and keep the best epoch's weights. A fifth
        of the groups is held out, unless ``validation`` is given.
    augment : bool, default=False
        Mirror and turn images at random.
    checkpoint : path, optional
        A folder for unfinished work. The same job goes on from there after an interruption.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The class names, sorted.
    curves_ : dict
        Each epoch's losses and learning rate, and for classes its accuracies.
    loss_curve_ : ndarray of shape (epochs,)
        The training loss of each epoch that ran.
    validation_rows_ : ndarray of int
        The rows that were held out.

    References
    ----------
    The page of each built-in method describes its network, and where it differs from the paper's.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.models import NetClassifier
    >>> x = np.random.default_rng(0).normal([[0.5], [0.3]] * 16, 0.01, (32, 16))
    >>> y = ["healthy", "diseased"] * 16
    >>> model = NetClassifier("maize-cnn", epochs=20, random_state=0).fit(x, y)
    >>> model.predict(x[:2]).tolist()
    ['healthy', 'diseased']
    """

    def fit(self, X: ArrayLike | Feed, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array_like of shape (samples, bands) or (samples, height, width, channels)
            Training spectra or images.
        y : array_like of shape (samples,)
            Each sample's class.
        groups : array_like of shape (samples,), optional
            Each sample's plant or plot. A group's rows are held out together for validation.

        Returns
        -------
        self
            The fitted estimator.
        """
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
    """Train one of the built-in neural networks to predict a number.

    ``X`` is as for ``NetClassifier``. The target is standardised for training, and predictions are
    in its own unit.

    Parameters
    ----------
    net : str, default="maize-cnn"
        The network's name. Those that take spectra are "maize-cnn", "potato-classifier",
        "potato-regressor", "ssfnet-spectrum", "resnet-1d", "densenet-1d", "mobilenet-1d" and
        "efficientnet-1d". Those that take images are the last four with "-2d", "ssfnet-image",
        "hyperspectral-resnet50" and "cbam-cnn". "ssfnet" takes both, and is trained by a recipe.
    epochs : int, default=150
        The number of passes over the training data.
    batch_size : int, default=32
        The number of samples in each step.
    random_state : int, optional
        The seed. Give one to get the same result each time.
    learning_rate : float, default=1e-3
        The optimiser's step size, before any decay.
    averaging : float, default=0.2
        The final weights are the mean of those after each of this last share of the epochs.
    net_options : dict, optional
        Keyword arguments for the network.
    optimiser : {"adam", "adamw", "muon"}, default="adam"
        The rule that updates the weights.
    weight_decay : float, default=0.0
        How strongly weights are pulled to 0. With "adam", it is an L2 penalty.
    decay : {"none", "step", "plateau", "linear"}, default="none"
        How the learning rate falls: never, after every ``decay_epochs``, after that many epochs
        without progress, or evenly to 0 over the last 60% of the epochs.
    decay_factor : float, default=0.5
        What "step" and "plateau" multiply the learning rate by.
    decay_epochs : int, default=10
        The number of epochs that "step" and "plateau" wait.
    loss : {"squared-error", "rmse"}, optional
        What training minimises. By default, the squared error.
    class_weight : None
        It applies only to classes, so any other value is an error.
    validation : float, default=0.0
        The share of the groups to hold out, up to 0.5. Their loss then measures progress.
    patience : int, optional
        Stop after this many epochs without progress, and keep the best epoch's weights. A fifth
        of the groups is held out, unless ``validation`` is given.
    augment : bool, default=False
        Mirror and turn images at random.
    checkpoint : path, optional
        A folder for unfinished work. The same job goes on from there after an interruption.

    Attributes
    ----------
    curves_ : dict
        Each epoch's losses and learning rate, and for classes its accuracies.
    loss_curve_ : ndarray of shape (epochs,)
        The training loss of each epoch that ran.
    validation_rows_ : ndarray of int
        The rows that were held out.

    References
    ----------
    The page of each built-in method describes its network, and where it differs from the paper's.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.models import NetRegressor
    >>> days = np.linspace(0, 8, 32)
    >>> x = np.random.default_rng(0).normal(0.5 - 0.02 * days[:, None], 0.002, (32, 16))
    >>> model = NetRegressor("maize-cnn", epochs=40, random_state=0).fit(x, days)
    >>> model.score(x, days) > 0.8
    True
    """

    def fit(self, X: ArrayLike | Feed, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array_like of shape (samples, bands) or (samples, height, width, channels)
            Training spectra or images.
        y : array_like of shape (samples,)
            The numbers to predict.
        groups : array_like of shape (samples,), optional
            Each sample's plant or plot. A group's rows are held out together for validation.

        Returns
        -------
        self
            The fitted estimator.
        """
        if self.class_weight is not None:
            raise ValueError("class_weight applies to classes, not to a number.")
        feed, targets = self._feed(X, y, y_numeric=True)
        mean, spread = _standardising(targets[:, None])
        scaled = ((targets - mean) / spread).astype(np.float32)
        stages = self._train(feed, scaled, np.ones(len(feed)), groups, 1, ("squared-error", "rmse"))
        self.plan_ = Plan(feed.inputs, [*stages, Affine.diagonal(spread, mean)])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the target.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples,)
            In the unit of the training targets.
        """
        return self._run(X)[:, 0]
