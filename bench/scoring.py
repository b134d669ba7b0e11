"""The scores of one contender on one data set."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

import phytospec as ps
from bench.data_sets import BACKGROUND, HEALTHY, LESION, UNLABELLED
from phytospec.evaluation.agreement import concordance


def table_scores(data, target, group, recipe, seeds, task=None):
    """Means over the seeds, each of which gives every recipe the same grouped folds."""
    runs = [ps.evaluate(data, target, group, recipe, seed, task=task).metrics for seed in seeds]
    return pd.DataFrame(runs).mean().to_dict()


class Lesions(NamedTuple):
    image: np.ndarray  # True on a lesion.
    severity: float  # The share of the leaf.
    count: int

    @classmethod
    def of_mask(cls, mask):
        image = mask == LESION
        leaf = np.isin(mask, (HEALTHY, LESION)).sum()
        return cls(image, image.sum() / max(leaf, 1), ndimage.label(image, np.ones((3, 3)))[1])

    @classmethod
    def of_model(cls, model, cube):
        found = model.map(cube)
        diseased = 1 + np.array(model.severity.diseased(len(model.classes)))
        sums = found.leaves[["diseased_px", "counted_px", "lesions"]].sum()
        severity = sums["diseased_px"] / max(sums["counted_px"], 1)
        return cls(np.isin(found.labels, diseased), severity, sums["lesions"])

    @classmethod
    def of_function(cls, function, cube):
        mask = np.asarray(function(cube.read()))
        values = UNLABELLED, BACKGROUND, HEALTHY, LESION
        if mask.shape != cube.shape[:2] or mask.dtype == bool or not np.isin(mask, values).all():
            raise ValueError(
                f"A map has the shape {cube.shape[:2]}, with {BACKGROUND} for background, "
                f"{HEALTHY} for healthy leaf and {LESION} for lesions. This one is {mask.dtype} "
                f"of shape {mask.shape}."
            )
        return cls.of_mask(mask)


def lesion_scores(images, test, find_lesions):
    """`find_lesions` takes a cube. Dice is pooled, and severities are in percentage points."""
    rows = []
    for capture in test:
        mask = images.mask(test, capture)
        ours, theirs = find_lesions(test.open(capture)), Lesions.of_mask(mask)
        found = ours.image & (mask != UNLABELLED)
        overlap = 2 * (found & theirs.image).sum(), found.sum() + theirs.image.sum()
        rows.append([*overlap, ours.severity, theirs.severity, ours.count, theirs.count])
    both, each, ours, theirs, lesions, true_lesions = np.transpose(rows)
    return {
        "Dice": both.sum() / each.sum(),
        "error": 100 * np.abs(ours - theirs).mean(),
        "bias": 100 * (ours - theirs).mean(),
        "concordance": concordance(ours, theirs, np.arange(len(ours)))[0],
        "worst healthy": 100 * ours[theirs == 0].max(initial=0),
        "lesions": lesions.mean(),
        "labelled lesions": true_lesions.mean(),
    }
