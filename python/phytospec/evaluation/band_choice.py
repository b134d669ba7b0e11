"""How accurate a camera of a few filters could be, and which filters it needs."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import DataSource, Floats, Indices
from phytospec.auto.drift import can_drift
from phytospec.data.bands import are_covered
from phytospec.data.spectra import Spectra
from phytospec.datasets.pixel_noise import COLUMN as NOISE_COLUMN
from phytospec.engine.plan import Plan
from phytospec.evaluation.evaluate import Evaluation
from phytospec.evaluation.folds import Fold, held_out_answer, make_folds, pool_folds
from phytospec.io.text import listed
from phytospec.kernels.folds import evenly_by_class
from phytospec.kernels.resampling import resample_stages
from phytospec.model.model import Model
from phytospec.options.declaring import takes
from phytospec.options.training import BandOptions, TrainOptions
from phytospec.select.filters import best_filters
from phytospec.threads import map_on_threads, serial_blas
from phytospec.training.fitting import FittedSteps
from phytospec.training.recipes import Recipe, load_recipe
from phytospec.training.samples import Samples, load_samples
from phytospec.training.train import train_on

# Each filter's centre and width in nm, from the makers' sheets.
CAMERAS = {
    "MicaSense RedEdge-MX": {475: 32, 560: 27, 668: 14, 717: 12, 842: 57},
    "Parrot Sequoia": {550: 40, 660: 40, 735: 10, 790: 40},
    "DJI Mavic 3M": {560: 32, 650: 32, 730: 32, 860: 52},
}
EVERY_BAND = "all bands"
_MOST_FILTERS, _MOST_COUNT, _MOST_ROWS, _BUDGET = 300, 30, 3000, 10


def _through(samples: Samples, centres: Floats, widths: Any) -> Samples:
    """As filters would show them."""
    spectra, known = samples.spectra, samples.spectra.wavelengths
    assert known is not None
    stages = resample_stages(len(samples.bands), known[samples.bands], centres, widths)
    values = Plan(len(samples.bands), stages).transform(spectra.values[:, samples.bands])
    meta = spectra.meta.drop(columns=NOISE_COLUMN, errors="ignore")
    data = samples.data._replace(
        spectra=Spectra(values, centres, meta, files=spectra.files), detail=None
    )
    return replace(samples, data=data, bands=np.arange(len(centres)), has_pixel_noise=False)


def _choose(samples: Samples, fwhm: float, most: int) -> list[Indices]:
    """`samples` are seen through every filter that could be chosen."""
    centres, classes = samples.spectra.wavelengths, samples.classes
    assert centres is not None
    x = samples.spectra.values.astype(np.float64)
    # Ratios of bands are then linear, and those are what a few bands can tell.
    x = np.log(x.clip(0) + 0.02 * np.median(np.abs(x))) if can_drift(x) else x
    targets, weights = samples.y[:, None], np.ones(len(x))
    if classes is not None:
        numbers = np.searchsorted(classes, samples.y)
        targets, weights = np.eye(len(classes))[numbers][:, 1:], 1 / np.bincount(numbers)[numbers]
    # What sets groups apart within a class counts double, since new groups will differ too.
    frame, groups = pd.DataFrame(x), samples.groups.tuning
    if classes is not None and len(np.unique(groups)) <= len(x) / 5:
        within = frame.groupby([samples.y, groups]).transform("mean")
        x = x + (within - frame.groupby(samples.y).transform("mean")).to_numpy()
    return best_filters(x, targets, weights, np.abs(centres[:, None] - centres) >= fwhm, most)


def _some_bands(samples: Samples, bands: Indices) -> Samples:
    assert samples.spectra.wavelengths is not None
    return _through(samples, samples.spectra.wavelengths[bands], None)


@dataclass(frozen=True, eq=False, repr=False)
class BandChoice:
    """The best filters for a camera of a few bands. It is made by `choose_bands`.

    Attributes
    ----------
    table : DataFrame
        A row for each ``count`` of filters: their ``wavelengths`` in nm, their held-out scores, and
        their ``stability``, which is the share of them that a fold chose too.
    cameras : DataFrame
        The same scores for all the bands, and for common cameras.
    choices : DataFrame
        Each ``wavelength`` that each ``fold`` chose for each ``count``. Fold 0 is all the data.
    fwhm : float
        The width of each filter, in nm.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> choice = ps.choose_bands(table, "oil", counts=[2], recipe=ps.models.PLS(2))
    >>> choice
    <BandChoice of [2] filters, 10 nm wide>
    """

    table: pd.DataFrame
    cameras: pd.DataFrame
    choices: pd.DataFrame
    fwhm: float
    grouping: str
    _filtered: Samples
    _recipe: Recipe

    def __repr__(self) -> str:
        return f"<BandChoice of {self.table['count'].tolist()} filters, {self.fwhm:g} nm wide>"

    @property
    def main_metric(self) -> str:
        """The leading score's name: "balanced_accuracy" for classes, and "rmse" for a number.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((30, 6))
        >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
        >>> choice = ps.choose_bands(table, "oil", counts=[2], recipe=ps.models.PLS(2))
        >>> choice.main_metric
        'rmse'
        """
        return "rmse" if self._filtered.classes is None else "balanced_accuracy"

    def model(self, count: int) -> Model:
        """Train on all the data, for a camera that has just the chosen filters.

        Parameters
        ----------
        count : int
            The number of filters. It must be one of those that were tried.

        Returns
        -------
        Model
            It takes ``count`` bands.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((30, 6))
        >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
        >>> choice = ps.choose_bands(table, "oil", counts=[2], recipe=ps.models.PLS(2))
        >>> choice.model(2).wavelengths
        array([550., 700.])
        """
        chosen = self.choices.query("fold == 0 and count == @count")["wavelength"].to_numpy()
        if not len(chosen):
            raise ValueError(f"count must be one of {self.table['count'].tolist()}, not {count}.")
        samples = _through(self._filtered, chosen, None)
        step = f"{count} Gaussian filters, {self.fwhm:g} nm wide, were chosen and simulated."
        samples = replace(samples, steps_before=(*samples.steps_before, step))
        return train_on(samples, self._recipe, TrainOptions(seed=samples.seed))


def _counts(given: str | Iterable[int] | None, filters: int) -> list[int]:
    if given is None:
        return list(range(min(2, filters), min(10, filters) + 1))
    words = (
        [str(given)]
        if isinstance(given, int)
        else listed(given if isinstance(given, str) else map(str, given))
    )
    most = min(filters, _MOST_COUNT)
    if not words or not all(word.isdecimal() and 1 <= int(word) <= most for word in words):
        raise ValueError(f"counts must be whole numbers from 1 to {most}, not {given!r}.")
    return sorted(set(map(int, words)))


def _stability(choices: pd.DataFrame, fwhm: float) -> float:
    """The share of the final filters that a fold chose too, within two widths."""
    final = choices.query("fold == 0")["wavelength"].to_numpy()
    folds = choices.query("fold > 0").groupby("fold")["wavelength"]
    return float(
        np.mean(
            [(np.abs(own.to_numpy()[:, None] - final) <= 2 * fwhm).any(axis=0) for _, own in folds]
        )
    )


def _recipe(given: Any) -> Recipe:
    recipe = replace(load_recipe(given), context=None)
    if not recipe.kind.is_one_spectrum:
        raise ValueError("Bands are chosen for a recipe of single spectra.")
    if given == "auto":  # With so few bands, little is left to search.
        for model in recipe.models.values():
            model.set_params(budget=_BUDGET)
    return recipe


@takes(BandOptions)
def choose_bands(data: DataSource, options: BandOptions) -> BandChoice:
    """Find the few filters that predict a target best, and score each number of them.

    The choice is made anew in each fold, so the scores hold for new groups.

    Parameters
    ----------
    data : Spectra, Study, path or a list of them
        As for `train`. The wavelengths must be known.

    Returns
    -------
    BandChoice
        Its ``table`` has the scores, and its ``model`` trains a model of just those bands.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> choice = ps.choose_bands(table, "oil", counts=[2], recipe=ps.models.PLS(2))
    >>> choice.table["wavelengths"][0]
    '550, 700'
    """
    recipe = _recipe(options.recipe)
    samples = load_samples(data, recipe, options).split_by(options.split)
    if samples.spectra.wavelengths is None:
        raise ValueError("Choosing filters needs the data's wavelengths. Give wavelengths.")
    strata = samples.y if samples.classes is None else np.searchsorted(samples.classes, samples.y)
    samples = samples.take(evenly_by_class(strata, _MOST_ROWS, np.random.default_rng(options.seed)))
    known = np.unique(samples.spectra.wavelengths[samples.bands])  # type: ignore[index]
    filtered = _through(samples, centres := known[:: 1 + len(known) // _MOST_FILTERS], options.fwhm)
    counts, folds = (
        _counts(options.counts, len(centres)),
        make_folds(samples, options.folds, options.seed),
    )
    others = {EVERY_BAND: replace(samples, data=samples.data._replace(detail=None))}
    for name, filters in CAMERAS.items():
        # A filter beyond the data's range is left out, and its camera's row says so.
        own = np.array([at for at in filters if are_covered(np.array([at]), known, 0).all()], float)
        if len(own) >= len(filters) - 1:
            others[name] = _through(samples, own, [filters[at] for at in own.astype(int)])

    def answer(seen: Samples, fold: Fold) -> Floats:
        *steps, last = recipe.steps(samples.task, options.seed)
        fitted = reduce(FittedSteps.then, steps, FittedSteps.start(seen.take(fold.training)))
        return held_out_answer(fitted.finish(last, recipe), seen, fold)

    def of_fold(fold: Fold) -> tuple[list[Indices], list[Floats]]:
        chosen = _choose(filtered.take(fold.training), options.fwhm, counts[-1])
        views = [*(_some_bands(filtered, chosen[count - 1]) for count in counts), *others.values()]
        return chosen, [answer(each, fold) for each in views]

    with serial_blas(), warnings.catch_warnings(action="ignore", category=UserWarning):
        picks, answers = zip(*map_on_threads(of_fold, folds, "Choosing bands"), strict=True)
        picks = (_choose(filtered, options.fwhm, counts[-1]), *picks)
    held = (pool_folds(samples, folds, list(each)) for each in zip(*answers, strict=True))
    scores = pd.DataFrame(Evaluation.of(each, [], recipe, options.seed).scores for each in held)
    choices = pd.DataFrame(
        [
            (count, fold, at)
            for count in counts
            for fold, own in enumerate(picks)
            for at in centres[own[count - 1]]
        ],
        columns=["count", "fold", "wavelength"],
    )
    by_count = choices.groupby("count")
    table = pd.DataFrame(
        {
            "count": counts,
            "wavelengths": [_as_text(centres[picks[0][count - 1]]) for count in counts],
            "stability": [_stability(own, options.fwhm) for _, own in by_count],
        }
    )
    cameras = pd.DataFrame(
        {
            "camera": list(others),
            "count": [len(each.bands) for each in others.values()],
            "wavelengths": [""]
            + [_as_text(each.spectra.wavelengths) for each in list(others.values())[1:]],
        }
    )
    rest = scores[len(counts) :].reset_index(drop=True)
    return BandChoice(
        table.join(scores),
        cameras.join(rest),
        choices,
        options.fwhm,
        samples.groups.description,
        filtered,
        recipe,
    )


def _as_text(wavelengths: Any) -> str:
    return ", ".join(f"{each:.5g}" for each in wavelengths)
