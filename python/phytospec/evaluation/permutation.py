"""Targets shuffled so that they keep their structure, and lose any link to the spectra."""

import numpy as np

from phytospec.aliases import Array, Indices
from phytospec.datasets.groups import numbered
from phytospec.training.samples import Samples


def _has_one_target(units: Indices, y: Array) -> bool:
    _, first, member = np.unique(units, return_index=True, return_inverse=True)
    return bool((y == y[first][member]).all())


def permuted(samples: Samples, rng: np.random.Generator) -> Array:
    """Whole groups trade targets if each has one. Otherwise cubes or rows do, within groups."""
    y, groups = samples.y, samples.groups.scoring
    units, blocks = groups, np.zeros_like(groups)
    if not _has_one_target(units, y):
        cubes = numbered(samples.spectra, "cube") if samples.spectra.has("cube") else groups
        units, blocks = cubes if _has_one_target(cubes, y) else np.arange(len(y)), groups
    _, first, member = np.unique(units, return_index=True, return_inverse=True)
    donors = np.empty(len(first), np.intp)
    donors[blocks[first].argsort(kind="stable")] = np.lexsort(
        (rng.random(len(first)), blocks[first])
    )
    return y[first[donors]][member]
