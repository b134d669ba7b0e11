"""What a model's training spectra were like, so that others can be told from them.

Up to 36 bands are averaged into up to 12 broad ones, which is cheap enough to do for every pixel.
A spectrum is unfamiliar if the shape of those is far from the training shapes, by Mahalanobis
distance after SNV, or if it is far brighter or darker.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from phytospec.aliases import Array, Floats, Indices, Mask
from phytospec.engine.learners import Power
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, NormalVariate, Stage
from phytospec.measure.flags import FLAGS

_SAMPLED_BANDS, _BROAD_BANDS = 36, 12
_MOST_ROWS = 20_000
# Smaller changes of shape, in units of SNV, are never far. Pixels are noisier than rows.
_SLACK = {"row": 0.01, "pixel": 0.03}
_DRIFT_SLACK = 0.003
_LEAST_DISTANCE, _BEYOND_TRAINING = 10, 2.5
_DARKER, _BRIGHTER = 8, 4
_GLARE = 0.2  # What it adds to the darkest broad band, as a share of the brightest.


def _averaging(count: int) -> Floats:
    """(count, broad bands)"""
    parts = min(count, _BROAD_BANDS)
    member = np.arange(count)[:, None] * parts // count == np.arange(parts)
    return np.asarray(member / member.sum(axis=0))


def _whitening(covariance: Floats, slack: float) -> Floats:
    return np.linalg.inv(np.linalg.cholesky(covariance + slack**2 * np.eye(len(covariance))))


@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    """Its fields are part of the model file format."""

    bands: list[int]
    centre: list[float]
    covariance: list[list[float]]
    distances: dict[str, float]  # The limits for a row and for a pixel.
    # A broad band and its limits. None unless the values are positive, as light is.
    brightness: tuple[int, float, float] | None
    glare: tuple[int, float] | None
    # Weights for the shape and then a bias. Above 0 is more drift than the model bears.
    drift: list[list[float]] = field(default_factory=list)

    @classmethod
    def of(cls, x: Floats, strata: Array, bands_read: Indices) -> Self:
        """Each class of `strata` counts equally, so that a rare one is familiar too."""
        read = np.unique(bands_read)
        places = np.linspace(0, len(read) - 1, min(len(read), _SAMPLED_BANDS)).round().astype(int)
        bands, some = read[places], slice(None, None, 1 + len(x) // _MOST_ROWS)
        broad = x[some, bands] @ _averaging(len(bands))
        _, member, sizes = np.unique(strata[some], return_inverse=True, return_counts=True)
        weights = 1 / (sizes[member] * len(sizes))

        def in_any_class(values: Floats, share: float) -> Floats:
            each = [np.quantile(values[member == at], share, axis=0) for at in range(len(sizes))]
            return np.asarray(np.max(each, axis=0))

        shapes = Plan(broad.shape[1], [NormalVariate(broad.shape[1], 0)]).transform(broad)
        centre = weights @ shapes
        covariance = (shapes - centre).T * weights @ (shapes - centre)
        distances = {}
        for kind, slack in _SLACK.items():
            squares = (((shapes - centre) @ _whitening(covariance, slack).T) ** 2).sum(axis=1)
            # As if each had been left out: few samples lie nearer to each other than to new ones.
            squares /= np.maximum(1 - weights * squares, 0.1)
            usual = float(np.sqrt(in_any_class(squares, 0.95)))
            distances[kind] = max(_LEAST_DISTANCE, _BEYOND_TRAINING * usual)
        shape = bands.tolist(), centre.tolist(), covariance.tolist(), distances
        if (broad > 0).mean() < 0.9:
            return cls(*shape, None, None)
        # Powdery mildew looks like glare, so limits lie beyond every class that was learnt.
        least, most = -in_any_class(-broad, 0.95), in_any_class(broad, 0.9)
        bright, dark = int(least.argmax()), int(most.argmin())
        brightness = bright, float(least[bright] / _DARKER), float(most[bright] * _BRIGHTER)
        glare = dark, float(most[dark] + _GLARE * np.median(broad.max(axis=1)))
        return cls(*shape, brightness, glare)

    def shapes(self, x: Floats) -> Floats:
        broad = x[:, self.bands] @ _averaging(len(self.bands))
        return Plan(broad.shape[1], [NormalVariate(broad.shape[1], 0)]).transform(broad)

    def flagging(self, healthy: Floats, drifted: Floats, others: Floats) -> Self:
        """Also flag any more drift than that, as long as `others` seldom seem to have it."""
        before, change = self.shapes(healthy), self.shapes(drifted) - self.shapes(healthy)
        whitening = _whitening(np.array(self.covariance), _DRIFT_SLACK)
        weights = whitening.T @ whitening @ change.mean(axis=0)
        usual = max(np.quantile(each @ weights, 0.995) for each in (before, self.shapes(others)))
        limit = max(float(np.quantile((before + change) @ weights, 0.99)), float(usual))
        return replace(self, drift=[*self.drift, [*weights.tolist(), -limit]])

    def check(self, inputs: int) -> None:
        """Raise if a file's values do not fit each other, or a model of so many bands."""
        self.matrix(inputs)
        for plan, _ in (*self.pixel_checks, *self._row_checks):
            plan.program(np.dtype(np.float32))

    def matrix(self, inputs: int) -> Floats:
        """From a model's bands to the broad ones."""
        matrix = np.zeros((inputs, len(self.centre)))
        matrix[self.bands] = _averaging(len(self.bands))
        return matrix

    def _checks(self, kind: str) -> list[tuple[Plan, int]]:
        """Plans of the broad bands, each with the flag that an output above 0 stands for."""
        count = len(self.centre)
        whitening = _whitening(np.array(self.covariance), _SLACK[kind]) / self.distances[kind]
        distance: list[Stage] = [
            NormalVariate(count, 0),
            Affine.dense(whitening, -whitening @ self.centre),
            Power(count, 2),
            Affine.dense(np.ones((1, count)), -1),
        ]
        checks = [(distance, "unfamiliar")]
        if self.drift and kind == "pixel":
            rows = np.array(self.drift)
            beyond = Affine.dense(rows[:, :-1], rows[:, -1])
            checks.append(([NormalVariate(count, 0), beyond], "unfamiliar"))
        if self.brightness and self.glare:
            (bright, low, high), (dark, limit) = self.brightness, self.glare
            checks.append(([Affine.banded(count, bright, [[-1], [1]], [low, -high])], "unfamiliar"))
            checks.append(([Affine.banded(count, dark, [[1]], -limit)], "glare"))
        return [(Plan(count, stages), FLAGS[name]) for stages, name in checks]

    @cached_property
    def pixel_checks(self) -> list[tuple[Plan, int]]:
        return self._checks("pixel")

    @cached_property
    def _row_checks(self) -> list[tuple[Plan, int]]:
        return self._checks("row")

    def unfamiliar(self, x: Floats, as_pixels: bool = False) -> Mask:
        """For spectra in the model's bands. One with a missing value is not."""
        broad = x[:, self.bands] @ _averaging(len(self.bands))
        checks = self.pixel_checks if as_pixels else self._row_checks
        excesses = [plan.transform(broad) for plan, flag in checks if flag == FLAGS["unfamiliar"]]
        return np.asarray((np.hstack(excesses) > 0).any(axis=1))
