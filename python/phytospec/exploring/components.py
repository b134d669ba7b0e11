"""Principal components, minimum noise fractions and clusters, as stages for whole cubes."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.linalg

from phytospec.aliases import Array, Floats, Image, Indices
from phytospec.data.cube import Cube
from phytospec.engine.pixels import Pixels, as_readable
from phytospec.engine.plan import Plan, read_pixels
from phytospec.engine.stages import Affine

COMPONENTS = 10
_CLUSTER_STARTS, _CLUSTER_ROWS = 3, 4000


class PixelSample(NamedTuple):
    values: Floats
    steps: Floats  # From some of them to the pixel on their right.
    places: Indices  # Each one's line and sample.

    @classmethod
    def of(cls, cube: Cube, mask: Image | None, lines: Indices, most: int, rng: Any) -> Self:
        """About `most` pixels of those `lines`. Whole lines are the cheapest to read."""
        inside = (
            1.0
            if mask is None
            else np.mean([mask[at : at + 1].mean() for at in lines[:: 1 + len(lines) // 16]])
        )
        count = int(np.clip(most / (inside * cube.shape[1]), min(16, len(lines)), len(lines)))
        # One from each stretch, so that the sample is even, and no pattern of rows is missed.
        chosen = lines[((np.arange(count) + rng.random(count)) * len(lines) / count).astype(int)]
        values, steps, places = [], [], []
        for line in np.unique(chosen).tolist():
            row = read_pixels(cube.pixels.take_lines(slice(line, line + 1)))[0]
            is_known = np.isfinite(row.sum(axis=1))
            if not is_known.any():  # A band may be empty throughout.
                is_known = np.isfinite(row).mean(axis=1) > 0.5
            is_known &= True if mask is None else mask[line : line + 1][0]
            own = np.flatnonzero(is_known)
            own = (
                own
                if len(own) * count <= 2 * most
                else np.sort(rng.choice(own, 1 + most // count, False))
            )
            pairs = own[np.append(is_known[1:], False)[own]]
            values.append(row[own])
            steps.append(row[pairs + 1] - row[pairs])
            places.append(np.column_stack([np.full(len(own), line), own]))
        return cls(np.concatenate(values), np.concatenate(steps), np.concatenate(places))


def _covariance(x: Floats) -> tuple[Floats, Floats]:
    mean = x.mean(axis=0, dtype=np.float64)
    centred = x - mean.astype(x.dtype)
    return mean, (centred.T @ centred).astype(np.float64) / max(1, len(x) - 1)


def _run(plan: Plan, data: Cube | Array, classify: bool) -> Array:
    values = None if isinstance(data, Cube) else as_readable(data)
    pixels = (
        data.pixels if isinstance(data, Cube) else Pixels.of(values.reshape(1, -1, plan.inputs))
    )  # type: ignore[union-attr]
    found = plan.run(pixels, classify=classify)
    result = found.values if found.labels is None else found.labels
    return result if values is None else result.reshape(*values.shape[:-1], *result.shape[2:])


class Components(NamedTuple):
    """Axes of the spectra, the most telling first."""

    mean: Floats
    loadings: Floats  # (components, bands). They are 0 for bands without data.
    variances: Floats  # Along every axis. For MNF, in units of the noise.
    plan: Plan

    @classmethod
    def of(cls, x: Floats, bands: Indices, steps: Floats | None = None) -> Self:
        """Principal components of the `bands` of `x`; or, with `steps` between neighbours, MNF."""
        is_whole = len(bands) == x.shape[1]
        mean, covariance = _covariance(x if is_whole else x[:, bands])
        noise = None
        if steps is not None:
            noise = _covariance(steps if is_whole else steps[:, bands])[1] / 2
            noise += (1e-6 * np.diag(noise).mean() or 1) * np.eye(len(noise))
        variances, vectors = scipy.linalg.eigh(covariance, noise, check_finite=False)
        axes = vectors[:, ::-1][:, : min(COMPONENTS, max(1, len(x) - 1))].T
        axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
        loadings, whole_mean = np.zeros((len(axes), x.shape[1])), np.full(x.shape[1], np.nan)
        loadings[:, bands], whole_mean[bands] = axes, mean
        plan = Plan(x.shape[1], [Affine.pick(x.shape[1], bands), Affine.dense(axes, -axes @ mean)])
        return cls(whole_mean, loadings, variances[::-1].clip(0), plan)

    @property
    def shares(self) -> Floats:
        """Of the variance, for each component."""
        return self.variances[: len(self.loadings)] / (self.variances.sum() or 1)

    def transform(self, data: Cube | Array) -> Floats:
        """The scores of a cube's pixels, or of any array with bands last."""
        return _run(self.plan, data, False)


class Clusters(NamedTuple):
    """By k-means on the principal components, from the largest down."""

    means: Floats  # (clusters, bands)
    shares: Floats
    plan: Plan

    @classmethod
    def of(cls, x: Floats, components: Components, count: int, seed: int) -> Self:
        from sklearn.cluster import KMeans

        x = x[:: 1 + len(x) // _CLUSTER_ROWS]
        scores = components.transform(x).astype(np.float64)
        count = min(count, len(np.unique(scores[:, 0])))
        search = KMeans(count, n_init=_CLUSTER_STARTS, random_state=seed).fit(scores)
        sizes = np.bincount(search.labels_, minlength=count)
        order = np.argsort(-sizes, kind="stable")
        centres = search.cluster_centers_[order]
        nearest = Affine.dense(centres, -(centres**2).sum(axis=1) / 2)
        means = np.array([x[search.labels_ == each].mean(axis=0) for each in order])
        return cls(
            means, sizes[order] / len(x), Plan(x.shape[1], [*components.plan.stages, nearest])
        )

    def labels(self, data: Cube | Array) -> Array:
        """Each spectrum's cluster, from 1, and 0 where it has no data."""
        return _run(self.plan, data, True)
