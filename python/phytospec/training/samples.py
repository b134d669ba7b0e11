"""Training data: usable spectra, their targets, and the groups that must stay together."""

import logging
import warnings
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Indices
from phytospec.data.capture import BAD_BANDS, PLACE_COLUMNS
from phytospec.data.spectra import Spectra
from phytospec.datasets.groups import Grouping, find_groups, numbered
from phytospec.datasets.kinds.base import Dataset
from phytospec.datasets.options import DataOptions
from phytospec.datasets.pixel_noise import COLUMN as NOISE_COLUMN
from phytospec.datasets.reading import read_dataset
from phytospec.engine.plan import MOST_CLASSES
from phytospec.estimators.targets import infer_task
from phytospec.io.cells import are_whole, unify_spellings
from phytospec.io.text import numbers_in
from phytospec.training.confounds import confounds
from phytospec.training.leaf_scores import check_scores
from phytospec.training.recipes import Recipe

_log = logging.getLogger("phytospec")
_PIXELS_FOR_SCORES = 200  # From each cube.


@dataclass(frozen=True, eq=False)
class Samples:
    data: Dataset
    rows: Indices  # Where each was in the data as given.
    bands: Indices  # The bands that hold data.
    target: str
    task: str
    y: Array
    groups: Grouping
    seed: int = 0
    cautions: tuple[str, ...] = ()
    has_pixel_noise: bool = False  # Training adds noisy copies of the means.
    has_leaf_scores: bool = False  # The rows are pixels, and `y` is their cubes' diseased share.

    def take(self, rows: Indices) -> "Samples":
        return replace(
            self,
            data=self.data.take(rows),
            rows=self.rows[rows],
            y=self.y[rows],
            groups=self.groups.take(rows),
        )

    @property
    def spectra(self) -> Spectra:
        return self.data.spectra

    @property
    def classes(self) -> Array | None:
        return np.unique(self.y) if self.task == "classify" else None

    @property
    def fitted_task(self) -> str:
        return "classify" if self.has_leaf_scores else self.task

    def split_by(self, split: str) -> "Samples":
        if split not in ("grouped", "random"):
            raise ValueError(f"split must be grouped or random, not {split!r}.")
        if split == "grouped":
            return self
        caution = (
            "The split is random, so one plant's spectra lie on both sides of a fold. Such scores "
            "flatter a model, and do not hold for new plants."
        )
        warnings.warn(caution, stacklevel=3)
        return replace(self, groups=Grouping.none(len(self.y)), cautions=(*self.cautions, caution))


def load_samples(
    data: Any,
    target: str,
    group: str | None,
    recipe: Recipe,
    seed: int,
    task: str | None,
    pixel_noise: bool = True,
    leaf_scores: bool = False,
    **options: Unpack[DataOptions],
) -> Samples:
    """Read `data` as `recipe` needs them, unless that has been done."""
    if isinstance(data, Samples):
        return data
    columns = [target] if group is None else [target, group]
    extraction = recipe.extraction
    if leaf_scores:
        extraction = {"per": "sample", "regions": _PIXELS_FOR_SCORES, "labels": False}
        if task == "classify" or recipe.layout or options.get("series"):
            raise ValueError("leaf_scores takes a number for each cube, and a recipe of spectra.")
    dataset = read_dataset(
        data, recipe.layout, columns=columns, extraction=extraction, seed=seed, **options
    )
    task = "regress" if leaf_scores else task or recipe.only_task
    samples = _prepare(dataset, target, group, task)
    spectra = samples.spectra
    if leaf_scores:
        check_scores(samples.y, numbered(spectra, "cube"), target)
    cautions = confounds(spectra, samples.y, target, samples.task)
    for caution in cautions:
        warnings.warn(caution, stacklevel=3)
    return replace(
        samples,
        seed=seed,
        cautions=tuple(cautions),
        has_pixel_noise=pixel_noise and dataset.layout is None and spectra.has(NOISE_COLUMN),
        has_leaf_scores=leaf_scores,
    )


