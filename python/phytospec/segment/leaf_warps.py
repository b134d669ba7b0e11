"""Laying one leaf on itself on another day, by its outline and its marks."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from phytospec.aliases import Array, Floats, Indices
from phytospec.kernels.image_warps import blurred
from phytospec.segment.arrangement import values_at

_MARGIN = 3
_OUTLINE_POINTS, _INNER_POINTS = 160, 500
_TURNS = np.exp(1j * np.radians(np.arange(0, 360, 4)))
_USUAL_MISFIT = 0.03  # Of an outline, in the leaf's radius.
_STIFFNESS = 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.003, 0.003
# Pairs of powers of x and y. Shifting and stretching cost less than bending.
_POWERS = np.array([(x, y) for x in range(4) for y in range(4 - x)])
_BENDING = np.array([0.01, 0.5, 1.5, 4])[_POWERS.sum(axis=1)]


class Leaf:
    """One leaf of an image. Points are complex: sample + 1j * line."""

    def __init__(self, leaves: Array, number: int, box: Indices, marks: Array | None) -> None:
        top, left, bottom, right = box
        window = slice(top, bottom), slice(left, right)
        self.mask = np.pad(leaves[window] == number, _MARGIN)
        self._marks = None if marks is None else np.pad(marks[window], _MARGIN) * self.mask
        self._corner = complex(left - _MARGIN, top - _MARGIN)
        down, across = np.nonzero(self.mask)
        pixels = across + 1j * down + self._corner
        self.centre, self.radius = pixels.mean(), np.sqrt(len(pixels) / np.pi)
        self.inner = pixels[:: 1 + len(pixels) // _INNER_POINTS]

    def at(self, image: Array, points: Array) -> Array:
        """The values of an image of its box."""
        return values_at(image, points - self._corner)

    @cached_property
    def marks(self) -> Floats | None:
        """Blurred, so that they still meet when the leaf has bent."""
        if self._marks is None:
            return None
        sigma = max(0.8, self.radius / 20)
        return blurred(self._marks, sigma) / np.maximum(blurred(self.mask, sigma), 0.05)

    @cached_property
    def outline(self) -> tuple[Array, Array]:
        """Points along it, and their normals."""
        rings, _ = cv2.findContours(
            self.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
        )
        points = np.vstack(rings)[:, 0] @ np.array([1, 1j])
        step = 1 + len(points) // _OUTLINE_POINTS
        along = np.roll(points, -step - 1) - np.roll(points, step + 1)
        return points[::step] + self._corner, (1j * along / np.maximum(abs(along), 1e-9))[::step]

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(_as_pairs(self.outline[0]))

    @cached_property
    def _distances(self) -> Floats:
        inside, outside = (
            cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 3)
            for each in (self.mask, ~self.mask)
        )
        return np.maximum(inside - 1, outside)

    def distance_to_outline(self, points: Array) -> Floats:
        own = points - self._corner
        lines, samples = self.mask.shape
        beyond = abs(own - own.real.clip(0, samples - 1) - 1j * own.imag.clip(0, lines - 1))
        return self.at(self._distances, points) + beyond


def _as_pairs(points: Array) -> Floats:
    return np.column_stack([points.real, points.imag])


class LeafWarp(NamedTuple):
    """From points of the fixed leaf to those of the moving one: a turn, and then a cubic bend."""

    fixed: Leaf
    moving: Leaf
    turn: complex
    bend: Array = np.zeros(len(_POWERS), complex)

    def terms(self, points: Array) -> Floats:
        own = (points - self.fixed.centre) / (1.5 * self.fixed.radius)
        x, y = (np.vander(part.clip(-2, 2), 4, increasing=True) for part in (own.real, own.imag))
        return x[:, _POWERS[:, 0]] * y[:, _POWERS[:, 1]]

    def turned(self, points: Array) -> Array:
        scale = self.moving.radius / self.fixed.radius
        return self.moving.centre + scale * self.turn * (points - self.fixed.centre)

    def __call__(self, points: Array) -> Array:
        return self.turned(points) + self.terms(points) @ self.bend


def _misfits(fixed: Leaf, moving: Leaf, outline: Array, inner: Array) -> Floats:
    """For rows of the fixed leaf's points, as they lie on the moving one."""
    usual = max(_USUAL_MISFIT * moving.radius, 0.8)
    misfits = moving.distance_to_outline(outline).mean(axis=-1) / usual
    if fixed.marks is None or moving.marks is None:
        return misfits
    ours, theirs = fixed.at(fixed.marks, fixed.inner), moving.at(moving.marks, inner)
    ours, theirs = ours - ours.mean(), theirs - theirs.mean(axis=-1, keepdims=True)
    spread = np.linalg.norm(theirs, axis=-1) * np.linalg.norm(ours)
    return misfits - 3 * (theirs @ ours) / np.maximum(spread, 1e-9)


def _bent(warp: LeafWarp) -> LeafWarp:
    """Each outline's points are drawn to the other outline, and may slide along it."""
    ours, (theirs, normals) = warp.fixed.outline[0], warp.moving.outline
    terms, start = warp.terms(ours), warp.turned(ours)
    reach = max(2 * _USUAL_MISFIT * warp.moving.radius, 1.5)
    bend = warp.bend
    for stiffness in _STIFFNESS:
        laid = start + terms @ bend
        rows = np.append(np.arange(len(ours)), KDTree(_as_pairs(laid)).query(_as_pairs(theirs))[1])
        goals = np.append(warp.moving.tree.query(_as_pairs(laid))[1], np.arange(len(theirs)))
        gaps, normal = theirs[goals] - laid[rows], normals[goals]
        weights = 1 / (1 + (abs(gaps) / reach) ** 2)
        directions = np.append(normal * np.sqrt(weights), 0.2j * normal * np.sqrt(weights))
        both = np.tile(terms[rows], (2, 1))
        design = np.hstack([both * directions.real[:, None], both * directions.imag[:, None]])
        wanted = (np.tile(theirs[goals] - start[rows], 2) * directions.conj()).real
        gram = design.T @ design + np.diag(np.tile(_BENDING, 2) * stiffness * weights.sum())
        bend = np.array([1, 1j]) @ np.linalg.solve(gram, design.T @ wanted).reshape(2, -1)
    return warp._replace(bend=bend)


def warp_leaf(moving: Leaf, fixed: Leaf, likely_turn: complex = 1, bends: bool = True) -> LeafWarp:
    """Where neither outline nor marks show the turn, as on a plain disc, it is the likely one."""
    turns = likely_turn * _TURNS
    every = LeafWarp(fixed, moving, turns[:, None])  # type: ignore[arg-type]
    outline, inner = fixed.outline[0], fixed.inner
    surprise = 0.7 * np.sqrt(abs(_TURNS - 1))
    misfits = _misfits(fixed, moving, every.turned(outline), every.turned(inner)) + surprise
    if not bends:
        return LeafWarp(fixed, moving, turns[misfits.argmin()])
    dips = np.flatnonzero((misfits <= np.roll(misfits, 1)) & (misfits <= np.roll(misfits, -1)))
    dips = dips[misfits[dips].argsort()[:3]]
    dips = dips[misfits[dips] < misfits.min() + 1.5]
    warps = [_bent(LeafWarp(fixed, moving, turns[at])) for at in dips]
    final = [_misfits(fixed, moving, each(outline), each(inner)) for each in warps]
    return warps[int(np.argmin(final + 0.3 * misfits[dips] + surprise[dips]))]
