"""Cross-validation in which every step is refitted, and no group is split."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats, Mask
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
class Evaluation:
    """Scores of the predictions that each fold made for its held-out rows, pooled."""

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
        """Each metric, followed by NAME_low and NAME_high if it has an interval."""
        cells: dict[str, float] = {}
        for name, value in self.metrics.items():
            ends = zip((f"{name}_low", f"{name}_high"), self.intervals.get(name, ()), strict=False)
            cells |= {name: value, **dict(ends)}
        return cells

    @property
    def probabilities(self) -> Floats:
        """(rows, classes)"""
        if self.classes is None:
            raise ValueError("This is an evaluation of a number, so it has no classes.")
        return self.predictions.iloc[:, -len(self.classes) :].to_numpy()

    @property
    def reliability(self) -> pd.DataFrame:
        """The answers in bins of `probability`, each with its `count` and the share `right`."""
        is_right = self.predictions["truth"] == self.predictions["prediction"]
        return reliability(self.probabilities.max(axis=1), is_right.to_numpy(), self.weights)

    @property
    def main_metric(self) -> str:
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
def evaluate(data: Any, options: EvaluateOptions) -> Evaluation:
    """Cross-validate `recipe`, band selection included. The arguments are mostly those of `train`.

    There are fewer than `folds` folds only if there are fewer groups. With `hold_out`, each value
    is also tested by models that never saw it. `permutations` adds `p_value` to the metrics.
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
