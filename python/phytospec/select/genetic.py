"""A genetic search over band masks."""

from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Mask
from phytospec.estimators.targets import Splitter, Task
from phytospec.kernels import ga_pls
from phytospec.kernels.folds import Folds
from phytospec.select.base import SupervisedSelector


class GAPLS(SupervisedSelector):
    """Select bands by a genetic search, with cross-validated PLS as the fitness.

    ``phytospec.kernels.ga_pls`` describes the search.

    Parameters
    ----------
    generations : int, default=100
        How many times the population breeds.
    population : int, default=50
        The number of subsets that survive each generation, and of children that they have.
    random_state : int, optional
        The seed. Give one to get the same result each time.
    n_components : int, default=10
        A subset's fitness is its least RMSECV with 1 to this many PLS components.
    cv : int, scikit-learn splitter or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once. The ``groups`` that are
        given to ``fit`` stay whole.
    mutations : float, default=2.0
        The mean number of bands that are added to or dropped from a child at random.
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
    rmsecv_ : ndarray of shape (generations + 1,)
        The least cross-validated error in each generation, from the random start on.
    frequency_ : ndarray of shape (bands,)
        The share of the last population that holds each band.

    References
    ----------
    Dayal and MacGregor (1997), for the PLS fits. The search is this package's own variant of the
    GA-PLS in the built-in ``potato-early-blight`` method.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.select import GAPLS
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> GAPLS(generations=10, random_state=0).fit(x, y).support_[[3, 8]]
    array([ True,  True])
    """

    def __init__(
        self,
        generations: int = 100,
        population: int = 50,
        random_state: int | None = None,
        *,
        n_components: int = 10,
        cv: Folds | Splitter = 5,
        mutations: float = 2.0,
        task: Task | None = None,
        wavelengths: ArrayLike | None = None,
    ) -> None:
        self.generations = generations
        self.population = population
        self.random_state = random_state
        self.n_components = n_components
        self.cv = cv
        self.mutations = mutations
        self.task = task
        self.wavelengths = wavelengths

    def _select(
        self, spectra: Array, targets: Floats, cv: Folds, groups: ArrayLike | None, y: Array
    ) -> Mask:
        support, self.rmsecv_, self.frequency_ = ga_pls(
            spectra,
            targets,
            self.generations,
            self.population,
            self.random_state,
            n_components=self.n_components,
            cv=cv,
            mutations=self.mutations,
            groups=groups,
        )
        return support
