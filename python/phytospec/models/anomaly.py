"""The `anomaly` recipe's estimator."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp
from sklearn import config_context
from sklearn.base import OutlierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from phytospec.aliases import Array, Floats, Indices
from phytospec.auto.drift import can_drift, drifted
from phytospec.auto.ridge import Axes
from phytospec.engine.learners import Power
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Absorbance, Affine, Softmax, Stage
from phytospec.estimators.base import StagedEstimator
from phytospec.kernels.folds import deal_folds
from phytospec.threads import serial_blas

_BROAD_BANDS, _MIXED_AXES = 20, 6
_MOST_KINDS, _ROWS_PER_KIND, _MOST_ROWS = 12, 250, 12_000
_DEEPEST_SHADE, _BRIGHTEST = 0.45, 1.25
_DRIFT, _BETWEEN, _WITHIN = 0.1, 2, 10
_FLOOR = 0.4  # Of the usual value. It keeps the logarithms of dark bands from being noise.
_FEWEST_TO_JUDGE = 100  # Rows of one plant, that give it a share of false alarms.


def _features(x: Floats) -> list[Stage]:
    """Broad bands, as logarithms if they are light, so that shade moves them all alike."""
    bands, count = x.shape[1], min(x.shape[1], _BROAD_BANDS)
    ends = np.arange(count + 1) * bands // count
    broad = Affine.means(bands, ends[:-1], ends[1:])
    if not can_drift(x):
        return [broad]
    floor = _FLOOR * float(np.median(np.abs(x)))
    return [broad, Affine.diagonal(np.ones(count), floor), Absorbance(count, floor / 2)]


def _relit(x: Floats, rng: np.random.Generator) -> Floats:
    """Copies in other light, which is no anomaly."""
    if not can_drift(x):
        return x
    gains = np.exp(rng.uniform(np.log(_DEEPEST_SHADE), np.log(_BRIGHTEST), (len(x), 1)))
    return drifted(x, rng, _DRIFT) * gains


def _other_plants(features: Floats, plants: Indices, rng: np.random.Generator) -> Floats:
    """Random shifts, as to plants that were not seen. The fewer were seen, the larger they are.

    Plants differ in the traits that also vary within a leaf, which a few plants' means do not show.
    """
    sizes = np.bincount(plants := np.unique(plants, return_inverse=True)[1])
    means = np.column_stack([np.bincount(plants, band) for band in features.T]) / sizes[:, None]
    between = means - means.mean(axis=0)
    axes = Axes.of(features - means[plants], np.ones(len(features)))
    variances = axes.squares / len(features)
    beyond_noise = (
        np.sqrt((variances - 2 * np.median(variances)).clip(0))[:_MIXED_AXES]
        if len(variances)
        else variances
    )
    within = axes.directions.T[:_MIXED_AXES] * beyond_noise[:, None]
    ways = np.vstack([_BETWEEN * between[:100], _WITHIN * within]) / np.sqrt(len(sizes))
    return rng.standard_normal((len(features), len(ways))) @ ways


def _kinds(features: Floats, seed: int) -> list[Stage]:
    """Stages to the log density of each kind of healthy tissue, such as blade, vein and edge.

    The kinds differ along the leading axes, and share a Gaussian along the rest.
    """
    axes, width = Axes.of(features, np.ones(len(features))), features.shape[1]
    variances = axes.squares / len(features)
    rank = len(variances)
    # Few rows show too little of the minor axes, and none of the others.
    floor = float(np.median(variances)) * min(1, width / len(features)) + 1e-12 if rank else 1.0
    basis = np.linalg.qr(np.column_stack([axes.directions, np.eye(width)]))[0]
    whitening = basis.T / np.sqrt(np.pad(variances, (0, width - rank)) + floor)[:, None]
    leading, rest = whitening[:_MIXED_AXES], whitening[_MIXED_AXES:]
    count = int(np.clip(len(features) // _ROWS_PER_KIND, 1, _MOST_KINDS))
    mixture = GaussianMixture(count, tol=0.01, reg_covar=2e-3, random_state=seed)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(array_api_dispatch=False),
    ):
        mixture.fit((features - axes.mean) @ leading.T)
    roots = mixture.precisions_cholesky_.swapaxes(1, 2)
    matrix = np.vstack([*(roots @ leading), rest])
    centres = np.append((roots @ mixture.means_[..., None]).ravel(), np.zeros(len(rest)))
    own = np.eye(count).repeat(len(leading), axis=1)
    levels = np.log(mixture.weights_) + np.linalg.slogdet(roots)[1]
    return [
        Affine.dense(matrix, -matrix @ axes.mean - centres),
        Power(len(matrix), 2),
        Affine.dense(-0.5 * np.hstack([own, np.ones((count, len(rest)))]), levels),
    ]


def _threshold(scores: Floats, groups: Indices, share: float) -> float:
    """Nine plants in ten stay under the `share` of false alarms."""
    judged = np.flatnonzero(np.bincount(groups) >= _FEWEST_TO_JUDGE)
    if len(judged) < 2:
        return float(np.quantile(scores, share))
    return float(np.quantile([np.quantile(scores[groups == at], share) for at in judged], 0.1))


class AnomalyDetector(OutlierMixin, StagedEstimator):
    """Learn healthy spectra alone, as a mixture of Gaussians, and find what departs from them.

    ``predict`` gives 1 for a healthy spectrum, and -1 for an anomalous one.

    Parameters
    ----------
    false_alarms : float, default=0.005
        The share of a healthy plant that may be called anomalous. The threshold is set on
        held-out ``groups``, which ``fit`` takes, or else on held-out rows.
    random_state : int, optional
        The seed. Give one to get the same result each time.

    Attributes
    ----------
    offset_ : float
        The threshold. A spectrum whose ``score_samples`` is below it is anomalous.

    References
    ----------
    The mixture is fitted by ``sklearn.mixture.GaussianMixture``.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.models import AnomalyDetector
    >>> healthy = np.random.default_rng(0).normal([0.05, 0.1, 0.5], 0.003, (200, 3))
    >>> AnomalyDetector(random_state=0).fit(healthy).predict([[0.05, 0.1, 0.5], [0.2, 0.1, 0.3]])
    array([ 1, -1])
    """

    def __init__(self, false_alarms: float = 0.005, random_state: int | None = None) -> None:
        self.false_alarms = false_alarms
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None, groups: ArrayLike | None = None) -> Self:
        """Learn what healthy spectra look like.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Healthy spectra.
        y : None
            It is ignored.
        groups : array_like of shape (samples,), optional
            Each sample's plant or plot. A group stays whole when the threshold is set.

        Returns
        -------
        self
            The fitted estimator.
        """
        x = validate_data(self, X, dtype=np.float64, ensure_min_samples=4)
        if not 0 < self.false_alarms < 1:
            raise ValueError(f"false_alarms is a share from 0 to 1, not {self.false_alarms}.")
        seed = int(check_random_state(self.random_state).randint(2**31))
        rng, features = np.random.default_rng(seed), Plan(x.shape[1], _features(x))
        plants = np.unique(np.arange(len(x)) if groups is None else groups, return_inverse=True)[1]

        def fitted(rows: Indices) -> list[Stage]:
            rows = rng.permutation(rows)[: _MOST_ROWS // 2]
            copies = features.transform(_relit(x[rows], rng))
            own = features.transform(x[rows])
            copies += _other_plants(own, plants[rows], rng)
            return [*features.stages, *_kinds(np.vstack([own, copies]), seed)]

        rows, held_out = np.arange(len(x)), np.empty(len(x))
        with serial_blas():
            for fold in deal_folds(np.zeros(len(x)), plants if plants.any() else None, 4):
                plan = Plan(x.shape[1], fitted(np.delete(rows, fold)))
                held_out[fold] = logsumexp(plan.transform(x[fold]), axis=1)
            self._densities = Plan(x.shape[1], fitted(rows))
        self.offset_ = _threshold(held_out, plants, self.false_alarms)
        # The anomalous class has an even density, which is the threshold.
        kinds = self._densities.outputs
        against = Affine.dense(np.eye(kinds + 1, kinds, -1), np.eye(kinds + 1)[0] * self.offset_)
        pooled = Affine.dense(np.array([np.eye(kinds + 1)[0], 1 - np.eye(kinds + 1)[0]]))
        self.plan_ = Plan(
            x.shape[1], [*self._densities.stages, against, Softmax(kinds + 1), pooled]
        )
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """Give each spectrum's log density among healthy spectra.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples,)
            Lower is more anomalous.
        """
        check_is_fitted(self, "plan_")
        x = self._spectra(X, reset=False).astype(np.float64)
        return logsumexp(self._densities.transform(x), axis=1)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Give each spectrum's log density, less the threshold.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples,)
            Below 0 is anomalous.
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Array:
        """Tell healthy spectra from anomalous ones.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples,)
            1 for healthy, and -1 for anomalous.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)
