"""Cross-validation in which every step is refitted, and no group is split."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Array, DataSource, Floats, Mask
from phytospec.data.notebook_hook import ShownInNotebooks
from phytospec.evaluation.folds import Fold, HeldOut, make_folds, pool_folds
from phytospec.evaluation.grid_runs import Pipeline, Store, over_folds
from phytospec.evaluation.lesion_scores import LesionScores
from phytospec.evaluation.metrics import class_scores, intervals, number_scores, reliability
from phytospec.evaluation.permutation import permuted
from phytospec.evaluation.readings import as_infection, leave_out, values_to_leave_out
from phytospec.kernels.arrays import whole_number
from phytospec.model.answers import answer_table
from phytospec.notices import warn
from phytospec.options.declaring import takes
from phytospec.options.training import EvaluateOptions, NetworkOptions
from phytospec.progress import track
from phytospec.training.label_tiles import LabelStyle
from phytospec.training.maps import for_samples, severity_of, shares_text
from phytospec.training.methods_text import IN_CONTEXT, scoring_methods, training_methods
from phytospec.training.recipes import Recipe, load_recipe
from phytospec.training.samples import Samples, samples_to_fit


@dataclass(eq=False, repr=False)
class Evaluation(ShownInNotebooks):
    """How well a recipe predicts groups that it has not seen. It is made by `evaluate`.

    The held-out predictions of all folds are pooled, and then scored.

    Attributes
    ----------
    metrics : dict of str to float
        The scores, such as ``balanced_accuracy`` for classes, or ``rmse`` and ``r2`` for a number.
    intervals : dict of str to (float, float)
        Their 95% intervals, from the spread between groups.
    predictions : DataFrame
        A row for each sample: its columns, then its fold, truth, prediction and probabilities.
    classes : ndarray of shape (classes,) or None
        The names of the classes. None for a number.
    per_class : DataFrame or None
        The scores of each class.
    confusion : ndarray of shape (classes, classes) or None
        Rows are true classes, and columns predicted ones.
    baseline : Evaluation or None
        The recipe ``pls``, on the same folds.
    held_out : dict of str to Evaluation
        The tests that ``hold_out`` asked for, by ``"COLUMN=VALUE"``.
    permuted : ndarray of shape (permutations,) or None
        The main score for each shuffle of the target.
    lesions : LesionScores or None
        The scores of whole maps, if the labels outline lesions.
    detection : DataFrame or None
        With ``trace_back``, the infected tissue that was found, by days before symptoms.
    cautions : tuple of str
        Reasons to doubt the scores.
    methods : str
        What was done, as a paragraph for a paper's methods.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((40, 6))
    >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
    >>> result = ps.evaluate(table, recipe="pls")
    >>> result.confusion.shape
    (2, 2)
    """

    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]  # 95%, from the spread between groups.
    predictions: pd.DataFrame  # The data's columns, then fold, truth, prediction, probabilities.
    classes: Array | None
    per_class: pd.DataFrame | None
    confusion: Array | None  # Rows are true classes, and columns predicted ones.
    curves: list[dict[str, list[float]]]  # Each fold's, if the recipe trains a network.
    target: str
    recipe: str
    seed: int
    grouping: str
    groups: int
    noun: str  # What its rows are, such as "spectra".
    files: tuple[Path, ...]
    cautions: tuple[str, ...]
    weights: Floats  # How many pixels each row stands for, if they are a sample; else 1.
    # `evaluate` gives the rest.
    baseline: "Evaluation | None" = None  # The `pls` recipe, on the same folds.
    held_out: "dict[str, Evaluation]" = field(default_factory=dict)  # By "COLUMN=VALUE".
    permuted: Floats | None = None  # The main score, for each permutation of the target.
    methods: str = ""
    lesions: LesionScores | None = None  # If the labels outline lesions.
    detection: pd.DataFrame | None = None  # By days before symptoms, with `trace_back`.

    @classmethod
    def of(cls, held: HeldOut, curves: list[Any], recipe: Recipe, seed: int) -> "Evaluation":
        """:meta private:"""
        samples, answer, fold, classes, noun = held
        truth, weights = samples.y, samples.weights
        per_class = confusion = None
        guess: Array
        if classes is None:
            metrics, guess = number_scores(truth, answer[:, 0], weights), answer[:, 0]
        else:
            truth, guess = np.searchsorted(classes, truth), answer.argmax(axis=1)
            metrics, per_class, confusion = class_scores(truth, answer, classes, weights)
        ranges, by_class = intervals(truth, guess, weights, samples.groups.scoring, seed)
        per_class = None if per_class is None else per_class.join(by_class)
        table = answer_table(samples.spectra.meta, answer, classes, fold=fold, truth=samples.y)
        table.index = pd.Index(samples.rows)
        return cls(
            metrics,
            ranges,
            table,
            classes,
            per_class,
            confusion,
            [each for each in curves if each],
            samples.target,
            recipe.name,
            seed,
            samples.groups.description,
            len(np.unique(samples.groups.scoring)),
            noun,
            samples.spectra.files + recipe.files,
            samples.cautions,
            weights,
        )

    @property
    def scores(self) -> dict[str, float]:
        """A dictionary of each metric, then NAME_low and NAME_high if it has an interval.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((40, 6))
        >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
        >>> result = ps.evaluate(table, recipe="pls")
        >>> list(result.scores)[:3]
        ['balanced_accuracy', 'balanced_accuracy_low', 'balanced_accuracy_high']
        """
        cells: dict[str, float] = {}
        for name, value in self.metrics.items():
            ends = zip((f"{name}_low", f"{name}_high"), self.intervals.get(name, ()), strict=False)
            cells |= {name: value, **dict(ends)}
        return cells

    @property
    def probabilities(self) -> Floats:
        """The held-out probabilities, as an array of shape (n, classes).

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((40, 6))
        >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
        >>> result = ps.evaluate(table, recipe="pls")
        >>> result.probabilities.shape
        (40, 2)
        """
        if self.classes is None:
            raise ValueError("This is an evaluation of a number, so it has no classes.")
        return self.predictions.iloc[:, -len(self.classes) :].to_numpy()

    @property
    def reliability(self) -> pd.DataFrame:
        """A DataFrame that shows whether the probabilities can be taken at their word.

        The answers are put in bins of ``probability``, each with its ``count`` and the share that
        were ``right``.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((40, 6))
        >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
        >>> result = ps.evaluate(table, recipe="pls")
        >>> sorted(result.reliability.columns)
        ['count', 'probability', 'right']
        """
        is_right = self.predictions["truth"] == self.predictions["prediction"]
        return reliability(self.probabilities.max(axis=1), is_right.to_numpy(), self.weights)

    @property
    def main_metric(self) -> str:
        """The name of the leading score: "balanced_accuracy" for classes, and "r2" for a number.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((40, 6))
        >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
        >>> result = ps.evaluate(table, recipe="pls")
        >>> result.main_metric
        'balanced_accuracy'
        """
        return "r2" if self.classes is None else "balanced_accuracy"

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {value:.3g}" for name, value in self.metrics.items())
        return f"<Evaluation of {self.recipe}: {scores}>"


@dataclass(frozen=True)
class _Scorer:
    recipe: Recipe
    network: NetworkOptions = field(default_factory=NetworkOptions)
    scores_maps: bool = False

    def steps(self, samples: Samples) -> list[Any]:
        return self.recipe.steps(samples.fitted_task, samples.seed, self.network)

    def score(self, samples: Samples, folds: list[Fold], healthy: Mask | None = None) -> Evaluation:
        pipeline = Pipeline.of(self.recipe, self.steps(samples))
        if samples.are_pixels and samples.task == "classify":
            pipeline = pipeline.whole(self.scores_maps)
        store = Store(self.network.checkpoint, samples)
        fold_results = over_folds(
            samples, folds, [pipeline], store, lambda run: run.result(pipeline)
        )
        answers, _, curves, maps = map(list, zip(*fold_results, strict=True))
        held = pool_folds(samples, folds, answers)
        held = held if healthy is None else as_infection(held, healthy)
        result = Evaluation.of(held, curves, self.recipe, samples.seed)
        if self.scores_maps:
            result.lesions = LesionScores.of(samples, maps)
            result.metrics |= result.lesions.metrics
        return result


def _tests_apart(
    scorer: _Scorer, samples: Samples, folds: list[Fold], values: list[str]
) -> tuple[dict[str, Evaluation], list[str]]:
    """Each value's test, and why any could not be made."""
    found, problems = {}, []
    for value in values:
        try:
            found[value] = scorer.score(samples, *leave_out(samples, folds, value, None)[:2])
        except ValueError as error:
            problems.append(f"There is no test on {value}. {error}")
            warn(problems[-1])
    return found, problems