def _prepare(data: Dataset, target: str, group: str | None, task: str | None) -> Samples:
    """Leave out what cannot be used, with a warning, and settle the task and the groups."""
    spectra = data.spectra
    finite = np.isfinite(spectra.values)
    filled = finite.sum(axis=0)
    if spectra.has(BAD_BANDS):
        marked = numbers_in(" ".join(map(str, spectra.column(BAD_BANDS).dropna().unique())))
        filled[np.isin(np.arange(spectra.bands) + 1, marked)] = 0
    bands = np.flatnonzero(filled > filled.max() / 2)
    if 0 < len(bands) < spectra.bands:
        warnings.warn(
            f"{spectra.bands - len(bands)} bands are bad or mostly empty, and are left out.",
            stacklevel=3,
        )
        finite = finite[:, bands]
    usable = finite.all(axis=1) & (len(bands) > 0)
    causes = {"a NaN or infinite value": ~usable}
    for name in [target] if group is None else [target, group]:
        causes[f"no {name}"] = spectra.column(name).isna().to_numpy()
    for cause, unusable in causes.items():
        if unusable.all():
            raise ValueError(f"There is nothing to train on: every spectrum has {cause}.")
        if unusable.any():
            warnings.warn(
                f"{unusable.sum()} of {len(spectra)} {data.noun} have {cause}, and are left out.",
                stacklevel=3,
            )
        usable &= ~unusable
    if usable.sum() < 2:
        raise ValueError("Training needs at least 2 usable spectra.")
    if not usable.all():
        data = data.take(np.flatnonzero(usable))
        spectra = data.spectra

    y = _values(spectra.column(target))
    if task is None and target.lower() == "label" and spectra.has(*PLACE_COLUMNS):
        task = "classify" if y.dtype.kind != "f" else None
    task = infer_task(y, task)
    y = _as_classes(y, target) if task == "classify" else _as_numbers(y, target)
    groups = find_groups(data, y, task, group)
    kind = f"{len(np.unique(y))} classes" if task == "classify" else "a number"
    _log.info("Task: %s (%s is %s), on %d %s.", task, target, kind, len(y), data.noun)
    return Samples(data, np.flatnonzero(usable), bands, target, task, y, groups)


def _values(column: "pd.Series[Any]") -> Array:
    """A column as an array of booleans, whole numbers, floats or text."""
    values = np.array(column.tolist()) if column.dtype.kind not in "biuf" else column.to_numpy()
    if values.dtype.kind == "f":
        return values.astype(np.int64) if are_whole(values) else values
    if values.dtype.kind in "biu":
        return values
    names = column.astype(str)
    unified = unify_spellings(names)
    for before, after in dict(
        zip(names[names != unified], unified[names != unified], strict=True)
    ).items():
        _log.info("In %s, %r is read as %r.", column.name, before, after)
    return unified.to_numpy(str)


def _as_classes(y: Array, target: str) -> Array:
    if y.dtype.kind == "f":
        y = y.astype(str)  # scikit-learn takes fractions for a regression target.
    classes = np.unique(y)
    if len(classes) < 2:
        raise ValueError(
            f"The column {target!r} has only one class, {classes[0]}. At least two are needed."
        )
    if len(classes) > min(MOST_CLASSES, max(20, len(y) / 2)):
        text = _first_text(y)
        raise ValueError(
            f"The column {target!r} has {len(classes)} classes in {len(y)} spectra: too many."
            + (f" It is read as classes because {text!r} is not a number." if text else "")
        )
    return y


def _first_text(y: Array) -> str | None:
    text = y[pd.to_numeric(pd.Series(y), errors="coerce").isna().to_numpy()]
    return str(text[0]) if len(text) else None


def _as_numbers(y: Array, target: str) -> Array:
    if text := _first_text(y):
        raise ValueError(f"The column {target!r} cannot be regressed: {text!r} is not a number.")
    y = y.astype(np.float64)
    if not np.isfinite(y).all() or y.min() == y.max():
        raise ValueError(f"The column {target!r} must be finite, and have more than one value.")
    return y
