"""Principal components, minimum noise fractions and clusters, as stages for whole cubes."""

import warnings
from typing import NamedTuple, Self

import numpy as np
import scipy.linalg

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.cube import Cube
from phytospec.engine.pixels import Pixels, as_readable
from phytospec.engine.plan import Plan, read_pixels
from phytospec.engine.stages import Affine
from phytospec.segment.regions import Regions
from phytospec.threads import serial_blas

COMPONENTS = 10
_MOST_PHASES = 8
_CLUSTER_STARTS, _CLUSTER_ROWS, _BLOCK_ROWS = 3, 3000, 1024


class PixelSample(NamedTuple):
    """Pixels on a staggered grid."""

    values: Floats
    places: Indices  # Each one's line and sample.
    steps: Floats  # From them to the pixel on their right, if these were asked for.

    @classmethod
    def of(cls, cube: Cube, regions: Regions, most: int, with_steps: bool) -> Self:
        """About `most` of the pixels in `regions`."""
        (lines, samples, bands), mask = cube.shape, regions.mask
        area = lines * samples if mask is None else regions.windows.count(mask)
        down = int(np.clip(np.sqrt(area / most), 1, lines))
        across = int(np.clip(np.ceil(area / most / down), 1, samples))
        some_lines = range(down // 2, lines, down)

        def read(rows: range, start: int) -> Floats:
            columns = slice(start, None, across)
            inside = (
                None if mask is None else np.array([mask[at : at + 1][0, columns] for at in rows])
            )
            pixels = cube.pixels.take_lines(slice(rows.start, rows.stop, rows.step))
            return read_pixels(pixels.take_samples(columns), inside)

        def filled(image: Floats) -> tuple[Floats, Indices]:
            """A band may be empty throughout, so a pixel counts if it has most of the others."""
            rows = image.reshape(-1, bands)
            kept = np.flatnonzero(np.isfinite(rows[:, :: 1 + bands // 8]).mean(axis=1) > 0.5)
            return rows if len(kept) == len(rows) else rows[kept], kept

        values, places, steps = [], [], [np.empty((0, bands), cube.pixels.dtype)]
        # Each line starts further right than the last, so that no upright edge is missed.
        phases = min(across, len(some_lines), _MOST_PHASES)
        for phase in range(phases):
            rows, left = some_lines[phase::phases], phase * across // phases
            own, kept = filled(image := read(rows, left))
            line, sample = np.divmod(kept, image.shape[1])
            values.append(own)
            places.append(np.column_stack([rows.start + line * rows.step, left + sample * across]))
            if with_steps and left + 1 < samples:
                right = read(rows, left + 1)
                steps.append(filled(np.subtract(right, image[:, : right.shape[1]], out=right))[0])
        return cls(np.concatenate(values), np.concatenate(places), np.concatenate(steps))


def whole_rows(x: Floats, steps: Floats | None) -> tuple[Floats, Indices, Floats | None]:
    """The rows that have all the bands that hold data; those bands; and such steps, if enough."""
    bands = np.arange(x.shape[1])
    if not np.isfinite(x.sum(axis=1)).all():
        filled = np.isfinite(x).sum(axis=0)
        bands = np.flatnonzero(filled > 0.9 * filled.max())
        x = x[np.isfinite(x[:, bands].sum(axis=1))]
    if len(x) < 3 or not len(bands):
        raise ValueError("There must be 3 whole spectra or more.")
    if steps is not None and not np.isfinite(steps.sum(axis=1)).all():
        steps = steps[np.isfinite(steps[:, bands].sum(axis=1))]
    return x, bands, steps if steps is not None and len(steps) > len(bands) else None


def _covariance(x: Floats) -> tuple[Floats, Floats]:
    """By blocks that stay in the cache. A rough centre keeps float32 from losing the spread."""
    centre, ones = x[:: 1 + len(x) // 64].mean(axis=0), np.ones(_BLOCK_ROWS, x.dtype)
    sums, products = np.zeros(x.shape[1]), np.zeros((x.shape[1],) * 2)
    for start in range(0, len(x), _BLOCK_ROWS):
        block = x[start : start + _BLOCK_ROWS] - centre
        sums += ones[: len(block)] @ block
        products += block.T @ block
    return centre + sums / len(x), (products - np.outer(sums, sums) / len(x)) / max(1, len(x) - 1)


def _run(plan: Plan, data: Cube | Array, classify: bool) -> Array:
    if not isinstance(data, Cube) and np.ndim(data) != 3:
        rows = as_readable(data)
        found = _run(plan, rows.reshape(1, -1, plan.inputs), classify)
        return found.reshape(*rows.shape[:-1], *found.shape[2:])
    pixels = data.pixels if isinstance(data, Cube) else Pixels.of(as_readable(data))
    if pixels.shape[2] != plan.inputs:
        raise ValueError(f"The data have {pixels.shape[2]} bands, and not {plan.inputs}.")
    values, labels = plan.run(pixels, classify=classify)
    return values if labels is None else labels


class Components(NamedTuple):
    """The main directions in which spectra vary, with the most telling first.

    It is made by `pca`, `mnf` or `explore`.

    Attributes
    ----------
    mean : ndarray of shape (bands,)
        The mean spectrum.
    loadings : ndarray of shape (components, bands)
        Each component's weights. They are 0 for bands without data.
    variances : ndarray of shape (components,)
        The variance along each. For MNF, it is in units of the noise's variance.
    total_variance : float
        The variance along all directions together.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> cube = ps.Cube(np.random.default_rng(0).random((20, 30, 12)))
    >>> ps.pca(cube).loadings.shape
    (10, 12)
    """

    mean: Floats
    loadings: Floats  # (components, bands). They are 0 for bands without data.
    variances: Floats  # For MNF, in units of the noise.
    total_variance: float
    plan: Plan

    @classmethod
    def of(cls, x: Floats, bands: Indices, steps: Floats | None = None) -> Self:
        """Principal components of the `bands` of `x`; or, with `steps` between neighbours, MNF.

        :meta private:
        """
        with serial_blas():  # Its idle threads would spin while the cube is mapped.
            return cls._of(x, bands, steps)

    @classmethod
    def _of(cls, x: Floats, bands: Indices, steps: Floats | None) -> Self:
        is_whole = len(bands) == x.shape[1]
        mean, covariance = _covariance(x if is_whole else x[:, bands])
        noise = None
        if steps is not None:
            noise = _covariance(steps if is_whole else steps[:, bands])[1] / 2
            noise += (1e-6 * np.diag(noise).mean() or 1) * np.eye(len(noise))
        count = min(COMPONENTS, len(bands), max(1, len(x) - 1))
        wanted = len(bands) - count, len(bands) - 1
        variances, vectors = scipy.linalg.eigh(covariance, noise, subset_by_index=wanted)
        total = np.trace(covariance if noise is None else np.linalg.solve(noise, covariance))
        axes = vectors[:, ::-1].T
        axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
        loadings, whole_mean = np.zeros((len(axes), x.shape[1])), np.full(x.shape[1], np.nan)
        loadings[:, bands], whole_mean[bands] = axes, mean
        plan = Plan(x.shape[1], [Affine.pick(x.shape[1], bands), Affine.dense(axes, -axes @ mean)])
        return cls(whole_mean, loadings, variances[::-1].clip(0), float(total), plan)

    @property
    def shares(self) -> Floats:
        """Each component's share of the variance, from 0 to 1, as an array.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.random.default_rng(0).random((20, 30, 12)))
        >>> bool(ps.pca(cube).shares.sum() <= 1)
        True
        """
        return self.variances / (self.total_variance or 1)

    def transform(self, data: Cube | Array) -> Floats:
        """Give each spectrum's score on each component.

        Parameters
        ----------
        data : Cube or ndarray of shape (..., bands)
            With the bands that the components were found in.

        Returns
        -------
        ndarray of shape (..., components)
            For a cube, an image of each component.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.random.default_rng(0).random((20, 30, 12)))
        >>> ps.pca(cube).transform(cube).shape
        (20, 30, 10)
        """
        return _run(self.plan, data, False)


class Clusters(NamedTuple):
    """Groups of similar spectra, with the largest first. It is made by `kmeans` or `explore`.

    Attributes
    ----------
    means : ndarray of shape (clusters, bands)
        Each cluster's mean spectrum.
    shares : ndarray of shape (clusters,)
        Each cluster's share of the spectra, from 0 to 1.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> cube = ps.Cube(np.random.default_rng(0).random((20, 30, 12)))
    >>> ps.kmeans(cube, 3).means.shape
    (3, 12)
    """

    means: Floats  # (clusters, bands)
    shares: Floats
    plan: Plan

    @classmethod
    def of(cls, x: Floats, components: Components, count: int, seed: int) -> Self:
        """:meta private:"""
        from scipy.cluster.vq import kmeans2

        x = x[:: 1 + len(x) // _CLUSTER_ROWS]
        scores = components.transform(x).astype(np.float64)
        count = min(count, len(np.unique(scores[:, 0])))
        rng = np.random.default_rng(seed)
        with serial_blas(), warnings.catch_warnings(action="ignore"):  # Of empty clusters.
            tries = [
                kmeans2(scores, count, 15, minit="++", rng=rng) for _ in range(_CLUSTER_STARTS)
            ]
        centres, labels = min(tries, key=lambda each: np.square(scores - each[0][each[1]]).sum())
        sizes = np.bincount(labels)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        centres = centres[order]
        nearest = Affine.dense(centres, -(centres**2).sum(axis=1) / 2)
        means = np.array([x[labels == each].mean(axis=0) for each in order])
        return cls(
            means, sizes[order] / len(x), Plan(x.shape[1], [*components.plan.stages, nearest])
        )

    def labels(self, data: Cube | Array) -> Array:
        """Put each spectrum in its nearest cluster.

        Parameters
        ----------
        data : Cube or ndarray of shape (..., bands)
            With the bands that the clusters were found in.

        Returns
        -------
        ndarray of shape (...)
            Each spectrum's cluster, from 1, and 0 where it has no data.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.random.default_rng(0).random((20, 30, 12)))
        >>> ps.kmeans(cube, 3).labels(cube).shape
        (20, 30)
        """
        return _run(self.plan, data, True)
