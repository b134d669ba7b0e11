"""Cross-validation in which every step is refitted, and no group is split."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats, PathLike
from phytospec.recipes import Recipe, load_recipe
from phytospec.workflows.answers import answer_table
from phytospec.workflows.folding import HeldOut, make_folds, pool_folds
from phytospec.workflows.grid_runs import Pipeline, Store, over_folds
from phytospec.workflows.metrics import class_scores, intervals, number_scores
from phytospec.workflows.options import DataOptions
from phytospec.workflows.samples import load_samples


@dataclass(eq=False, repr=False)
class Evaluation:
    """Scores of the predictions that each fold made for its held-out rows, pooled."""

    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]  # 95%, by a bootstrap of the groups.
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

    @classmethod
    def of(cls, held: HeldOut, curves: list[Any], recipe: Recipe, seed: int) -> "Evaluation":
        samples, answer, fold, classes, noun = held
        truth = samples.y
        per_class = confusion = None
        if classes is None:
            metrics, guess = number_scores(truth, answer[:, 0]), answer[:, 0]
        else:
            truth, guess = np.searchsorted(classes, truth), answer.argmax(axis=1)
            metrics, per_class, confusion = class_scores(truth, answer, classes)
        table = answer_table(samples.spectra.meta, answer, classes, fold=fold, truth=samples.y)
        table.index = pd.Index(samples.rows)
        return cls(
            metrics,
            intervals(truth, guess, samples.groups.scoring, seed),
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

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {value:.3g}" for name, value in self.metrics.items())
        return f"<Evaluation of {self.recipe}: {scores}>"


def evaluate(
    data: Any,
    target: str = "label",
    group: str | None = None,
    recipe: Any = "pls",
    seed: int = 0,
    *,
    folds: int = 5,
    task: str | None = None,
    epochs: int | None = None,
    patience: int | None = None,
    checkpoint: PathLike | None = None,
    **options: Unpack[DataOptions],
) -> Evaluation:
    """Cross-validate `recipe`, band selection included. The other arguments are those of `train`.

    There are fewer than `folds` folds only if there are fewer groups.
    """
    recipe = load_recipe(recipe)
    samples = load_samples(data, target, group, recipe, seed, task, **options)
    splits = make_folds(samples, folds, seed)
    pipeline = Pipeline.of(recipe, recipe.steps(samples.task, seed, epochs, patience, checkpoint))
    store = Store(checkpoint, samples)
    outcomes = over_folds(
        samples, splits, [pipeline], store, lambda runner: runner.outcome(pipeline)
    )
    answers, _, curves = map(list, zip(*outcomes, strict=True))
    return Evaluation.of(pool_folds(samples, splits, answers), curves, recipe, seed)
