"""Training data: usable spectra, their targets, and the groups that must stay together."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.capture import BAD_BANDS, PLACE_COLUMNS
from phytospec.data.columns import CONTROL_NAMES
from phytospec.data.spectra import Spectra
from phytospec.datasets.dataset import Dataset, Request
from phytospec.datasets.groups import Grouping, find_groups, numbered
from phytospec.datasets.inputs import as_list, as_study, spectra_source
from phytospec.datasets.labelled_images import LabelledImages
from phytospec.datasets.pixel_noise import COLUMN as NOISE_COLUMN
from phytospec.datasets.reading import read_dataset
from phytospec.datasets.sampling import WEIGHT_COLUMN
from phytospec.engine.plan import MOST_CLASSES
from phytospec.estimators.targets import UNSUPERVISED, infer_task
from phytospec.io.cells import are_whole, spelling_notes, unify_spellings
from phytospec.io.column_names import is_identifier
from phytospec.io.text import numbers_in
from phytospec.notices import warn
from phytospec.options.training import FitOptions, SampleOptions
from phytospec.training.confounds import confounds
from phytospec.training.leaf_scores import check_scores
from phytospec.training.recipes import Recipe
from phytospec.training.scales import require_one_scale

_log = logging.getLogger("phytospec")
_MOST_CODES = 10  # Such as 1.1 and 1.10, that count as classes.
_PIXELS_FOR_SCORES = 200  # From each cube.


@dataclass(frozen=True, eq=False)
class Samples:
    data: Dataset
    rows: Indices  # Where each was in the data as given.
    bands: Indices  # The bands that hold data.
    target: str  # Without one, this is empty, and `y` is all 0.
    task: str
    y: Array
    groups: Grouping
    seed: int = 0
    cautions: tuple[str, ...] = ()
    has_pixel_noise: bool = False  # Training adds noisy copies of the means.
    has_leaf_scores: bool = False  # The rows are pixels, and `y` is their cubes' diseased share.
    is_split_at_random: bool = False
    steps_before: tuple[str, ...] = ()  # What was done to the data or left out, as sentences.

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
    def weights(self) -> Floats:
        """How many of the study's pixels each stands for. It is 1 unless they are a sample."""
        if not self.spectra.has(WEIGHT_COLUMN, *PLACE_COLUMNS):
            return np.ones(len(self.y))
        return self.spectra.column(WEIGHT_COLUMN).fillna(1).to_numpy(np.float64)

    @property
    def classes(self) -> Array | None:
        return np.unique(self.y) if self.task == "classify" else None

    @property
    def are_pixels(self) -> bool:
        is_placed = self.spectra.has(*PLACE_COLUMNS) and not self.spectra.has("area_px")
        return is_placed and self.data.kind.is_one_spectrum

    @property
    def are_label_images(self) -> bool:
        """Whether the rows are pixels, whose classes are those of label images."""
        images = self.data.detail
        is_label = self.task == "classify" and self.target.casefold() == "label"
        return is_label and isinstance(images, LabelledImages) and images.has_labels

    @property
    def fitted_task(self) -> str:
        return "classify" if self.has_leaf_scores else self.task

    def split_by(self, split: str) -> "Samples":
        if split == "grouped":
            return self._of_known_groups()
        caution = (
            "The split is random, so one plant's spectra lie on both sides of a fold. Such scores "
            "flatter a model, and do not hold for new plants."
        )
        warn(caution)
        groups, cautions = Grouping.none(len(self.y)), (*self.cautions, caution)
        return replace(self, groups=groups, cautions=cautions, is_split_at_random=True)

    def _of_known_groups(self) -> "Samples":
        unknown, by = self.groups.unknown, self.groups.description.split(",")[0]
        if not unknown.any():
            return self
        known = self.take(np.flatnonzero(~unknown))
        counted = f"{unknown.sum():,} of {len(unknown):,} {self.data.kind.noun}"
        if unknown.mean() > 0.5 or not np.array_equal(known.classes, self.classes):  # type: ignore[arg-type]
            raise ValueError(
                f"The groups are by {by}, which is empty for {counted}. Fill it in, or name "
                "another column with group."
            )
        warn(f"{counted} have nothing in {by}. They could be of any group, and are left out.")
        step = f"{counted} were left out, since {by} gave them no group."
        return replace(known, steps_before=(*self.steps_before, step))


