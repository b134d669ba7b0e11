"""Labels for infection that does not show yet, from the lesions of later days."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from phytospec.aliases import Array, Floats, Image, Indices, Mask
from phytospec.data.capture import PLACE_COLUMNS, Capture
from phytospec.data.cube import Cube
from phytospec.data.labels import read_labels, roles_in
from phytospec.data.study import Study
from phytospec.datasets.schedule import Schedule, naming
from phytospec.diagnostics import first_few
from phytospec.engine.images import CompressedImage
from phytospec.io.column_names import PLANT_WORDS
from phytospec.io.label_files import Labels
from phytospec.measure.severity import ClassNames, Severity
from phytospec.notices import warn
from phytospec.segment.places import leaves_of
from phytospec.segment.regions import MaskChoice
from phytospec.segment.registration import GOOD_OUTLINE, find_registration, outline_dice
from phytospec.threads import map_on_threads

LEAD_COLUMN, CLEAN_COLUMN, SCENE_COLUMN = "days_before_symptoms", "on_clean_leaf", "traced_scene"
_OTHER, _HEALTHY, _DISEASED = 0, 1, 2
_HALO = 0.7  # How far infection may run ahead of a lesion's edge, in the lesion's radius.
_LEAST_LIKENESS = 0.1
_MOST_SOURCES = 4  # Later visits that label an earlier one.
_CLEAN = -1  # In place of a lead: the leaf never had a lesion.


class _Visit(NamedTuple):
    capture: Capture
    cube: Cube
    age: float  # The time since inoculation.
    leaves: Array
    classes: Array  # From 1. All are 0 if it has no labels.
    roles: Array

    def margin(self) -> float:
        """In pixels, for the error of a registration."""
        return 1 + 0.01 * np.sqrt(np.count_nonzero(self.leaves) / max(1, self.leaves.max()))

    def sure_and_suspect(self, age: float) -> tuple[Mask, Mask]:
        """The tissue that was surely infected at an earlier `age`, and all that may have been.

        A lesion is taken to have spread evenly from its middle since the inoculation.
        """
        lesions, share = (
            self.roles == _DISEASED,
            min(1, max(0, age / self.age)) if self.age > 0 else 1,
        )
        if not lesions.any():
            return lesions, lesions
        pieces, count = ndimage.label(lesions)
        depth = ndimage.distance_transform_edt(lesions)
        radii = np.append(0, ndimage.maximum(depth, pieces, np.arange(1, count + 1)))
        distance, nearest = ndimage.distance_transform_edt(~lesions, return_indices=True)
        sure = depth > self.margin() + (1 - share) * radii[pieces]
        reach = self.margin() + _HALO * share * radii[pieces[tuple(nearest)]]
        return sure & (share > 0), distance <= reach


class _Traced(NamedTuple):
    classes: Image
    leads: Image  # The time until a pixel is first labelled a lesion, or NaN.
    problems: list[str]


def _stored(image: Array) -> Image:
    """A study may have thousands."""
    stored = CompressedImage((image.shape[0], image.shape[1]), image.dtype)
    stored[0 : len(image)] = image
    return stored


def _trace(visit: _Visit, later: list[_Visit]) -> _Traced:
    is_lesion = visit.roles == _DISEASED
    traced, problems = visit.classes * is_lesion, []
    healthy, suspect = (
        visit.classes * (visit.roles == _HEALTHY),
        visit.sure_and_suspect(visit.age)[1],
    )
    leads = np.where(is_lesion, 0, np.nan).astype(np.float32)
    is_followed = np.full(visit.leaves.max() + 1, not later)
    for source in later:
        lesions, are_named = source.roles == _DISEASED, visit.capture.layout is not None
        images = source.leaves, visit.leaves
        found, likeness = find_registration(
            source.cube, visit.cube, images, are_named, lesions, True
        )
        shared = visit.leaves * found.apply(np.ones(lesions.shape, bool))
        dice = np.resize(outline_dice(found.apply(source.leaves), shared), len(is_followed))
        is_good = (dice >= GOOD_OUTLINE) & (np.resize(likeness, len(dice)) >= _LEAST_LIKENESS)
        is_good[0] = False
        is_followed |= is_good
        where, classes = is_good[visit.leaves], found.apply(source.classes)
        sure, near = (found.apply(each) & where for each in source.sure_and_suspect(visit.age))
        traced = np.where(sure & (traced == 0), classes, traced)
        healthy = np.where(found.apply(source.roles == _HEALTHY) & where, classes, healthy)
        leads[np.isnan(leads) & found.apply(lesions) & where] = source.age - visit.age
        suspect = suspect | near
    areas = np.bincount(visit.leaves.ravel())
    if len(lost := np.flatnonzero(~is_followed[1:] & (areas[1:] > areas[1:].max(initial=0) / 10))):
        layout = visit.capture.layout
        names = layout.positions if layout else []
        named = (names[at] if at < len(names) else f"leaf {at + 1}" for at in lost)
        problems.append(f"{visit.capture.name} ({first_few(named)})")
    # A leaf that looks healthy, and could not be followed, may be infected anywhere.
    healthy = healthy * (~suspect & (is_followed[visit.leaves] | (not later)))
    others = visit.classes * (visit.roles == _OTHER)
    is_clean = np.bincount(visit.leaves.ravel(), np.isfinite(leads).ravel()) == 0
    leads[traced == 0] = np.nan
    leads[(healthy > 0) & is_clean[visit.leaves]] = _CLEAN
    classes = np.where(others > 0, others, np.where(traced > 0, traced, healthy))
    return _Traced(_stored(classes), _stored(leads), problems)


def _ages(times: Floats, are_dates: bool) -> Floats:
    """Days are counted from the inoculation, unless they are plainly those of a calendar."""
    known = np.unique(times[np.isfinite(times)])
    is_calendar = are_dates or known[0] > 4 * np.ptp(known) + 30
    return times - known[0] + np.diff(known).min() if is_calendar else times


class TracedStudy:
    """`study` has new labels, which include what will become lesions."""

    def __init__(
        self, study: Study, mask: MaskChoice, healthy: ClassNames, ignore: ClassNames
    ) -> None:
        self._given, self._mask = study, mask
        schedule = Schedule.of(study)
        is_labelled = np.array(["labels" in capture.settings for capture in study])
        series = [rows for rows in schedule.series() if is_labelled[rows[1:]].any()]
        if not series or schedule.times.values is None:
            raise ValueError(
                "trace_back needs a study with a column of days, one that names the plant or "
                "plate, and labels on a later day. Each plant or plate has one cube on each day."
            )
        self._ages = _ages(schedule.times.values, schedule.times.are_dates)
        self._find_classes(
            [study.captures[row] for row in np.flatnonzero(is_labelled)], healthy, ignore
        )
        self._traced: dict[int, _Traced] = {}
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of masks.
            for found in map_on_threads(self._trace_series, series, "Tracing lesions back"):
                self._traced |= found
        self.problems = [text for each in self._traced.values() for text in each.problems]
        if self.problems:
            warn(
                "These could not be laid on a later day, and their healthy-looking tissue is left "
                f"out: {'; '.join(self.problems)}."
            )
        # Without a plant to go by, the folds would part the days of one leaf.
        self.group = None if naming(schedule.meta, PLANT_WORDS) else SCENE_COLUMN
        captures = (self._with_labels(row, each) for row, each in enumerate(study))
        if self.group:
            scenes = zip(captures, schedule.scenes.tolist(), strict=True)
            captures = (replace(c, columns=c.columns | {SCENE_COLUMN: n + 1}) for c, n in scenes)
        self.study = Study(captures, study.sheets)

    def _labels(self, capture: Capture) -> Labels:
        return read_labels(capture.settings["labels"], capture.stored())

    def _find_classes(
        self, captures: list[Capture], healthy: ClassNames, ignore: ClassNames
    ) -> None:
        names, self._files = set[str](), dict[Path, None]()
        for labels in map(self._labels, captures):
            names |= set(map(str, labels.named(np.setdiff1d(labels.image[:], 0))))
            self._files |= dict.fromkeys(labels.files)
        self._names = sorted(names)
        severity = Severity.of_training(
            np.array(self._names), healthy, ignore, roles_in(self._files)
        )
        if not severity.healthy:
            raise ValueError(
                f"trace_back needs a class called healthy, among {first_few(self._names)}."
            )
        self._roles = np.full(len(names) + 1, _OTHER, np.uint8)
        self._roles[1:][list(severity.healthy)] = _HEALTHY
        self._roles[1:][severity.diseased(len(names))] = _DISEASED

    def _visit(self, row: int) -> _Visit:
        capture = self._given.captures[row]
        cube = self._given.open(capture)
        classes = np.zeros(cube.shape[:2], np.min_scalar_type(len(self._names)))
        if "labels" in capture.settings:
            labels = self._labels(capture)
            values, which = np.unique(labels.image[:], return_inverse=True)
            numbers = 1 + np.searchsorted(self._names, labels.named(values).astype(str))
            classes = (numbers * (values > 0)).astype(classes.dtype)[which]
        leaves = leaves_of(capture, cube, self._mask).image[:]
        return _Visit(capture, cube, self._ages[row], leaves, classes, self._roles[classes])

    def _trace_series(self, rows: Indices) -> dict[int, _Traced]:
        found, later = {}, list[_Visit]()
        for row in rows[::-1].tolist():
            visit = self._visit(row)
            if later or visit.classes.any():
                found[row] = _trace(visit, later)
            if visit.classes.any():  # The nearest ones, and the last.
                later = [visit, *later[:-1][: _MOST_SOURCES - 2], *later[-1:]]
        return found

    def _with_labels(self, row: int, capture: Capture) -> Capture:
        if row not in self._traced:
            return capture
        traced = self._traced[row].classes
        if not traced[:].any():
            return replace(capture.without_labels(), drawn=None)
        labels = Labels(traced, dict(enumerate(self._names, 1)), tuple(self._files))
        return replace(capture, settings=capture.settings | {"labels": labels}, drawn=None)

    @property
    def methods(self) -> str:
        return (
            f"In {len(self._traced):,} cubes, lesions of later days were registered to the same "
            "leaves, and their middles were model-labelled as infected. Tissue around present and "
            "future lesions was left unlabelled."
            + f" Leaves of {len(self.problems)} cubes could not be registered."
            * bool(self.problems)
        )

    def describe(self, meta: pd.DataFrame) -> None:
        """Add to a table of pixels how long before its symptoms each was taken."""
        leads, rows = np.full(len(meta), np.nan), meta.groupby("cube").indices
        for row, traced in self._traced.items():
            if (own := rows.get(self._given.captures[row].name)) is not None:
                leads[own] = traced.leads[:][tuple(meta[list(PLACE_COLUMNS)].to_numpy()[own].T)]
        meta[LEAD_COLUMN], meta[CLEAN_COLUMN] = (
            np.where(leads < 0, np.nan, leads.round(3)),
            leads < 0,
        )
