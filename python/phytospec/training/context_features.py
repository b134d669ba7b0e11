"""The few values that a context network sees of each pixel, and how to vary them in training."""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from phytospec.aliases import Floats, Indices
from phytospec.auto.drift import drifted
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Absorbance, Affine, Stage
from phytospec.kernels.folds import evenly_by_class
from phytospec.training.gaussians import gaussian_error

MOST_BANDS_KEPT = 12  # More are projected on the directions that part the classes.
_MOST_BINS, _MOST_ROWS = 128, 8000
_LIFT = 0.15  # Of a band's mean. It keeps the logarithm from magnifying the noise in dark pixels.
_KINDS_OF_TISSUE, _MOST_KINDS = 6, 48  # In a class, and in all.
_BETWEEN_CUBES = 2  # Context averages out noise, but not what differs between plants.
_VARIANTS = 1024
# Standard deviations, of natural logarithms. They suit photographs, and subtler data get less.
_LIGHT, _COLOUR, _CONTRAST, _SATURATION, _MIXING = 0.2, 0.1, 0.2, 0.25, 0.1
_STRENGTHS, _MOST_ADDED_ERROR = (1, 0.5, 0.25, 0.1, 0.03), 0.15


def _logarithm(x: Floats) -> list[Stage]:
    """Stages that bin narrow bands and, if the values are light, take their logarithm."""
    bands = x.shape[1]
    edges = np.linspace(0, bands, min(bands, _MOST_BINS) + 1).round().astype(np.intp)
    means = Affine.means(bands, edges[:-1], edges[1:])
    levels = Plan(bands, [means]).transform(x).mean(axis=0, dtype=np.float64)
    if (x >= 0).mean() < 0.9 or levels.max() <= 0:
        return [means, Affine.diagonal(np.full(len(levels), 0.1 / (x.std() or 1)))]
    scales = 1 / np.maximum(levels, 0.01 * levels.max())
    return [means, Affine.diagonal(scales, _LIFT), Absorbance(len(levels), _LIFT / 2)]


def _about_means(x: Floats, groups: Indices) -> Floats:
    """Each row's group's mean."""
    member = np.unique(groups, return_inverse=True)[1]
    sums = np.zeros((member.max() + 1, x.shape[1]))
    np.add.at(sums, member, x)
    return np.asarray((sums / np.bincount(member)[:, None])[member])


def _scatter(rows: Floats) -> Floats:
    return np.asarray(rows.T @ rows / len(rows))


def _components(x: Floats) -> Floats:
    """Half whitened, so that colour counts beside brightness, and noise stays small."""
    variances, axes = np.linalg.eigh(_scatter(x))
    variances = variances.clip(0)
    return np.asarray((axes / np.sqrt(np.sqrt(variances * variances[-1]) + 2e-5)).T[::-1])


def _discriminants(x: Floats, groups: Indices, nuisance: Floats, count: int) -> Floats:
    means = _about_means(x, groups)
    within = _scatter(x - means) + nuisance
    within += (1e-5 * np.trace(within) / len(within) + 1e-10) * np.eye(len(within))
    ratios, axes = linalg.eigh(_scatter(means), within)
    count = min(count, len(np.unique(groups)) - 1)
    return np.asarray((axes / np.sqrt(1 + ratios.clip(0))).T[::-1][:count])


def _kinds(x: Floats, y: Indices, rng: np.random.Generator) -> Indices:
    """A class may hold latent, yellow and dead tissue, which no one direction parts from health."""
    from sklearn.cluster import MiniBatchKMeans

    scores, kinds = x @ _components(x)[:8].T, y * _KINDS_OF_TISSUE
    most = int(np.clip(_MOST_KINDS // (y.max() + 1), 1, _KINDS_OF_TISSUE))
    for rows in (np.flatnonzero(y == each) for each in np.unique(y)):
        count = int(np.clip(len(np.unique(scores[rows, 0])) // 50, 1, most))
        clusters = MiniBatchKMeans(count, n_init=1, random_state=int(rng.integers(2**31)))
        kinds[rows] += clusters.fit_predict(scores[rows])
    return kinds


class Variants(NamedTuple):
    """Other lights and plants. Each turns features f into `matrices[i] @ f + offsets[i]`."""

    matrices: Floats
    offsets: Floats

    def of_rows(self, features: Floats) -> Floats:
        which = np.arange(len(features)) % len(self.offsets)
        return np.asarray(
            np.einsum("nij,nj->ni", self.matrices[which], features) + self.offsets[which]
        )


def _relit(projection: Floats, strength: float, rng: np.random.Generator) -> Variants:
    count, bands = projection.shape

    def normal(deviation: float, *shape: int) -> Floats:
        return rng.normal(0, strength * deviation, (_VARIANTS, *shape))

    # A spectrum's colour changes smoothly.
    knots = np.linspace(0, bands - 1, min(bands, 4))
    curves = np.array([np.interp(np.arange(bands), knots, each) for each in np.eye(len(knots))])
    light = (normal(_LIGHT, 1) + normal(_COLOUR, len(knots)) @ curves) / np.log(10)
    contrasts = np.exp(normal(_CONTRAST, 1, 1))
    if count < bands:
        return Variants(contrasts * np.eye(count), light @ projection.T)
    grey = np.full((bands, bands), 1 / bands)
    colour = np.eye(bands) - grey
    matrices = contrasts * (grey + np.exp(normal(_SATURATION, 1, 1)) * colour)
    matrices += normal(_MIXING * min(1, np.sqrt(3 / bands)), bands, bands) @ colour
    return Variants(projection @ matrices @ np.linalg.inv(projection), light @ projection.T)


class Features(NamedTuple):
    stages: list[Stage]
    variants: Variants
    error: float  # Of a simple model of single pixels, on the training data.

    @classmethod
    def fit(
        cls, x: Floats, y: Indices, cubes: Indices, most_strength: float, rng: np.random.Generator
    ) -> Self:
        """`x` are labelled pixels, and `y` their classes' numbers."""
        rows = evenly_by_class(y, _MOST_ROWS, rng)
        x, y, cubes = x[rows].astype(np.float64), y[rows], cubes[rows]
        first = Plan(x.shape[1], _logarithm(x))
        logs = first.transform(x)
        drift = first.transform(drifted(x, rng)) - logs
        centre = logs.mean(axis=0)
        logs -= centre
        projection = _components(logs)
        if logs.shape[1] > MOST_BANDS_KEPT:
            plants = _about_means(logs, cubes * (y.max() + 1) + y) - _about_means(logs, y)
            nuisance = _scatter(drift) + _BETWEEN_CUBES * _scatter(plants)
            count = 15 if y.max() < 8 else 31  # The layers count channels in sixteens.
            parts = [_discriminants(logs, y, nuisance, count - 8)]
            parts += [
                _discriminants(logs, _kinds(logs, y, rng), nuisance, count - 4 - len(parts[0]))
            ]
            projection = np.vstack([*parts, projection])[: min(count, logs.shape[1] - 1)]
        features, drift = logs @ projection.T, drift @ projection.T
        drift, least_error = rng.choice(drift, _VARIANTS), gaussian_error(features, y)
        for strength in (each for each in _STRENGTHS if each <= most_strength):
            matrices, offsets = _relit(projection, strength, rng)
            variants = Variants(matrices.astype(np.float32), (offsets + drift).astype(np.float32))
            if gaussian_error(variants.of_rows(features), y) < least_error + _MOST_ADDED_ERROR:
                break
        last = Affine.dense(projection, -projection @ centre)
        return cls([*first.stages, last], variants, least_error)
