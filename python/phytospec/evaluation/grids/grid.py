"""Reading a grid, and making a recipe of each of its rows."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.base import clone

from phytospec.datasets.kinds.spectrum import Spectrum
from phytospec.evaluation.grids.files import CHOICES, grid_path
from phytospec.training.recipes import Recipe, built_in_recipes, load_recipe
from phytospec.training.recipes.recipe import from_estimator, from_tables, read_toml

MOST_ROWS = 10_000
_READINGS = ("scores", "by-class", "healthy-or-infected", "unseen")
_PLOTS = ("class-spectra", "selection", "colours", "explanations", "denoising", "fields")


class Choice(NamedTuple):
    part: Recipe
    settings: dict[str, Any]  # Arguments of the row's model.


class Row(NamedTuple):
    names: dict[str, str]  # The choice on each axis.
    recipe: Recipe


class Table(NamedTuple):
    name: str
    title: str
    rows: list[Row]
    reading: str  # How its answers are scored. A file calls it `view`.
    both_tasks: bool


class DiagnosticPlot(NamedTuple):
    show: str
    after: list[Recipe]  # Steps that come first.
    choices: list[Recipe]


@dataclass(frozen=True)
class Grid:
    name: str
    recipe: Recipe  # It says how data are read, and gives the model of rows that name none.
    tables: list[Table]
    diagnostic_plots: list[DiagnosticPlot]


def _only(table: Mapping[str, Any], what: str, *keys: str) -> None:
    for key in table.keys() - keys:
        raise ValueError(f"{what} takes {', '.join(keys)}, not {key!r}.")


def _configured(model: Any, choices: Iterable[Choice]) -> Any:
    model = clone(model)
    for choice in choices:
        for name, value in choice.settings.items():
            before = model.get_params().get(name)
            model.set_params(**{name: before | value if isinstance(before, dict) else value})
    return model


class _Reader:
    def __init__(self, tables: Mapping[str, Any], folder: Path, recipe: Any) -> None:
        self._folder, self._own_name = folder, tables.get("recipe")
        self._own = load_recipe(self._located(self._own_name or "pls"))
        self.recipe = self._own if recipe is None else load_recipe(recipe)
        self.named: list[Recipe] = []
        defined = read_toml(CHOICES, dict) | tables.get("choices", {})
        self._choices = {name: self._define(name, dict(table)) for name, table in defined.items()}

    def _define(self, name: str, table: dict[str, Any]) -> Choice:
        settings, borrowed = table.pop("set", {}), table.pop("recipe_step", None)
        part = from_tables(name, table)
        if borrowed is not None:
            steps = [*self.recipe.transformers, *self._own.transformers]
            found = [step for step in steps if type(step).__name__ == borrowed]
            if not found:
                raise ValueError(
                    f"The choice {name} wants the recipe's {borrowed}, but there is none."
                )
            part = replace(part, transformers=[found[0], *part.transformers])
        return Choice(part, settings)

    def _located(self, name: str) -> Any:
        return name if name in built_in_recipes() else self._folder / name

    def choice(self, given: Any) -> Choice:
        """By its name, which may be a recipe's; or from an estimator."""
        if not isinstance(given, str | os.PathLike):
            part = from_estimator(given)
            steps = map(repr, [*part.transformers, *part.models.values()])
            return Choice(replace(part, name=" ".join(", ".join(steps).split()) or "none"), {})
        name = os.fspath(given)
        if name in self._choices:
            return self._choices[name]
        if name not in built_in_recipes() and not self._located(name).is_file():
            known = ", ".join([*self._choices, *built_in_recipes()])
            raise ValueError(f"There is no choice or recipe file {name!r}. Choose from: {known}.")
        self.named.append(
            self.recipe if name == self._own_name else load_recipe(self._located(name))
        )
        return Choice(self.named[-1], {})

    def _row(self, axes: Iterable[str], choices: Sequence[Choice]) -> Row:
        parts = [choice.part for choice in choices]
        models = [part.models for part in parts if part.models] or [self.recipe.models]
        name = ", ".join(part.name for part in parts)
        if len(models) > 1:
            raise ValueError(f"The row {name} has {len(models)} models. Put them on one axis.")
        recipe = Recipe(
            name,
            [step for part in parts for step in part.transformers],
            {task: _configured(model, choices) for task, model in models[0].items()},
        )
        return Row({axis: part.name for axis, part in zip(axes, parts, strict=True)}, recipe)

    def table(self, name: str, table: Mapping[str, Any]) -> Table:
        _only(table, "A table", "axes", "title", "view", "both_tasks")
        axes, view = table.get("axes"), table.get("view", "scores")
        if not re.fullmatch(r"\w[\w-]*", name):
            raise ValueError(f"A table's name is that of its file, so it cannot be {name!r}.")
        if not axes or not all(isinstance(axis, list | tuple) and axis for axis in axes.values()):
            raise ValueError(f"The table {name} needs axes, each a list of choices.")
        if view not in _READINGS:
            raise ValueError(f"A view is one of {', '.join(_READINGS)}, not {view!r}.")
        if prod(map(len, axes.values())) > MOST_ROWS:
            raise ValueError(f"The table {name} has more than the limit of {MOST_ROWS} rows.")
        choices = [list(map(self.choice, axis)) for axis in axes.values()]
        rows = [self._row(axes, row) for row in product(*choices)]
        return Table(name, table.get("title", name), rows, view, table.get("both_tasks", False))

    def exhibit(self, table: Mapping[str, Any]) -> DiagnosticPlot:
        _only(table, "An exhibit", "show", "after", "choices")
        if table.get("show") not in _PLOTS:
            raise ValueError(f"An exhibit shows one of {', '.join(_PLOTS)}.")
        after, choices = (
            [self.choice(name).part for name in table.get(key, [])] for key in ("after", "choices")
        )
        return DiagnosticPlot(table["show"], after, choices)


