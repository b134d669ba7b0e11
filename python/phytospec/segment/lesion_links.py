"""Which lesion of one visit has become which of the next."""

from typing import NamedTuple

import numpy as np

from phytospec.aliases import Array, Indices
from phytospec.segment.arrangement import Extents, values_at

_STILL_ON_LEAF, _STILL_ON_LESIONS = 0.94, 0.6  # The shares that need no closer look at a leaf.
_FEWEST_TELLING = 12  # Pixels of lesions, that can show a leaf's turn.
_SLACK = 2  # Pixels by which a lesion may seem to move.
_RIGID_AREA = 2500  # A smaller leaf bends by less than that.


class Visit(NamedTuple):
    leaves: Array
    lesions: Array  # Each pixel's lesion, from 1.
    extents: Extents


def _points(image: Array, step: int = 1) -> tuple[Array, Indices, Indices]:
    """The marked pixels as sample + 1j * line, and their lines and samples."""
    down, across = np.divmod(np.flatnonzero(image)[::step], image.shape[1])
    return across + 1j * down, down, across


def _shares(is_hit: Array, owners: Indices, count: int) -> Array:
    return np.bincount(owners, is_hit, count) / np.maximum(np.bincount(owners, None, count), 1)


def link_lesions(old: Visit, new: Visit, becomes: Indices) -> Indices:
    """Rows of an old lesion, a new one that it lies on, and their shared pixels.

    `becomes` gives the new number of each old leaf number, or 0.
    """
    import cv2

    ours = np.flatnonzero(becomes)
    theirs, count = becomes[ours], len(becomes)
    start, end, factors = np.zeros((3, count), complex)
    start[ours] = old.extents.centres[ours - 1] @ [1j, 1]
    end[ours] = new.extents.centres[theirs - 1] @ [1j, 1]
    turn = complex(np.vdot(start[ours] - start[ours].mean(), end[ours] - end[ours].mean()))
    turn = turn / abs(turn) if len(ours) > 2 and turn else 1
    factors[ours] = turn * np.sqrt(new.extents.areas[theirs - 1] / old.extents.areas[ours - 1])

    def moved(image: Array, step: int) -> tuple[Array, Array, Indices, Indices]:
        """As if each leaf had only shifted with its centre, and turned with the scene."""
        points, down, across = _points(image, step)
        leaf = old.leaves[down, across]
        return points, end[leaf] + factors[leaf] * (points - start[leaf]), leaf, image[down, across]

    near = cv2.dilate(new.lesions.astype(np.float32), np.ones((2 * _SLACK + 1,) * 2, np.uint8))
    near = np.where(new.lesions > 0, new.lesions, near.astype(new.lesions.dtype))
    _, laid, leaf, _ = moved(old.leaves, 7)
    has_moved = _shares(values_at(new.leaves, laid) == becomes[leaf], leaf, count) < _STILL_ON_LEAF
    points, laid, leaf, lesion = moved(old.lesions, 1)
    sizes = np.bincount(leaf, minlength=count)
    has_turned = _shares(values_at(near, laid) > 0, leaf, count) < _STILL_ON_LESIONS
    is_unsure = (has_moved & (sizes > 0)) | (has_turned & (sizes >= _FEWEST_TELLING))
    marks, order, ends = (old.lesions > 0, new.lesions > 0), leaf.argsort(), sizes.cumsum()
    for number in np.flatnonzero(is_unsure & (becomes > 0)).tolist():
        from phytospec.segment.leaf_warps import Leaf, warp_leaf  # It loads SciPy.

        fixed, moving = (
            Leaf(visit.leaves, own, visit.extents.boxes[own - 1], marked)
            for visit, own, marked in zip((old, new), (number, becomes[number]), marks, strict=True)
        )
        bends = has_moved[number] and old.extents.areas[number - 1] > _RIGID_AREA
        rows = order[ends[number] - sizes[number] : ends[number]]
        laid[rows] = warp_leaf(moving, fixed, turn, bends)(points[rows])
    found = values_at(near, laid)
    leaf_of = np.zeros(new.lesions.max() + 1, np.intp)
    leaf_of[new.lesions[marks[1]]] = new.leaves[marks[1]]
    is_linked = (found > 0) & (leaf_of[found] == becomes[leaf])
    keys = lesion[is_linked].astype(np.int64) << 32 | found[is_linked]
    keys, shared = np.unique(keys, return_counts=True)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF, shared])