def load_samples(
    data: Any, recipe: Recipe, options: SampleOptions, leaf_scores: bool = False
) -> Samples:
    """Read `data` as `recipe` needs them. A recipe that learns without a target reads none."""
    task = options.task or recipe.only_task
    target = None if task == UNSUPERVISED else options.target
    if target is None and task != UNSUPERVISED:
        raise ValueError(f"The recipe {recipe.name} needs a target: the column to predict.")
    extraction = recipe.extraction
    if leaf_scores:
        extraction = {"per": "sample", "regions": _PIXELS_FOR_SCORES, "labels": False}
        if options.task == "classify" or recipe.kind.has_images or options.series or not target:
            raise ValueError("leaf_scores takes a number for each cube, and a recipe of spectra.")
        task = "regress"
    elif target is None:  # Its maps are of pixels, and no label says which to take.
        extraction = {"per": "pixel", **extraction}
    columns = [name for name in (target, options.group) if name is not None]
    dataset = read_dataset(data, recipe.kind, Request(options, True, target, columns, extraction))
    history = list(dataset.spectra.history)
    if recipe.learns_healthy:
        dataset = _healthy_alone(dataset, history)
    dataset, rows, bands = _usable(dataset, columns, history)
    spectra, cautions = dataset.spectra, []
    require_one_scale(spectra, bands)
    y: Array = np.zeros(len(rows), np.intp)
    if target is not None:
        y, task = _targets(spectra, target, task)
        kind = f"{len(np.unique(y))} classes" if task == "classify" else "a number"
        _log.info("Task: %s (%s is %s), on %d %s.", task, target, kind, len(y), dataset.kind.noun)
        if leaf_scores:
            check_scores(y, numbered(spectra, "cube"), target)
        cautions = confounds(spectra, y, target, task) + spelling_notes(spectra.column(target))
    for caution in cautions:
        warn(caution)
    task = task or UNSUPERVISED
    return Samples(
        dataset,
        rows,
        bands,
        target or "",
        task,
        y,
        find_groups(dataset, y, target or "", task, options.group),
        options.seed,
        tuple(cautions),
        options.pixel_noise and dataset.kind.is_one_spectrum and spectra.has(NOISE_COLUMN),
        leaf_scores,
        steps_before=tuple(history),
    )


def samples_to_fit(data: Any, recipe: Recipe, options: FitOptions) -> Samples:
    """As `load_samples`, with labels that are model-made where `options` ask for that."""
    if not options.trace_back:
        return load_samples(data, recipe, options, options.leaf_scores)
    from phytospec.training.trace_back import TracedStudy

    sources = as_list(data)
    is_label = str(options.target).casefold() == "label" and options.labels is None
    if (
        options.leaf_scores
        or not is_label
        or any(spectra_source(each) is not None for each in sources)
    ):
        raise ValueError(
            "trace_back takes a study of cubes with label images, and the target label."
        )
    names = (getattr(options, name, None) for name in ("healthy", "ignore"))
    traced = TracedStudy(as_study(sources, options).with_drawn_labels(), options.mask, *names)
    samples = load_samples(
        traced.study, recipe, replace(options, group=options.group or traced.group)
    )
    if samples.are_pixels:
        traced.describe(samples.spectra.meta)
    return replace(samples, steps_before=(traced.methods, *samples.steps_before))