def _parse(name: str, tables: Mapping[str, Any], folder: Path, recipe: Any) -> Grid:
    _only(tables, "A grid", "recipe", "choices", "axes", "tables", "exhibits")
    reader = _Reader(tables, folder, recipe)
    listed = dict(tables.get("tables", {}))
    if "axes" in tables or not listed:
        listed["scores"] = {"axes": tables.get("axes"), "title": "Scores"}
    made = [reader.table(*entry) for entry in listed.items()]
    exhibits = list(map(reader.exhibit, tables.get("exhibits", [])))
    # Folds are of samples, so all rows must read the data in one way.
    recipes = [reader.recipe, *reader.named]
    kinds = {each.kind for each in recipes} - {Spectrum()}
    if len(kinds) > 1:
        raise ValueError("Its recipes cut cubes up in different ways, so they cannot share folds.")
    files = tuple(path for each in recipes for path in each.files)
    base = replace(reader.recipe, kind=next(iter(kinds), Spectrum()), files=files)
    return Grid(name, base, made, exhibits)


def load_grid(grid: Any, recipe: Any = None) -> Grid:
    """Take a built-in grid or table by name, a TOML file, or a dictionary of axes.

    `recipe` takes the place of the grid's own.
    """
    if grid is None:
        raise ValueError("Give a grid: a method's name, a TOML file, or a dictionary of axes.")
    if isinstance(grid, Mapping):
        return _parse("grid", {"axes": grid}, Path(), recipe)
    path, only = grid_path(grid)
    loaded = read_toml(path, lambda tables: _parse(path.stem, tables, path.parent, recipe))
    loaded = replace(loaded, recipe=replace(loaded.recipe, files=(*loaded.recipe.files, path)))
    if only is None:
        return loaded
    return Grid(only, loaded.recipe, [table for table in loaded.tables if table.name == only], [])
