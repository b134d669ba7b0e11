"""Comparing the pipelines of a grid on the same folds."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import DataSource, Mask
from phytospec.evaluation.evaluate import Evaluation
from phytospec.evaluation.folds import Fold, make_folds, pool_folds
from phytospec.evaluation.grid_runs import FoldResult, Pipeline, run_pipelines
from phytospec.evaluation.grids.grid import Grid, Row, Table, load_grid
from phytospec.evaluation.readings import (
    UnsuitableError,
    as_infection,
    healthy_classes,
    leave_out,
    recall_by_fold,
    require_classes,
)
from phytospec.measure.severity import ClassNames
from phytospec.notices import warn
from phytospec.options.declaring import takes
from phytospec.options.training import CompareOptions, NetworkOptions
from phytospec.training.samples import Samples, load_samples


@dataclass(eq=False, repr=False)
class ComparedTable:
    """One table of a `Comparison`.

    Attributes
    ----------
    title : str
        Its heading in the report.
    axes : list of str
        The columns that name each row's choices.
    scores : DataFrame or None
        A row for each pipeline: its choices, its number of bands, and its scores with their
        intervals. None if the data do not suit the table.
    note : str
        What was assumed, or why the table was left out.
    evaluations : dict of str to list of Evaluation
        For each task, each row's evaluation, or None where it failed.
    labels : list of str
        What tells each row from the others.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> grid = {"preprocessing": ["none", "SNV"], "model": ["PLS"]}
    >>> result = ps.compare(table, "oil", grid=grid)
    >>> (compared,) = result.tables.values()
    >>> compared.labels
    ['none', 'SNV']
    """

    title: str
    axes: list[str]
    scores: pd.DataFrame | None = None  # None if the data do not suit the table.
    note: str = ""
    # For each task, each row's evaluation, or None where it failed.
    evaluations: dict[str, list[Evaluation | None]] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)  # What tells each row from the others.


@dataclass(eq=False, repr=False)
class Comparison:
    """The scores of many pipelines on the same folds. It is made by `compare`.

    Attributes
    ----------
    tables : dict of str to ComparedTable
        The grid's tables, by name.
    failures : list of str
        Why any row failed.
    folds : int
        The number of folds.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> grid = {"preprocessing": ["none", "SNV"], "model": ["PLS"]}
    >>> result = ps.compare(table, "oil", grid=grid)
    >>> result.failures
    []
    """

    tables: dict[str, ComparedTable]
    failures: list[str]
    grid: Grid
    samples: Samples
    folds: int
    seed: int
    network: NetworkOptions

    @property
    def scores(self) -> pd.DataFrame:
        """A DataFrame of the rows of every table, with the table's name in front.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((30, 6))
        >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
        >>> grid = {"preprocessing": ["none", "SNV"], "model": ["PLS"]}
        >>> result = ps.compare(table, "oil", grid=grid)
        >>> result.scores["preprocessing"].tolist()
        ['none', 'SNV']
        """
        found = {name: t.scores for name, t in self.tables.items() if t.scores is not None}
        if not found:
            return pd.DataFrame(columns=["table"])
        joined = pd.concat(found, names=["table", None]).reset_index(0).reset_index(drop=True)
        axes = dict.fromkeys(axis for name in found for axis in self.tables[name].axes)
        return joined[["table", *axes, *joined.columns.drop(["table", *axes])]]

    def __repr__(self) -> str:
        return f"<Comparison of {self.grid.name}: {', '.join(self.tables)}>"


@dataclass(eq=False)
class _Job:
    """A task and its folds, with the pipelines that some table wants on them."""

    samples: Samples
    folds: list[Fold]
    pipelines: list[Pipeline] = field(default_factory=list)
    fold_results: dict[tuple[str, ...], list[FoldResult] | str] = field(default_factory=dict)


class _Comparer:
    def __init__(
        self, samples: Samples, folds: list[Fold], seed: int, network: NetworkOptions
    ) -> None:
        self._samples, self._folds, self._seed, self._network = samples, folds, seed, network
        self.jobs: dict[tuple[str, bool], _Job] = {}
        self.failures: list[str] = []

    def _pipeline(self, row: Row, task: str) -> Pipeline:
        network = self._network if row.recipe.has_epochs else NetworkOptions()
        return Pipeline.of(row.recipe, row.recipe.steps(task, self._seed, network))

    def _tasks(self, table: Table, is_given: bool) -> list[str]:
        samples = self._samples
        is_countable = samples.task == "classify" and samples.y.dtype.kind in "iu"
        can_regress = all("regress" in row.recipe.models for row in table.rows)
        both = table.both_tasks and is_countable and can_regress and not is_given
        return ["classify", "regress"] if both else [samples.task]

    def plan(
        self, table: Table, has_task: bool, unseen: str | None, healthy: ClassNames
    ) -> tuple[list[_Job], Mask | None, str]:
        """Add the table's pipelines to jobs. Return those, any healthy classes, and a note."""
        samples, folds, classes, note = self._samples, self._folds, None, ""
        if table.reading == "unseen":
            folds, classes, note = leave_out(samples, folds, unseen, healthy)
        elif table.reading == "healthy-or-infected":
            classes = healthy_classes(samples, healthy)
        elif table.reading == "by-class":
            require_classes(samples)
        if classes is not None and samples.classes is not None:
            note += f" Counted as healthy: {', '.join(map(str, samples.classes[classes]))}."
        jobs = []
        for task in self._tasks(table, has_task or table.reading != "scores"):
            if task != samples.task:
                samples = replace(samples, task=task, y=samples.y.astype(np.float64))
            key = task, table.reading == "unseen"
            jobs.append(self.jobs.setdefault(key, _Job(samples, folds)))
            jobs[-1].pipelines += [self._pipeline(row, task) for row in table.rows]
        return jobs, classes, note.strip()

    def _score(self, row: Row, job: _Job, healthy: Mask | None) -> tuple[Any, dict[str, Any]]:
        fold_results = job.fold_results[self._pipeline(row, job.samples.task).keys]
        if isinstance(fold_results, str):
            self.failures.append(f"{row.recipe.name}: {fold_results}")
            return None, {"error": fold_results}
        answers, bands, curves, _ = map(list, zip(*fold_results, strict=True))
        held = pool_folds(job.samples, job.folds, answers)
        held = held if healthy is None else as_infection(held, healthy)
        result = Evaluation.of(held, curves, row.recipe, self._seed)
        is_second = job.samples.task != self._samples.task
        return result, {
            "regression_bands" if is_second else "bands": np.mean(bands),
            **result.scores,
        }

    def tabulate(
        self, table: Table, jobs: list[_Job], healthy: Mask | None, note: str
    ) -> ComparedTable:
        names = pd.DataFrame([row.names for row in table.rows])
        varying = names.loc[:, (names.nunique() > 1) | (len(names) == 1)]
        labels = list(map(", ".join, varying.itertuples(index=False)))
        compared = ComparedTable(table.title, list(names.columns), None, note, labels=labels)
        rows: list[dict[str, Any]] = [{} for _ in table.rows]
        for job in jobs:
            results, cells = zip(
                *(self._score(row, job, healthy) for row in table.rows), strict=True
            )
            compared.evaluations[job.samples.task] = list(results)
            rows = [row | more for row, more in zip(rows, cells, strict=True)]
        scores = pd.DataFrame(rows)
        if table.reading == "by-class" and any(found := compared.evaluations["classify"]):
            each = {
                index: recall_by_fold(result.predictions)
                for index, result in enumerate(found)
                if result
            }
            scores = pd.concat(each).droplevel(1)
        for axis in names.columns.intersection([*scores.columns, "table"]):
            raise ValueError(f"An axis cannot be called {axis!r}: the results have such a column.")
        compared.scores = names.join(scores, how="right").reset_index(drop=True)
        return compared