def _healthy_alone(data: Dataset, history: list[str]) -> Dataset:
    """Where the data say which spectra are healthy, the others are left out."""
    spectra = data.spectra
    for column in filter(spectra.has, ("label", "treatment")):
        names = spectra.column(column).astype(str).str.strip().str.casefold()
        for wanted in (CONTROL_NAMES, ("leaf",)):
            if (is_healthy := names.isin(wanted)).any() and not is_healthy.all():
                history.append(
                    f"Only the spectra whose {column} is {names[is_healthy].iloc[0]} were used."
                )
                _log.info(history[-1])
                return data.take(np.flatnonzero(is_healthy))
    return data


def _usable(
    data: Dataset, columns: list[str], history: list[str]
) -> tuple[Dataset, Indices, Indices]:
    """Leave out what cannot be used, and note it in `history`. Gives the rows and bands kept."""
    spectra = data.spectra
    finite = np.isfinite(spectra.values)
    filled = finite.sum(axis=0)
    if spectra.has(BAD_BANDS):
        marked = numbers_in(" ".join(map(str, spectra.column(BAD_BANDS).dropna().unique())))
        filled[np.isin(np.arange(spectra.bands) + 1, marked)] = 0
    bands = np.flatnonzero(filled > filled.max() / 2)
    if 0 < len(bands) < spectra.bands:
        warn(f"{spectra.bands - len(bands)} bands are bad or mostly empty, and are left out.")
        history.append(
            f"{spectra.bands - len(bands)} of {spectra.bands} bands were marked bad or mostly "
            "empty, and were left out."
        )
        finite = finite[:, bands]
    usable = np.ones(len(spectra), bool)
    causes = {"a NaN or infinite value": ~finite.all(axis=1) | (len(bands) == 0)}
    for name in columns:
        causes[f"no {name}"] = spectra.column(name).isna().to_numpy()
    for cause, unusable in causes.items():
        if unusable.all():
            raise ValueError(f"There is nothing to train on: every spectrum has {cause}.")
        if unusable.any():
            warn(
                f"{unusable.sum()} of {len(spectra)} {data.kind.noun} have {cause}, and are left "
                "out."
            )
        if (newly := int((usable & unusable).sum())) > 0:
            history.append(
                f"{newly:,} of {len(spectra):,} {data.kind.noun} had {cause}, and were left out."
            )
        usable &= ~unusable
    if usable.sum() < 2:
        raise ValueError("Training needs at least 2 usable spectra.")
    rows = np.flatnonzero(usable)
    return data if usable.all() else data.take(rows), rows, bands


def _targets(spectra: Spectra, target: str, task: str | None) -> tuple[Array, str]:
    y = _values(spectra.column(target))
    if y.dtype.kind == "U" and task != "classify" and not is_identifier(target):
        y = _measured(y, task)
    if task is None and target.lower() == "label" and spectra.has(*PLACE_COLUMNS):
        task = "classify" if y.dtype.kind != "f" else None
    task = infer_task(y, task)
    return _as_classes(y, target) if task == "classify" else _as_numbers(y, target), task


def _values(column: "pd.Series[Any]") -> Array:
    """A column as an array of booleans, whole numbers, floats or text."""
    values = np.array(column.tolist()) if column.dtype.kind not in "biuf" else column.to_numpy()
    if values.dtype.kind == "f":
        return values.astype(np.int64) if are_whole(values) else values
    if values.dtype.kind in "biu":
        return values
    return unify_spellings(column.astype(str)).to_numpy(str)


def _measured(texts: Array, task: str | None) -> Array:
    """Cells such as 25% or 2.50 as the numbers that they show, if those make a regression."""
    distinct, which = np.unique(texts, return_inverse=True)
    cells = pd.Series(distinct).str.replace(",", ".")
    numbers = pd.to_numeric(cells.str.rstrip("% "), errors="coerce").to_numpy(np.float64)
    are_many = task == "regress" or len(distinct) > _MOST_CODES
    are_shown = np.isfinite(numbers).all() and cells.str.contains("[.%]" if are_many else "%").any()
    return numbers[which] if are_shown and infer_task(numbers, task) == "regress" else texts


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
