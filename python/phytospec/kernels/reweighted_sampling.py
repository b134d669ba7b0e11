"""Band selection by competitive adaptive reweighted sampling (CARS; Li et al., 2009)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats, Indices, Mask
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import Folds, held_out_rows
from phytospec.kernels.partial_least_squares import Problem
from phytospec.threads import map_on_threads

_SAMPLE_SHARE = 0.8


class CarsResult(NamedTuple):
    """What ``cars`` found in each of its runs.

    Attributes
    ----------
    subsets : ndarray of bool, of shape (runs, bands)
        The bands that each run ends with.
    rmsecv : ndarray of shape (runs,)
        Each subset's cross-validated error, with its best number of components.
    coefficients : ndarray of shape (runs, bands)
        Each run's PLS coefficients. With several targets, each band has its largest.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import cars
    >>> x = np.random.default_rng(0).normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8]
    >>> found = cars(x, y, n_components=3, n_runs=10, random_state=0)
    >>> found.subsets.shape, int(found.counts[-1])
    ((10, 12), 2)
    """

    subsets: Mask
    rmsecv: Floats
    coefficients: Floats

    @property
    def best_run(self) -> int:
        """The run with the least RMSECV, counted from 0."""
        return int(self.rmsecv.argmin())

    @property
    def support(self) -> Mask:
        """A mask of the bands in the subset with the least RMSECV."""
        return self.subsets[self.best_run]

    @property
    def counts(self) -> Indices:
        """The number of bands after each run."""
        return np.count_nonzero(self.subsets, axis=1)


def survivor_counts(bands: int, runs: int) -> list[int]:
    """How many bands may stay after each run: an exponential fall from all of them to 2."""
    return [round(count) for count in np.geomspace(bands, min(2, bands), runs).tolist()]


def draw(
    samples: int, bands: int, runs: int, rng: "np.random.Generator"
) -> tuple[list[Indices], Floats]:
    """Each run's left-out samples, and its uniform numbers for `bands` weighted draws."""
    spare = samples - max(1, round(_SAMPLE_SHARE * samples))
    left_out = [
        np.sort(rng.choice(samples, spare, replace=False, shuffle=False)) for _ in range(runs)
    ]
    return left_out, rng.random((runs, bands))


class _Competition:
    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        n_components: int,
        n_runs: int,
        cv: Folds,
        groups: ArrayLike | None,
    ) -> None:
        self._components = whole_number("n_components", n_components, 1)
        self._runs = whole_number("n_runs", n_runs, 2)
        self._problem = Problem(x, y, self._components * self._runs)
        self._folds = held_out_rows(cv, self._problem.targets, groups)

    def run(self, rng: "np.random.Generator", threads: int | None = None) -> CarsResult:
        problem = self._problem
        left_out, uniforms = draw(problem.samples, problem.bands, self._runs, rng)
        survivors = survivor_counts(problem.bands, self._runs)
        subsets, coefficients = problem.data.cars(self._components, left_out, survivors, uniforms)
        return CarsResult(
            subsets,
            problem.score_subsets(subsets, self._components, self._folds, threads),
            coefficients,
        )


def cars(
    x: ArrayLike,
    y: ArrayLike,
    n_components: int = 20,
    n_runs: int = 50,
    cv: Folds = 5,
    random_state: "int | np.random.Generator | None" = None,
    *,
    groups: ArrayLike | None = None,
) -> CarsResult:
    """Select bands by competitive adaptive reweighted sampling (CARS).

    Each run fits PLS to a random 80% of the samples, on the bands that are left. It keeps the bands
    with the largest coefficients, summed over the targets, and thins them by weighted sampling.
    The run whose bands have the least cross-validated error (RMSECV) wins.

    Parameters
    ----------
    x : array_like of shape (samples, bands)
        Spectra, without NaN or infinity.
    y : array_like of shape (samples,) or (samples, targets)
        The numbers to predict. For classes, give a column of 0 and 1 for each class.
    n_components : int, default=20
        The most PLS components in each fit.
    n_runs : int, default=50
        The number of runs, over which the bands fall from all to 2.
    cv : int or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once.
    random_state : int or numpy.random.Generator, optional
        The seed. Give one to get the same result each time.
    groups : array_like of shape (samples,), optional
        Each sample's plant or plot. With a number of folds, no group is split between folds.

    Returns
    -------
    CarsResult
        The chosen bands are its ``support``.

    References
    ----------
    Li et al. (2009).

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import cars
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> np.flatnonzero(cars(x, y, n_components=3, random_state=0).support)
    array([3, 8])
    """
    return _Competition(x, y, n_components, n_runs, cv, groups).run(
        np.random.default_rng(random_state)
    )


def cars_frequency(
    x: ArrayLike,
    y: ArrayLike,
    n_components: int = 20,
    n_runs: int = 50,
    cv: Folds = 5,
    random_state: "int | np.random.Generator | None" = None,
    *,
    n_repeats: int = 50,
    groups: ArrayLike | None = None,
) -> Floats:
    """Repeat ``cars``, and count how often it chooses each band.

    Parameters
    ----------
    x : array_like of shape (samples, bands)
        Spectra, without NaN or infinity.
    y : array_like of shape (samples,) or (samples, targets)
        The numbers to predict. For classes, give a column of 0 and 1 for each class.
    n_components : int, default=20
        The most PLS components in each fit.
    n_runs : int, default=50
        The number of runs, over which the bands fall from all to 2.
    cv : int or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once.
    random_state : int or numpy.random.Generator, optional
        The seed. Give one to get the same result each time.
    n_repeats : int, default=50
        The number of independent repeats.
    groups : array_like of shape (samples,), optional
        Each sample's plant or plot. With a number of folds, no group is split between folds.

    Returns
    -------
    ndarray of shape (bands,)
        The share of the repeats that choose each band, from 0 to 1.

    References
    ----------
    Li et al. (2009).

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import cars_frequency
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> shares = cars_frequency(x, y, n_components=3, random_state=0, n_repeats=10)
    >>> np.flatnonzero(shares > 0.5)
    array([3, 8])
    """
    competition = _Competition(x, y, n_components, n_runs, cv, groups)
    repeats = whole_number("n_repeats", n_repeats, 1)
    seeds = np.random.default_rng(random_state).integers(1 << 63, size=repeats)

    def choose(seed: int) -> Mask:
        return competition.run(np.random.default_rng(seed), threads=1).support

    chosen = map_on_threads(choose, seeds.tolist(), "Repeating CARS")
    return np.mean(list(chosen), axis=0)
