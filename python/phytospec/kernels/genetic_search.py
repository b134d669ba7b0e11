"""Band selection by a genetic search, with cross-validated PLS as its fitness (GA-PLS)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Mask
from phytospec.kernels.arrays import whole_number
from phytospec.kernels.folds import Folds, held_out_rows
from phytospec.kernels.partial_least_squares import Problem
from phytospec.progress import track

_STARTING_BANDS = 30


class GaResult(NamedTuple):
    """What ``ga_pls`` found.

    Attributes
    ----------
    support : ndarray of bool, of shape (bands,)
        Which bands the fittest subset holds.
    rmsecv : ndarray of shape (generations + 1,)
        The least cross-validated error in each generation, from the random start on.
    frequency : ndarray of shape (bands,)
        The share of the last population that holds each band.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import ga_pls
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> ga_pls(x, y, generations=10, random_state=0).frequency[[3, 8]]
    array([1., 1.])
    """

    support: Mask
    rmsecv: Floats
    frequency: Floats


def _unpacked(packed: Array, bands: int) -> Mask:
    return np.unpackbits(packed, axis=1, count=bands).view(bool)


def _children(parents: Array, bands: int, mutations: float, rng: "np.random.Generator") -> Mask:
    """`parents` are sorted by fitness, so the lower of two random rows wins a tournament."""
    count = len(parents)
    mothers, fathers = parents[rng.integers(count, size=(2, 2, count)).min(axis=0)]
    coins = rng.integers(256, size=parents.shape, dtype=np.uint8)
    children = _unpacked(mothers ^ ((mothers ^ fathers) & coins), bands)
    # Half the mutations add a band and half drop one, so that masks do not drift towards half full.
    held = np.flatnonzero(children)
    changes = rng.poisson(count * mutations / 2)
    if len(held):
        children.flat[held[rng.integers(len(held), size=changes)]] = False
    children.flat[rng.integers(children.size, size=changes)] = True
    return children


def ga_pls(
    x: ArrayLike,
    y: ArrayLike,
    generations: int = 100,
    population: int = 50,
    random_state: "int | np.random.Generator | None" = None,
    *,
    n_components: int = 10,
    cv: Folds = 5,
    mutations: float = 2.0,
    groups: ArrayLike | None = None,
) -> GaResult:
    """Select bands by a genetic search, with cross-validated PLS as the fitness (GA-PLS).

    Subsets start with about 30 random bands, or half of the bands if that is fewer. Children come
    from tournaments of two, uniform crossover and mutation. The fittest distinct subsets among
    parents and children survive.

    Parameters
    ----------
    x : array_like of shape (samples, bands)
        Spectra, without NaN or infinity.
    y : array_like of shape (samples,) or (samples, targets)
        The numbers to predict. For classes, give a column of 0 and 1 for each class.
    generations : int, default=100
        How many times the population breeds.
    population : int, default=50
        The number of subsets that survive each generation, and of children that they have.
    random_state : int or numpy.random.Generator, optional
        The seed. Give one to get the same result each time.
    n_components : int, default=10
        A subset's fitness is its least RMSECV with 1 to this many PLS components.
    cv : int or iterable of (train, test) row numbers, default=5
        The number of folds, or splits that hold out each sample once.
    mutations : float, default=2.0
        The mean number of bands that are added to or dropped from a child at random.
    groups : array_like of shape (samples,), optional
        Each sample's plant or plot. With a number of folds, no group is split between folds.

    Returns
    -------
    GaResult
        The chosen bands are its ``support``.

    References
    ----------
    Dayal and MacGregor (1997), for the PLS fits. The search is this package's own variant of the
    GA-PLS in the built-in ``potato-early-blight`` method.

    Examples
    --------
    >>> import numpy as np
    >>> from phytospec.kernels import ga_pls
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(60, 12))
    >>> y = x[:, 3] - 2 * x[:, 8] + rng.normal(0, 0.1, 60)
    >>> ga_pls(x, y, generations=10, random_state=0).support[[3, 8]]
    array([ True,  True])
    """
    rounds, size = (
        whole_number("generations", generations, 0),
        whole_number("population", population, 2),
    )
    components = whole_number("n_components", n_components, 1)
    if not mutations >= 0:
        raise ValueError(f"mutations must be 0 or more, not {mutations!r}.")
    # The Gram matrix of all bands repays itself only if the masks together cover it.
    width = np.shape(x)[-1] if np.ndim(x) else 0
    problem = Problem(
        x, y, components * size * (width**2 < _STARTING_BANDS**2 * size * (rounds + 1))
    )
    folds = held_out_rows(cv, problem.targets, groups)
    rng, bands = np.random.default_rng(random_state), problem.bands
    seen: set[bytes] = set()
    # The survivors' masks are packed at eight bands to a byte, which makes breeding much faster.
    masks, errors, history = np.empty((0, -(-bands // 8)), np.uint8), np.empty(0), []
    for generation in track(range(rounds + 1), "Breeding band masks"):
        if generation == 0:
            young = rng.random((size, bands)) < min(0.5, _STARTING_BANDS / bands)
        else:
            young = _children(masks, bands, mutations, rng)
        empty = np.flatnonzero(~young.any(axis=1))
        if len(empty):
            young[empty, rng.integers(bands, size=len(empty))] = True
        packed = np.packbits(young, axis=1)
        new = {key: row for row, bits in enumerate(packed) if (key := bits.tobytes()) not in seen}
        seen.update(new)
        rows = np.fromiter(new.values(), np.intp)
        masks = np.concatenate([masks, packed[rows]])
        errors = np.concatenate([errors, problem.score_subsets(young[rows], components, folds)])
        fittest = np.lexsort((np.bitwise_count(masks).sum(axis=1, dtype=np.int32), errors))[:size]
        masks, errors = masks[fittest], errors[fittest]
        history.append(errors[0])
    survivors = _unpacked(masks, bands)
    return GaResult(survivors[0], np.array(history), survivors.mean(axis=0))
