"""Reading a recipe, and making its unfitted steps."""

import os
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from sklearn.base import clone, is_classifier, is_clusterer, is_outlier_detector, is_regressor
from sklearn.pipeline import Pipeline

from phytospec.datasets.kinds.base import SampleKind
from phytospec.datasets.kinds.patches import Patches
from phytospec.datasets.kinds.plant import Plant
from phytospec.datasets.kinds.spectrum import Spectrum
from phytospec.estimators.sklearn_models import SKLEARN_MODELS, has_stages
from phytospec.estimators.targets import UNSUPERVISED
from phytospec.io.records import built
from phytospec.io.text import read_text
from phytospec.models.anomaly import AnomalyDetector
from phytospec.options.training import NetworkOptions
from phytospec.select.base import SupervisedSelector
from phytospec.training.recipes.files import recipe_path
from phytospec.training.recipes.steps import make_step

_TASKS = {"classify": is_classifier, "regress": is_regressor, UNSUPERVISED: is_outlier_detector}
_INPUTS: dict[str, tuple[Any, set[str]]] = {
    "spectra": (Spectrum, {"per", "regions", "size"}),
    "plant": (Plant, {"size"}),
    "patches": (Patches, {"size", "stride", "cover"}),
}


@dataclass(frozen=True)
class ContextSettings:
    """A recipe's [context]: the network that maps, where the labels are images."""

    epochs: int = 100  # Few or small images get fewer, unless it `is_exact`.
    batch_size: int = 12
    trial: bool = True  # Whether to check first that it beats the model of pixels.
    is_exact: bool = False


@dataclass(frozen=True)
class Recipe:
    name: str
    transformers: list[Any]
    models: dict[str, Any]  # The last step, for each task that the recipe can do.
    files: tuple[Path, ...] = ()
    kind: SampleKind = field(default_factory=Spectrum)
    extraction: dict[str, Any] = field(default_factory=dict)  # Its defaults for `extract`.
    context: ContextSettings | None = None

    @property
    def only_task(self) -> str | None:
        return next(iter(self.models)) if len(self.models) == 1 else None

    @property
    def learns_healthy(self) -> bool:
        return isinstance(self.models.get(UNSUPERVISED), AnomalyDetector)

    @property
    def has_epochs(self) -> bool:
        return any("epochs" in model.get_params() for model in self.models.values())

    def require_saving(self, task: str) -> None:
        """Of the steps that a file can name, only scikit-learn's models may have no stages."""
        model = self.models.get(task)
        if type(model) in SKLEARN_MODELS and not has_stages(model):
            raise ValueError(
                f"The step {type(model).__name__} cannot be saved with these settings. evaluate "
                "and compare can still run it."
            )

    def steps(self, task: str, seed: int, network: NetworkOptions = NetworkOptions()) -> list[Any]:
        """Fresh estimators. `seed` goes to each step that has no seed of its own."""
        if task not in self.models:
            raise ValueError(
                f"The recipe {self.name} cannot {task}. Give another, or another task."
            )
        steps = [clone(step) for step in (*self.transformers, self.models[task])]
        known = steps[-1].get_params()
        for name, value in network.given(NetworkOptions).items():
            if name in known:
                steps[-1].set_params(**{name: value})
            elif name != "checkpoint":
                raise ValueError(f"The recipe {self.name} trains no network, so it has no {name}.")
        return [seeded(step, task, seed) for step in steps]


def seeded(step: Any, task: str, seed: int) -> Any:
    for name, value in step.get_params().items():
        if value is None and name.rpartition("__")[2] == "random_state":
            step.set_params(**{name: seed})
        if value is None and name == "task" and isinstance(step, SupervisedSelector):
            step.set_params(task=task)
    return step


def read_toml[Parsed](path: Path, parse: Callable[[dict[str, Any]], Parsed]) -> Parsed:
    try:
        return parse(tomllib.loads(read_text(path)))
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"{path}: {error}") from error


def load_recipe(recipe: Any) -> Recipe:
    """Take a built-in name, a TOML file, or a scikit-learn estimator or Pipeline."""
    if isinstance(recipe, Recipe):
        return recipe
    if isinstance(recipe, str | os.PathLike):
        path = recipe_path(recipe)
        loaded = read_toml(path, lambda tables: from_tables(path.stem, tables, (path,)))
        if not loaded.models:
            raise ValueError(f"{path}: A recipe needs a model, under [classify] or [regress].")
        return loaded
    loaded = from_estimator(recipe)
    if not loaded.models:
        raise ValueError(f"A recipe ends in a classifier or a regressor, and {recipe!r} does not.")
    return loaded


def from_tables(name: str, tables: dict[str, Any], files: tuple[Path, ...] = ()) -> Recipe:
    """A recipe, or a part of one that has no model."""
    for key in tables.keys() - {"input", "steps", "context", *_TASKS}:
        raise ValueError(
            f"{key!r} is none of [input], [[steps]], [context], [classify], [regress] and "
            "[unsupervised]."
        )
    transformers = [make_step(table) for table in tables.get("steps", [])]
    for step in transformers:
        if not hasattr(step, "transform") or hasattr(step, "predict"):
            raise ValueError(f"{type(step).__name__} belongs under [classify] or [regress].")
    last = {task: make_step(tables[task]) for task in _TASKS if task in tables}
    for task, model in last.items():
        if not _TASKS[task](model):
            verb = "find anomalies" if task == UNSUPERVISED else task
            raise ValueError(f"{type(model).__name__} cannot {verb}.")
    settings = dict(tables.get("input", {}))
    kind = settings.pop("kind", "spectra")
    if kind not in _INPUTS:
        raise ValueError(f"An input's kind is one of {', '.join(_INPUTS)}, not {kind!r}.")
    make, allowed = _INPUTS[kind]
    for key in settings.keys() - allowed:
        raise ValueError(f"An input of {kind} takes {', '.join(sorted(allowed))}, not {key!r}.")
    own = {each.name: settings.pop(each.name) for each in fields(make) if each.name in settings}
    context = built(ContextSettings, tables["context"]) if "context" in tables else None
    for key in tables.get("context", {}).keys() - {"epochs", "batch_size", "trial"}:
        raise ValueError(f"[context] takes epochs, batch_size and trial, not {key!r}.")
    return Recipe(name, transformers, last, files, make(**own), settings, context)


def _flatten(estimator: Any) -> list[Any]:
    if isinstance(estimator, Pipeline):
        return [step for _, part in estimator.steps for step in _flatten(part)]
    return [] if estimator in (None, "passthrough") else [estimator]


def from_estimator(estimator: Any) -> Recipe:
    """A recipe, or a part of one that has no model."""
    steps = _flatten(estimator)
    name = ", ".join(type(step).__name__ for step in steps) or "none"
    if not steps or not hasattr(steps[-1], "predict"):
        return Recipe(name, steps, {})
    last = steps[-1]
    if is_outlier_detector(last) or is_clusterer(last):
        return Recipe(name, steps[:-1], {UNSUPERVISED: last})
    return Recipe(name, steps[:-1], {"classify" if is_classifier(last) else "regress": last})