@takes(CompareOptions)
def compare(data: DataSource, options: CompareOptions) -> Comparison:
    """Score many pipelines side by side, on the folds that `evaluate` would use.

    A pipeline takes one choice from each axis of the grid. One that fails gets a warning, and the
    others go on. The best of many scores is too kind, since luck helped to pick it.

    Parameters
    ----------
    data : Spectra, Cube, Study, DataFrame, path or a list of them
        A path is a table of spectra, a spectrometer's file, a cube, a study sheet or a folder.

    Returns
    -------
    Comparison
        Its ``scores`` have a row for each pipeline.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> grid = {"preprocessing": ["none", "SNV"], "model": ["PLS"]}
    >>> result = ps.compare(table, "oil", grid=grid)
    >>> result.scores[["preprocessing", "rmse"]].shape
    (2, 2)
    """
    grid = load_grid(options.grid, options.recipe)
    return compare_on(load_samples(data, grid.recipe, options), grid, options)


def compare_on(samples: Samples, grid: Grid, options: CompareOptions) -> Comparison:
    samples, seed, network = (
        samples.split_by(options.split),
        options.seed,
        NetworkOptions.taken_from(options),
    )
    splits = make_folds(samples, options.folds, seed)
    comparer = _Comparer(samples, splits, seed, network)
    plans: dict[str, Any] = {}
    tables: dict[str, ComparedTable] = {}
    for table in grid.tables:
        try:
            plans[table.name] = comparer.plan(
                table, options.task is not None, options.unseen, options.healthy
            )
        except UnsuitableError as error:
            warn(f"The table {table.name} is left out. {error}")
            tables[table.name] = ComparedTable(table.title, [], None, f"Left out. {error}")
    for job in comparer.jobs.values():
        job.fold_results = run_pipelines(job.samples, job.folds, job.pipelines, network.checkpoint)
    tables = {
        table.name: tables.get(table.name) or comparer.tabulate(table, *plans[table.name])
        for table in grid.tables
    }
    failures = list(dict.fromkeys(comparer.failures))
    for failure in failures:
        warn(f"A row failed. {failure}")
    return Comparison(tables, failures, grid, samples, len(splits), seed, network)
