"""Competitive adaptive reweighted sampling."""

from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Mask
from phytospec.estimators.targets import Splitter, Task
from phytospec.kernels import cars, cars_frequency
from phytospec.kernels.folds import Folds
from phytospec.select.base import SupervisedSelector


class CARS(SupervisedSelector):
    """Select bands by competitive adaptive reweighted sampling.

    Each run fits PLS to a random 80% of the samples, and drops bands with small coefficients. The
    run whose bands have the least cross-validated error (RMSECV) wins.

    Parameters
    ----------
    n_components : int, default=20
        The most PLS components in each fit.
    n_runs : int, default=50
        The number of runs, over which the bands fall from all to 2.
    cv : int, scikit-learn splitter or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once. The ``groups`` that are
        given to ``fit`` stay whole.
    random_state : int, optional
        The seed. Give one to get the same result each time.
    task : {"classify", "regress"}, optional
        Whether ``y`` holds classes or numbers. By default, text is classes, and so are whole
        numbers with at most 10 distinct values.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra`` or from a
        DataFrame's column names.

    Attributes
    ----------
    support_ : ndarray of bool, of shape (bands,)
        Which bands are kept.
    wavelengths_ : ndarray of shape (kept,) or None
        Their wavelengths in nm, if these are known.
    counts_ : ndarray of shape (n_runs,)
        The number of bands after each run.
    rmsecv_ : ndarray of shape (n_runs,)
        Each run's error. The least is optimistic, since the choice was made by it.
    coefficients_ : ndarray of shape (n_runs, bands)
        Each run's PLS coefficients.
    best_run_ : int
        The run whose bands are kept, counted from 0.

    References
    ----------
    Li et al. (2009).

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.select import CARS
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> CARS(n_components=3, random_state=0).fit(x, y).get_support(indices=True)
    array([3, 8])
    """

    def __init__(
        self,
        n_components: int = 20,
        n_runs: int = 50,
        cv: Folds | Splitter = 5,
        random_state: int | None = None,
        *,
        task: Task | None = None,
        wavelengths: ArrayLike | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_runs = n_runs
        self.cv = cv
        self.random_state = random_state
        self.task = task
        self.wavelengths = wavelengths

    def _select(
        self, spectra: Array, targets: Floats, cv: Folds, groups: ArrayLike | None, y: Array
    ) -> Mask:
        found = cars(
            spectra, targets, self.n_components, self.n_runs, cv, self.random_state, groups=groups
        )
        self.counts_, self.rmsecv_ = found.counts, found.rmsecv
        self.coefficients_, self.best_run_ = found.coefficients, found.best_run
        return found.support


class RepeatedCARS(CARS):
    """Repeat ``CARS``, and keep the bands that it chooses often.

    Parameters
    ----------
    n_components : int, default=20
        The most PLS components in each fit.
    n_runs : int, default=50
        The number of runs, over which the bands fall from all to 2.
    cv : int, scikit-learn splitter or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once. The ``groups`` that are
        given to ``fit`` stay whole.
    random_state : int, optional
        The seed. Give one to get the same result each time.
    n_repeats : int, default=50
        The number of independent repeats.
    threshold : float, default=0.5
        The share of the repeats that must choose a band. If no band reaches it, those chosen most
        often are kept.
    task : {"classify", "regress"}, optional
        Whether ``y`` holds classes or numbers. By default, text is classes, and so are whole
        numbers with at most 10 distinct values.
    wavelengths : array_like of shape (bands,), optional
        The wavelength of each band, in nm. By default, they come from ``Spectra`` or from a
        DataFrame's column names.

    Attributes
    ----------
    support_ : ndarray of bool, of shape (bands,)
        Which bands are kept.
    wavelengths_ : ndarray of shape (kept,) or None
        Their wavelengths in nm, if these are known.
    frequency_ : ndarray of shape (bands,)
        The share of the repeats that chose each band.

    References
    ----------
    Li et al. (2009).

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.select import RepeatedCARS
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> RepeatedCARS(3, random_state=0, n_repeats=10).fit(x, y).get_support(indices=True)
    array([3, 8])
    """

    def __init__(
        self,
        n_components: int = 20,
        n_runs: int = 50,
        cv: Folds | Splitter = 5,
        random_state: int | None = None,
        *,
        n_repeats: int = 50,
        threshold: float = 0.5,
        task: Task | None = None,
        wavelengths: ArrayLike | None = None,
    ) -> None:
        super().__init__(n_components, n_runs, cv, random_state, task=task, wavelengths=wavelengths)
        self.n_repeats = n_repeats
        self.threshold = threshold

    def _select(
        self, spectra: Array, targets: Floats, cv: Folds, groups: ArrayLike | None, y: Array
    ) -> Mask:
        if not 0 < self.threshold <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, not {self.threshold!r}.")
        arguments = self.n_components, self.n_runs, cv, self.random_state
        self.frequency_ = cars_frequency(
            spectra, targets, *arguments, n_repeats=self.n_repeats, groups=groups
        )
        return self.frequency_ >= min(self.threshold, float(self.frequency_.max()))
