"""Laying the leaves of one cube on those of another."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Indices, Mask, PathLike
from phytospec.data.band_images import band_means, colour_bands_of
from phytospec.data.bands import are_same_wavelengths
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.engine.windows import Windows
from phytospec.options.maps import LeafOptions
from phytospec.segment.arrangement import Extents
from phytospec.segment.following import MOST_FOLLOWED, Spots, match_leaves
from phytospec.segment.regions import MaskChoice, find_regions

MOST_PIXELS = 60_000_000
_SMALLEST_LEAF = 30  # Pixels.
GOOD_OUTLINE = 0.9  # As Dice.
_DOUBTFUL = 0.2  # A correlation.


@dataclass(frozen=True, eq=False, repr=False)
class Registration:
    """How the leaves moved between two cubes. It is made by `register`.

    Attributes
    ----------
    warp : ndarray of shape (lines, samples, 2)
        For each pixel of the fixed cube, its sample and line in the moving one.
    dice : float
        How well the two cubes' leaves overlap afterwards, from 0 to 1. NaN if there are none.
    correlation : float
        How alike their textures are afterwards, up to 1. Under about 0.2, the match is doubtful.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> before = np.full((40, 60, 2), 0.05)
    >>> before[10:20, 10:40, 1] = 0.5
    >>> after = np.roll(before, (12, 7), (0, 1))
    >>> found = ps.register(ps.Cube(after, [670, 800]), ps.Cube(before, [670, 800]))
    >>> found.dice > 0.95
    True
    """

    warp: Floats
    moving_shape: tuple[int, ...]
    dice: float
    correlation: float

    def __repr__(self) -> str:
        return f"<Registration: Dice {self.dice:.2f}, correlation {self.correlation:.2f}>"

    @overload
    def apply(self, image: Cube) -> Cube: ...
    @overload
    def apply(self, image: ArrayLike) -> Array: ...
    def apply(self, image: ArrayLike | Cube) -> Array | Cube:
        """Put an image of the moving cube into the frame of the fixed one.

        Parameters
        ----------
        image : array_like of shape (lines, samples) or (lines, samples, bands), or Cube
            Masks and labels take the nearest pixel's value, and 0 beyond the edges. Fractions and
            images of several bands are interpolated, with NaN beyond the edges, or 0 for whole
            numbers.

        Returns
        -------
        ndarray or Cube
            Of the same type as ``image``, with the fixed cube's lines and samples.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> before = np.full((40, 60, 2), 0.05)
        >>> before[10:20, 10:40, 1] = 0.5
        >>> after = np.roll(before, (12, 7), (0, 1))
        >>> found = ps.register(ps.Cube(after, [670, 800]), ps.Cube(before, [670, 800]))
        >>> bool((found.apply(after[..., 1] > 0.2) == (before[..., 1] > 0.2)).all())
        True
        """
        from phytospec.kernels.image_warps import interpolated, picked

        values = np.asarray(image)
        if values.ndim not in (2, 3) or values.shape[:2] != self.moving_shape:
            raise ValueError(
                f"The image has shape {values.shape}, and the moving cube {self.moving_shape}."
            )
        is_whole = values.dtype.kind != "f"
        if is_whole and (values.ndim == 2 or values.dtype == bool):
            return picked(values, self.warp)
        found = interpolated(np.atleast_3d(values), self.warp)
        if isinstance(image, Cube):
            return image.with_values(found)
        found = np.nan_to_num(found).round() if is_whole else found
        return found.astype(values.dtype).reshape(*found.shape[:2], *values.shape[2:])


@dataclass(frozen=True, eq=False)
class Sitting:
    """A cube as registration sees it, perhaps reduced."""

    texture: Any
    leaves: Array
    extents: Extents

    @classmethod
    def of(cls, cube: Cube, leaves: Array, step: int) -> Self:
        from phytospec.kernels.image_warps import Texture, reduced

        thirds = np.array_split(np.arange(cube.shape[2]), min(3, cube.shape[2]))
        bands = colour_bands_of(cube) if cube.shape[2] <= 3 else None
        light = band_means(cube.pixels, bands or [each[:: 1 + len(each) // 12] for each in thirds])
        leaves = np.pad(leaves, [(0, -side % step) for side in leaves.shape], "edge")
        leaves = np.ascontiguousarray(leaves[step // 2 :: step, step // 2 :: step])
        extents = Extents.of(leaves, Windows.of(leaves.shape), int(leaves.max()))
        return cls(Texture.of(reduced(light, step)), leaves, extents)

    @property
    def outlined(self) -> Indices:
        """The leaves, from 0, whose outlines are mostly their own and not the frame's."""
        leaves, areas = self.leaves, self.extents.areas
        rim = np.concatenate([leaves[0], leaves[-1], leaves[:, 0], leaves[:, -1]])
        is_free = np.bincount(rim, minlength=len(areas) + 1)[1:] < 1.2 * np.sqrt(areas)
        return np.flatnonzero(is_free & (areas >= _SMALLEST_LEAF))[:MOST_FOLLOWED]

    @cached_property
    def nearest_leaves(self) -> Array:
        """For every pixel, the number of the nearest leaf."""
        from scipy.ndimage import distance_transform_edt

        return self.leaves[tuple(distance_transform_edt(self.leaves == 0, None, False, True))]