def _outlines_lesions(samples: Samples) -> bool:
    """Strokes give no severity to compare with, and a random split holds out no map."""
    return (
        samples.are_label_images
        and not samples.is_split_at_random
        and bool(severity_of(samples, samples.classes).healthy)
        and LabelStyle.of(samples).are_outlines
    )


def _detection(samples: Samples, result: Evaluation) -> pd.DataFrame:
    from phytospec.evaluation.early_detection import detection_by_lead

    assert result.classes is not None
    diseased = severity_of(samples, result.classes).diseased(len(result.classes))
    is_alarm = np.isin(result.probabilities.argmax(axis=1), diseased)
    return detection_by_lead(
        samples, np.searchsorted(samples.rows, result.predictions.index), is_alarm
    )


@takes(EvaluateOptions)
def evaluate(data: DataSource, options: EvaluateOptions) -> Evaluation:
    """Score a recipe by cross-validation, on groups that it has not seen.

    Every step is fitted anew in each fold, band selection included. Most arguments are those of
    `train`.

    Parameters
    ----------
    data : Spectra, Cube, Study, DataFrame, path or a list of them
        A path is a table of spectra, a spectrometer's file, a cube, a study sheet or a folder.

    Returns
    -------
    Evaluation
        The scores with their intervals, and every held-out prediction.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> result = ps.evaluate(sheet, target="label", group="plant", recipe="pls")
    >>> result.metrics["balanced_accuracy"] > 0.7  # On simulated leaves.
    True
    """
    recipe = load_recipe(options.recipe)
    return evaluate_on(samples_to_fit(data, recipe, options), recipe, options)


