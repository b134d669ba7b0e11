"""Held-out cubes' maps against their label images."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from phytospec.aliases import Array
from phytospec.data.cube import Cube
from phytospec.datasets.labelled_images import LabelledImages, Source
from phytospec.evaluation.agreement import concordance
from phytospec.measure.flags import counted_labels
from phytospec.measure.sinks import MapWindow
from phytospec.model.mapping import CubeMapping
from phytospec.model.model import Model
from phytospec.options.maps import MapOptions
from phytospec.training.label_tiles import ClassImage
from phytospec.training.samples import Samples

MOST_PICTURED, _PICTURE_SIDE = 6, 640
LABELLED, FOUND = 1, 2  # The bits of a picture's lesions.
METRICS = "lesion_dice", "severity_error", "severity_bias", "severity_concordance"
_COUNTS = ["both_px", "found_px", "labelled_px", "found_leaf_px", "labelled_leaf_px"]


def picture_step(cube: Cube) -> int:
    return -(-max(cube.shape[:2]) // _PICTURE_SIDE)


class _Comparison:
    """A sink. Only labelled pixels count, and a lesion outside the mask is missed."""

    def __init__(self, model: Model, classes: Array, truth: ClassImage, step: int) -> None:
        assert model.classes is not None
        self._model, self._truth, self._step = model, truth, step
        # By label: 0 is not leaf, 1 healthy and 2 diseased.
        self._roles = np.full(len(model.classes) + 1, 2)
        self._roles[[0, *(place + 1 for place in model.severity.ignore)]] = 0
        self._roles[[place + 1 for place in model.severity.healthy]] = 1
        known = dict(zip(model.classes.tolist(), self._roles[1:], strict=True))
        self._true_roles = np.array([0, *(known.get(name, 2) for name in classes.tolist())])
        self.counts, self.picture = np.zeros(len(_COUNTS), np.intp), list[Array]()

    def write(self, window: MapWindow) -> None:
        classes = self._truth.piece(window.lines, slice(0, None))
        labels = counted_labels(
            window.labels, window.flags, self._model.severity, len(self._roles) - 1
        )
        true, found = self._true_roles[classes], self._roles[labels] * (classes > 0)
        masks = (true == 2) & (found == 2), found == 2, true == 2, found > 0, true > 0
        self.counts += list(map(np.count_nonzero, masks))
        lesions = (LABELLED * masks[2] + FOUND * masks[1]).astype(np.uint8)
        self.picture.append(lesions[-window.lines.start % self._step :: self._step, :: self._step])


def _misjudged(counts: Array) -> Array:
    return np.asarray(counts[:, 1] + counts[:, 2] - 2 * counts[:, 0])


def compare_maps(model: Model, held_out: Samples, classes: Array) -> dict[str, Array]:
    """`sources`, their `counts`, and the worst ones' pictures, by their numbers."""
    images: LabelledImages = held_out.data.detail
    sources, counts, pictures = [], [], dict[int, Array]()
    for number, _ in images.by_source():
        cube = images.sources[number].cube()
        truth = ClassImage(held_out, classes, number, cube)
        comparison = _Comparison(model, classes, truth, picture_step(cube))
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            CubeMapping(model, cube, MapOptions(), None).run([comparison])
        sources.append(number)
        counts.append(comparison.counts)
        pictures[number] = np.concatenate(comparison.picture)
        worst = np.array(sources)[_worst_first(np.array(counts))[:MOST_PICTURED]]
        pictures = {each: pictures[each] for each in worst.tolist()}
    named = {f"picture_{number}": picture for number, picture in pictures.items()}
    return {"sources": np.array(sources), "counts": np.array(counts), **named}


def _worst_first(counts: Array) -> Array:
    """By the share of the leaf that is misjudged."""
    return np.argsort(-_misjudged(counts) / np.maximum(counts[:, 4], 1), kind="stable")


@dataclass(frozen=True, eq=False)
class LesionScores:
    """How well the maps of held-out cubes match their label images.

    It is the ``lesions`` of what `evaluate` returns.

    Attributes
    ----------
    cubes : DataFrame
        A row for each held-out cube, with the worst first: its labelled and its mapped severity in
        percent, and the Dice overlap of its lesions.
    metrics : dict of str to float
        ``lesion_dice`` from 0 to 1, ``severity_error`` and ``severity_bias`` in percentage points,
        and Lin's concordance as ``severity_concordance``.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> result = ps.evaluate(sheet, group="plant", recipe="pls")
    >>> len(result.lesions.cubes)
    4
    """

    cubes: pd.DataFrame  # A row for each held-out cube, or part of one, with the worst first.
    pictures: list[tuple[Source, Array]]  # Those of the first rows.
    metrics: dict[str, float]

    @classmethod
    def of(cls, samples: Samples, folds: Sequence[dict[str, Array]]) -> Self:
        """:meta private:"""
        sources = samples.data.detail.sources
        rows = [(fold, number) for fold in folds for number in fold["sources"].tolist()]
        counts = np.vstack([fold["counts"] for fold in folds])
        order = _worst_first(counts)
        both, found, labelled, found_leaf, labelled_leaf = counts[order].T
        with np.errstate(invalid="ignore"):
            ours, true = 100 * found / np.maximum(found_leaf, 1), 100 * labelled / labelled_leaf
            columns = {
                "cube": [sources[rows[at][1]].capture.name for at in order],
                "labelled_severity_percent": true,
                "severity_percent": ours,
                "lesion_dice": 2 * both / (found + labelled),
            }
        ours, true = ours[labelled_leaf > 0], true[labelled_leaf > 0]
        scores = (
            2 * both.sum() / max(1, (found + labelled).sum()),
            np.abs(ours - true).mean(),
            (ours - true).mean(),
            concordance(true, ours, np.arange(len(true)))[0],
        )
        worst = (rows[at] for at in order[:MOST_PICTURED])
        return cls(
            pd.DataFrame(columns),
            [(sources[number], fold[f"picture_{number}"]) for fold, number in worst],
            dict(zip(METRICS, map(float, scores), strict=True)),
        )
