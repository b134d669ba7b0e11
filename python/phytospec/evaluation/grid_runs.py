"""Running many pipelines on the same folds, with common first steps fitted once."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.base import clone

from phytospec import __version__
from phytospec.aliases import Array, Floats, PathLike
from phytospec.datasets.pixel_noise import COLUMN as NOISE_COLUMN
from phytospec.evaluation.folds import Fold, held_out_answer
from phytospec.evaluation.lesion_scores import compare_maps
from phytospec.io.atomic import replacing
from phytospec.progress import track
from phytospec.threads import map_on_threads
from phytospec.training.augmentation import training_rows
from phytospec.training.fitting import FittedSteps
from phytospec.training.recipes import Recipe
from phytospec.training.samples import Samples
from phytospec.training.train import fit_model

_log = logging.getLogger("phytospec")


class FoldResult(NamedTuple):
    """What one pipeline gave in one fold."""

    answer: Floats
    bands: int  # The fewest values that any of its steps left of a spectrum.
    curves: dict[str, list[float]]
    maps: dict[str, Array]  # As `compare_maps` gives them, if they were asked for.


def _plain(value: Any) -> Any:
    """An estimator as the data that decide what it does."""
    if isinstance(value, type):
        return repr(value)
    if hasattr(value, "get_params"):
        return type(value).__qualname__, _plain(value.get_params(deep=False) | {"checkpoint": None})
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return repr(value) if callable(value) else value


class Pipeline(NamedTuple):
    recipe: Recipe
    steps: list[Any]  # Unfitted.
    keys: tuple[str, ...]  # Equal steps have equal keys.
    is_whole: bool = False  # It is fitted as `train` does, with its mask and any context.
    scores_maps: bool = False

    @classmethod
    def of(cls, recipe: Recipe, steps: list[Any]) -> "Pipeline":
        return cls(recipe, steps, tuple(joblib.hash(_plain(step)) for step in steps))

    def whole(self, scores_maps: bool) -> "Pipeline":
        keys = *self.keys, repr((self.recipe.context, scores_maps))
        return Pipeline(self.recipe, self.steps, keys, True, scores_maps)


class Store:
    """Finished fits, as files named by a digest of their data, fold and steps."""

    def __init__(self, folder: PathLike | None, samples: Samples) -> None:
        self._folder = None if folder is None else Path(folder)
        self.reused: list[Path] = []
        data = samples.data
        contents = data.step_rows(), data.spectra.wavelengths, repr(data.kind)
        images = data.kind.content(data)
        job = __version__, contents, images, samples.task, samples.y, samples.groups.tuning
        added = samples.has_pixel_noise and (samples.seed, list(data.spectra.column(NOISE_COLUMN)))
        self._digest = folder and joblib.hash((job, added, samples.has_leaf_scores))

    def fetch(self, fold: Fold, pipeline: Pipeline, run: Callable[[], FoldResult]) -> FoldResult:
        if self._folder is None:
            return run()
        path = self._folder / f"{joblib.hash((self._digest, tuple(fold), pipeline.keys))}.npz"
        if path.is_file():
            self.reused.append(path)
            with np.load(path) as saved:
                arrays = dict(saved)
            answer, bands, curves = map(arrays.pop, ("answer", "bands", "curves"))
            return FoldResult(answer, int(bands), json.loads(curves.item()), arrays)
        result = run()
        with replacing(path) as temporary, temporary.open("wb") as file:
            own: Any = {"answer": result.answer, "bands": result.bands, **result.maps}
            np.savez(file, curves=json.dumps(result.curves), **own)
        return result


class FoldRunner:
    """Keeps the fitted steps of the last pipeline. In sorted order, no later one needs others."""

    def __init__(self, samples: Samples, fold: Fold, store: Store) -> None:
        self._samples, self._fold, self._store = samples, fold, store
        self._fitted: dict[tuple[str, ...], FittedSteps] = {}

    def result(self, pipeline: Pipeline) -> FoldResult:
        run = self._run_whole if pipeline.is_whole else self._run
        return self._store.fetch(self._fold, pipeline, partial(run, pipeline))

    def _run_whole(self, pipeline: Pipeline) -> FoldResult:
        samples, fold, maps = self._samples, self._fold, {}
        model = fit_model(samples.take(fold.training), pipeline.recipe, clone(pipeline.steps))
        if pipeline.scores_maps:
            maps = compare_maps(model, samples.take(fold.held_out), np.unique(samples.y))
        answer = held_out_answer(model, samples, fold)
        return FoldResult(answer, model.plan.inputs, model.curves, maps)

    def _run(self, pipeline: Pipeline) -> FoldResult:
        keys = pipeline.keys
        fitted = self._fitted = {k: v for k, v in self._fitted.items() if k == keys[: len(k)]}
        if not fitted:
            fitted[()] = FittedSteps.start(training_rows(self._samples.take(self._fold.training)))
        for done in range(len(fitted) - 1, len(keys) - 1):
            fitted[keys[: done + 1]] = fitted[keys[:done]].then(clone(pipeline.steps[done]))
        steps = fitted[keys[:-1]]
        model = steps.finish(clone(pipeline.steps[-1]), pipeline.recipe)
        bands = min([model.plan.inputs, *(stage.outputs for stage in steps.stages)])
        return FoldResult(
            held_out_answer(model, self._samples, self._fold), bands, model.curves, {}
        )


def _holds_users_code(step: Any) -> bool:
    parts = [step, *step.get_params().values()]
    homes = (type(part).__module__ for part in parts if callable(part) or hasattr(part, "fit"))
    return not all(home.startswith(("phytospec.", "sklearn.")) for home in homes)


def over_folds[Result](
    samples: Samples,
    folds: list[Fold],
    pipelines: Sequence[Pipeline],
    store: Store,
    work: Callable[[FoldRunner], Result],
) -> Iterator[Result]:
    """One fit of a small model keeps only about one core busy, so folds run side by side.

    Those of images do not, since each holds much memory and fills the cores by itself. Nor
    do those with a user's own code, which may not expect threads.
    """
    is_foreign = any(_holds_users_code(step) for each in pipelines for step in each.steps)
    has_context = any(each.is_whole and each.recipe.context for each in pipelines)
    most = 1 if is_foreign or has_context or samples.data.kind.has_images else None
    return map_on_threads(lambda fold: work(FoldRunner(samples, fold, store)), folds, "Folds", most)


def run_pipelines(
    samples: Samples, folds: list[Fold], pipelines: Sequence[Pipeline], checkpoint: PathLike | None
) -> dict[tuple[str, ...], list[FoldResult] | str]:
    """By each pipeline's keys, its result in each fold, or why it failed."""
    store, start = Store(checkpoint, samples), time.monotonic()
    distinct = sorted({each.keys: each for each in pipelines}.values(), key=lambda each: each.keys)

    def attempt(runner: FoldRunner, pipeline: Pipeline) -> FoldResult | str:
        try:
            return runner.result(pipeline)
        except ValueError as error:
            return str(error)

    def run_all(runner: FoldRunner) -> list[FoldResult | str]:
        return [attempt(runner, pipeline) for pipeline in track(distinct, "Pipelines")]

    by_fold = []
    for number, found in enumerate(over_folds(samples, folds, distinct, store, run_all), 1):
        by_fold.append(found)
        _log.info(
            "Fold %d of %d is done, after %.0f s.", number, len(folds), time.monotonic() - start
        )
    if store.reused:
        _log.info("%d fits were finished before, and were not run again.", len(store.reused))
    return {
        pipeline.keys: next((each for each in found if isinstance(each, str)), list(found))
        for pipeline, found in zip(distinct, zip(*by_fold, strict=True), strict=True)
    }