def evaluate_on(samples: Samples, recipe: Recipe, options: EvaluateOptions) -> Evaluation:
    folds, seed, hold_out = options.folds, options.seed, options.hold_out
    permutations = whole_number("permutations", options.permutations, 0)
    samples = samples.split_by(options.split)
    values = [] if hold_out is None else values_to_leave_out(samples, hold_out)
    splits = make_folds(samples, folds, seed)
    recipe, network = for_samples(recipe, samples, options)
    scorer = _Scorer(recipe, network)
    scores_maps = _outlines_lesions(samples) and not options.trace_back
    result = replace(scorer, scores_maps=scores_maps).score(samples, splits)
    if options.trace_back and samples.are_pixels:
        result.detection = _detection(samples, result)
    result.held_out, problems = _tests_apart(scorer, samples, splits, values)
    result.cautions += tuple(problems)
    baseline = load_recipe("pls")
    # Their warnings would repeat those of the evaluation itself.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        is_baseline = recipe.files == baseline.files
        with suppress(ValueError):  # Such as too few bands for SNV.
            result.baseline = (
                replace(result) if is_baseline else _Scorer(baseline).score(samples, splits)
            )
        if permutations:
            rng, name = np.random.default_rng(seed), result.main_metric
            scorer = _Scorer(recipe, replace(network, checkpoint=None))
            shuffled = (
                replace(samples, y=permuted(samples, rng))
                for _ in track(range(permutations), "Permutations")
            )
            scores = (scorer.score(each, make_folds(each, folds, seed)) for each in shuffled)
            result.permuted = np.array([each.metrics[name] for each in scores])
            as_good = (result.permuted >= result.metrics[name]).sum()
            result.metrics = result.metrics | {"p_value": float(1 + as_good) / (1 + permutations)}
    result.methods = training_methods(samples, scorer.steps(samples), seed)
    if samples.are_pixels and samples.classes is not None:
        severity = severity_of(samples, samples.classes)
        result.methods += shares_text(samples, severity, scorer.steps(samples)[-1])
    result.methods += IN_CONTEXT if recipe.context else ""
    scored = len(result.predictions), result.noun
    result.methods += scoring_methods(
        samples, len(splits), scored, list(result.held_out), permutations
    )
    return result
