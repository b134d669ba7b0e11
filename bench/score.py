"""Scores estimators and mapping functions beside the recipes: `python -m bench.score --help`."""

import inspect
import pkgutil
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import click
import pandas as pd
from sklearn.base import is_classifier, is_regressor

import phytospec as ps
from bench.data_sets import DATA, HEALTHY, LESION, read_data_sets
from bench.scoring import Lesions, lesion_scores, table_scores
from phytospec.benchmarking.timing import duration
from phytospec.diagnostics import in_words
from phytospec.io.csv_writing import write_csv
from phytospec.io.ownership import refuse_foreign
from phytospec.io.text import listed
from phytospec.options.training import TrainOptions
from phytospec.training.recipes import load_recipe
from phytospec.training.samples import samples_to_fit

_SHOWN = {"classify": ["balanced_accuracy", "auc"], "regress": ["rmse", "r2"]}
_LESION_SCORES = {"Dice": "lesion_dice", "error": "severity_error", "bias": "severity_bias"}


def load_contender(name):
    """A class stands for its instance with default arguments."""
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"{name} could not be loaded as MODULE:NAME: {error}.") from None
    found = found() if inspect.isclass(found) else found
    if hasattr(found, "fit"):
        if is_classifier(found) or is_regressor(found):
            return found
    elif callable(found) and _arguments(found) in (1, 2):
        return found
    raise ValueError(
        f"{name} is neither a scikit-learn classifier or regressor, nor a function of an image, "
        "nor a function of images and masks."
    )


def _arguments(function):
    parameters = inspect.signature(function).parameters.values()
    return sum(each.default is each.empty for each in parameters)


def _is_function(contender):
    return callable(contender) and not hasattr(contender, "fit")


def _suits(contender, task):
    if isinstance(contender, str):
        return True
    if _is_function(contender):
        return task == "map"
    return is_regressor(contender) == (task == "regress")


class TableRace:
    def __init__(self, table):
        self._table, self._data = table, table.read()
        options = TrainOptions(table.target, table.group, task=table.task)
        self.task = samples_to_fit(self._data, load_recipe("pls"), options).task

    def scores(self, contender, seeds):
        table = self._table
        scores = table_scores(self._data, table.target, table.group, contender, seeds, self.task)
        return {name: scores[name] for name in _SHOWN[self.task]}


class ImageRace:
    task = "map"

    def __init__(self, images):
        self._images, (self._training, self._test) = images, images.split()
        self._healthy = images.names(self._training, HEALTHY)
        if not (self._healthy and images.names(self._training, LESION)):
            raise ValueError(
                f"The training masks of {images.data} need the class {images.target!r} and one of "
                f"healthy leaf. Besides background, they have: {', '.join(self._healthy) or 'that'}"
                ". A classes.csv beside them names their values."
            )

    def _trained(self, contender, seed):
        study, group = self._training, self._images.group
        if not _is_function(contender):
            model = ps.train(study, "label", group, contender, seed, healthy=self._healthy)
            return partial(Lesions.of_model, model)
        if _arguments(contender) == 2:
            images = [study.open(capture).read() for capture in study]
            contender = contender(images, [self._images.mask(study, each) for each in study])
        return partial(Lesions.of_function, contender)

    def scores(self, contender, seeds):
        runs = [lesion_scores(self._images, self._test, self._trained(contender, s)) for s in seeds]
        return pd.DataFrame(runs).mean()[list(_LESION_SCORES)].rename(_LESION_SCORES).to_dict()


def _chosen_races(folder, wanted):
    sets = read_data_sets(folder)
    races = [(name, partial(TableRace, each)) for name, each in sets.tables.items()]
    races += [(name, partial(ImageRace, each)) for name, each in sets.images.items()]
    if unknown := set(wanted).difference(dict(races)):
        raise ValueError(f"There is no set {min(unknown)!r}. They are: {', '.join(dict(races))}.")
    return [(name, race) for name, race in races if not wanted or name in wanted]


def _rows(name, race, contenders, seeds):
    """One contender's failure does not stop the others."""
    print(name, flush=True)
    width = max(map(len, contenders))
    for label, contender in contenders.items():
        if _suits(contender, race.task):
            start = time.perf_counter()
            try:
                scores = race.scores(contender, seeds)
                text = "  ".join(f"{score} {value:<8.4g}" for score, value in scores.items())
            except Exception as error:
                scores, text = {"failure": in_words(error)}, f"failed: {in_words(error)}"
            seconds = (time.perf_counter() - start) / len(seeds)
            print(f"  {label:<{width}}  {text}  ({duration(seconds)})", flush=True)
            yield {"set": name, "contender": label, "seconds": seconds, **scores}


@click.command(context_settings={"show_default": True})
@click.argument("contenders", nargs=-1, metavar="[MODULE:NAME]...")
@click.option("--data", type=Path, default=DATA, help="A folder with a data_sets.toml.")
@click.option("--sets", default="", help="Some of its sets, with commas between.")
@click.option("--recipes", default="auto,pls", help="The recipes to score as well.")
@click.option("--seeds", type=click.IntRange(1), default=1, help="How many runs to average.")
@click.option("--out", type=Path, help="A CSV file for the scores.")
def score(contenders, data, sets, recipes, seeds, out):
    """Score your methods beside phytospec's recipes, on the same grouped splits.

    \b
    Each MODULE:NAME is one of these:
      a scikit-learn classifier or regressor, or its class: sklearn.svm:SVC
      a function f(image) that returns a map
      a function f(images, masks) that learns, and returns such a function

    An image is (lines, samples, bands). Masks and maps are (lines, samples), with 1 for
    background, 2 for healthy leaf and 3 for lesions. Sets that suit none of yours are passed over.
    """
    own = {name: load_contender(name) for name in contenders}
    everyone = own | {name: name for name in listed(recipes)}
    for name in listed(recipes):
        load_recipe(name)
    if out:
        refuse_foreign(out, rb"\Aset,contender,")
    rows = []
    for name, start in _chosen_races(data, listed(sets)):
        race = start()
        if any(_suits(each, race.task) for each in (own or everyone).values()):
            rows += _rows(name, race, everyone, range(seeds))
            if out:
                write_csv(out, pd.DataFrame(rows))
    if not rows:
        raise ValueError("No set suits these contenders.")
    if failures := sum("failure" in row for row in rows):
        raise ValueError(f"{failures} of {len(rows)} runs failed.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    try:
        score()
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