def _leaf_by_leaf(
    moving: Sitting, fixed: Sitting, base: Floats, are_named: bool
) -> tuple[Floats, Indices]:
    """`base` with each leaf's own warp around it, and the fixed leaves that have one."""
    from scipy.ndimage import find_objects

    from phytospec.segment.leaf_warps import Leaf, warp_leaf

    ours, theirs, warp = fixed.outlined, moving.outlined, base.copy()
    if not len(ours) or not len(theirs):
        return warp, ours[:0]
    spots = (
        Spots.of(each.extents.centres[rows], each.extents.areas[rows])
        for each, rows in ((fixed, ours), (moving, theirs))
    )
    match = match_leaves(*spots)
    pairs = (
        (np.intersect1d(ours, theirs),) * 2
        if are_named
        else (ours[match.before], theirs[match.after])
    )
    zones = fixed.nearest_leaves
    boxes = find_objects(zones)
    for own, other in zip(*pairs, strict=True):
        first, second = (
            Leaf(each.leaves, at + 1, each.extents.boxes[at], each.texture.shades)
            for each, at in ((moving, other), (fixed, own))
        )
        down, across = np.nonzero(zones[boxes[own]] == own + 1)
        down, across = down + boxes[own][0].start, across + boxes[own][1].start
        points = warp_leaf(first, second, match.factor)(across + 1j * down)
        warp[down, across] = np.column_stack([points.real, points.imag])
    return warp, pairs[0] + 1


def outline_dice(laid: Array, leaves: Array) -> Floats:
    """For each number of `leaves`, from 0, its overlap with the one of `laid` that covers most."""
    count, both = int(leaves.max()) + 1, (leaves > 0) & (laid > 0)
    keys, shared = np.unique(leaves[both].astype(np.int64) << 32 | laid[both], return_counts=True)
    own, other = keys >> 32, keys & 0xFFFFFFFF
    sizes = np.bincount(leaves.ravel())[own] + np.bincount(laid.ravel())[other]
    dice = np.zeros(count)
    np.maximum.at(dice, own, 2 * shared / sizes)
    return dice


def _mean_by_leaf(image: Floats, leaves: Array) -> Floats:
    return np.bincount(leaves.ravel(), image.ravel()) / np.maximum(np.bincount(leaves.ravel()), 1)


