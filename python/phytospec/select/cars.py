"""Competitive adaptive reweighted sampling."""

from typing import Any

from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Mask
from phytospec.kernels import cars, cars_frequency
from phytospec.kernels.folds import Folds
from phytospec.select.base import SupervisedSelector


class CARS(SupervisedSelector):
    """Keeps the bands whose PLS coefficients survive repeated thinning (Li et al., 2009).

    `cv` is a number of folds or a splitter. `task` says whether `y` holds classes or numbers; by
    default, text and whole numbers with at most 10 distinct values are classes.

    After `fit`, `counts_`, `rmsecv_` and `coefficients_` have an entry for each run, and
    `best_run_` is the run whose subset is kept.
    """

    def __init__(
        self,
        n_components: int = 20,
        n_runs: int = 50,
        cv: Any = 5,
        random_state: int | None = None,
        *,
        task: str | None = None,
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
    """Repeats CARS, and keeps the bands that at least `threshold` of the repeats choose.

    If there are none, it keeps those chosen most often. `frequency_` holds each band's share.
    """

    def __init__(
        self,
        n_components: int = 20,
        n_runs: int = 50,
        cv: Any = 5,
        random_state: int | None = None,
        *,
        n_repeats: int = 50,
        threshold: float = 0.5,
        task: str | None = None,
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