def find_registration(
    moving: Cube,
    fixed: Cube,
    leaves: tuple[Array, Array],
    are_named: bool = False,
    changed: Mask | None = None,
    trusts_outlines: bool = False,
) -> tuple[Registration, Floats]:
    """Also the likeness of the texture on each leaf of `fixed`, by its number.

    `leaves` are the two cubes' images of numbers, which agree if they `are_named`. `changed` marks
    tissue of `moving` whose look is no guide, such as its lesions. Unless it `trusts_outlines`,
    a leaf moves with the scene where that fits it better.
    """
    from phytospec.kernels import image_warps as warps

    step = -(-max(*moving.shape[:2], *fixed.shape[:2]) // warps.LONGEST_SIDE)
    theirs, ours = (Sitting.of(*each, step) for each in zip((moving, fixed), leaves, strict=True))
    are_alike = _have_alike_bands(moving, fixed)
    first, second = (each.texture[not are_alike] for each in (theirs, ours))
    scene = warps.scene_warp(theirs.texture, ours.texture, are_alike)
    warp, numbers = _leaf_by_leaf(theirs, ours, scene, are_named)
    if len(numbers):
        trusted = np.isin(ours.leaves, numbers)
        sigma = max(3, np.sqrt(ours.extents.usual_area) / 14)
        if changed is not None:
            trusted &= ~warps.picked(warps.blurred(changed[::step, ::step], 2) > 0.1, warp)
        warp = warps.refined(first, second, warp, sigma, trusted)
        merits = [
            _mean_by_leaf(warps.likeness(first, second, each), ours.leaves)
            + 2
            * outline_dice(warps.picked(theirs.leaves, each), ours.leaves).clip(GOOD_OUTLINE - 0.1)
            for each in (warp, scene)
        ]
        is_own = merits[0] > merits[1] - (1 if trusts_outlines else 0.02)
        is_own &= np.isin(np.arange(len(is_own)), numbers)
        warp = np.where(is_own[ours.nearest_leaves][..., None], warp, scene)
    alike, inside = warps.likeness(first, second, warp), ours.leaves > 0
    laid = warps.picked(theirs.leaves, warp) > 0
    dice = 2 * (laid & inside).sum() / (laid.sum() + inside.sum()) if inside.any() else np.nan
    correlation = alike[inside].mean() if inside.any() else alike.mean()
    whole = warps.enlarged(warp, step, fixed.shape)
    found = Registration(whole, moving.shape[:2], float(dice), float(correlation))
    return found, _mean_by_leaf(alike, ours.leaves)


def _have_alike_bands(first: Cube, second: Cube) -> bool:
    """Two single bands without wavelengths may be any."""
    centres = first.band_centres, second.band_centres
    if first.shape[2] != second.shape[2] or centres[0] is None or centres[1] is None:
        return first.shape[2] == second.shape[2] > 1
    return are_same_wavelengths(centres[0], centres[1])


def _opened(source: Any) -> Cube:
    is_image = not isinstance(source, Cube) and np.ndim(source) == 2
    cube = Capture.of(np.asarray(source)[..., None] if is_image else source).open()
    if cube.shape[0] * cube.shape[1] > MOST_PIXELS or max(cube.shape[:2]) >= 2**15 - 1:
        raise ValueError(f"{cube.name} is too large to register. Take a window of it.")
    return cube


def _subject(leaves: Array) -> Array:
    """The large leaf near the middle, without the stalks that join it to its plant."""
    from scipy import ndimage

    depth = ndimage.distance_transform_edt(np.pad(leaves > 0, 1))[1:-1, 1:-1]
    offsets = np.indices(leaves.shape) / np.reshape(leaves.shape, (2, 1, 1)) - 0.5
    middle = np.argmax(depth * np.exp(-(offsets**2).sum(axis=0) / 0.04))
    radius = 0.6 * depth.flat[middle]
    cores, _ = ndimage.label(depth > radius)
    distance = ndimage.distance_transform_edt(cores != cores.flat[middle])
    return ((distance <= 1.6 * radius) & (leaves > 0)).astype(np.int32)


def register(
    moving: Cube | PathLike | ArrayLike,
    fixed: Cube | PathLike | ArrayLike,
    *,
    masks: tuple[MaskChoice, MaskChoice] | None = None,
) -> Registration:
    """Find how the leaves of one cube have moved, turned and bent since another.

    Each leaf that lies apart is matched by its outline and then by its texture. The rest of the
    scene is matched by its texture. Two single bands of a camera with several lenses work too.

    Parameters
    ----------
    moving, fixed : Cube, path or array_like of shape (lines, samples, bands)
        They may differ in size and in their bands.
    masks : pair of array_like of shape (lines, samples), optional
        The leaves to match in each, where they cannot be found or told from others.

    Returns
    -------
    Registration
        Its ``apply`` puts any image of ``moving`` into the frame of ``fixed``.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> before = np.full((40, 60, 2), 0.05)
    >>> before[10:20, 10:40, 1] = 0.5
    >>> after = np.roll(before, (12, 7), (0, 1))
    >>> found = ps.register(ps.Cube(after, [670, 800]), ps.Cube(before, [670, 800]))
    >>> found.warp[15, 25].round().tolist()  # That pixel's sample and line afterwards.
    [32.0, 27.0]
    """
    cubes = _opened(moving), _opened(fixed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # No leaves are needed.
        choices = zip(cubes, masks or ("auto", "auto"), strict=True)
        first, second = (
            find_regions(*each, LeafOptions(split=not masks)).image[:] for each in choices
        )
    found = find_registration(*cubes, (first, second), trusts_outlines=bool(masks))[0]
    if masks or found.correlation >= _DOUBTFUL or not found.dice < GOOD_OUTLINE - 0.1:
        return found
    # A plant that was posed anew has little in common with itself but the leaf that is shown.
    posed = find_registration(*cubes, (_subject(first), _subject(second)), trusts_outlines=True)[0]
    return posed if posed.dice >= GOOD_OUTLINE else found
