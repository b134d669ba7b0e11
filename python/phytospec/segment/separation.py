"""Parting leaves that touch at their neck, by watershed."""

from itertools import product

import numpy as np

from phytospec.aliases import Array, Floats, Mask
from phytospec.segment.morphology import depths
from phytospec.segment.runs import Runs

# A leaf's radius is that of the largest disc in it.
_WIDEST_NECK = 0.9  # As a share of the smaller leaf's width.
_SMALLEST_RADIUS, _SMALLEST_SHARE = 4, 0.3  # In pixels, and of the largest radius that it touches.
_WIDEST_NOTCH = 0.4  # The share of background around its tip. A straight edge has half.
_PLAIN_NECK = 0.5  # One this narrow needs no notches.
_MOST_HOLLOW_LEFT = 0.5  # By a cut, as a share of what the hull of both sides adds to them.
_LARGEST_HOLE = 0.1  # As a share of the piece.
_LEAST_FILLED = 0.891  # By a hole, of its ellipse.
_WORKING_RADIUS = 24  # Larger leaves are looked at on a coarser grid.
# In pixels. Anything larger is a canopy, and not a few leaves.
_LARGEST_BOX, _LARGEST_WORKING_GRID = 1 << 26, 1 << 22


def may_be_parted(height: Array, width: Array) -> Mask:
    """By the size of a piece's bounding box."""
    return (np.minimum(height, width) >= 2 * _SMALLEST_RADIUS) & (height * width <= _LARGEST_BOX)


def part_leaves(piece: Mask) -> Array | None:
    """A number for each leaf in a connected piece of a mask, or None if it is one leaf."""
    edges = (int(np.count_nonzero(each[1:] != each[:-1])) for each in (piece, piece.T))
    radius = 2 * int(np.count_nonzero(piece)) // (sum(edges) + sum(piece.shape) // 2)  # Roughly.
    step = max(1, radius // _WORKING_RADIUS)
    if piece.size > _LARGEST_WORKING_GRID * step**2:
        return None
    if _is_ellipse(piece[::step, ::step]):
        return None
    solid = _without_holes(np.pad(piece[::step, ::step], 1))
    depth = depths(solid)
    seeds = _seeds(depth)
    if len(seeds) < 2:
        return None
    from scipy import ndimage  # It loads slowly, and most pieces are one leaf.
    from skimage.segmentation import watershed

    markers = np.zeros(solid.shape, np.int32)
    markers.flat[seeds] = np.arange(1, len(seeds) + 1)
    parts = watershed(-depth, markers, connectivity=2, mask=solid)
    parts = _joined_unless_leaves(parts, depth, depth.flat[seeds])
    largest = np.argwhere(parts == np.bincount(parts[solid]).argmax())
    if _hollow(largest) > len(largest):  # A branching plant, whose blades narrow where they twist.
        return None
    nearest = ndimage.distance_transform_edt(
        parts == 0, return_distances=False, return_indices=True
    )
    parts = parts[tuple(nearest)].astype(np.min_scalar_type(len(seeds)))
    lines, samples = (1 + (np.arange(size) + step // 2) // step for size in piece.shape)
    return parts[lines][:, samples]


def _ellipse_area(pixels: Floats, own_variance: float = 0) -> float:
    """Of the ellipse with the second moments of (2, count) pixels, each with `own_variance`."""
    pixels = pixels - pixels.mean(axis=1, keepdims=True)
    (a, b), (_, c) = pixels @ pixels.T / pixels.shape[1] + own_variance * np.eye(2)
    return float(4 * np.pi * np.sqrt(max(a * c - b * b, 0)))


def _is_ellipse(piece: Mask) -> bool:
    """No shape of its area has smaller second moments. A plate has hundreds of such discs."""
    pixels = np.array(np.nonzero(piece), np.float64)
    return _ellipse_area(pixels, 1 / 12) < 1.005 * pixels.shape[1]


def _without_holes(piece: Mask) -> Mask:
    """A shot hole would make two necks of the blade beside it. `piece` has an empty border."""
    runs = Runs.of(~piece, diagonally=False)
    if not runs.pieces.any():
        return piece
    gaps = runs.paint(runs.pieces + 1)
    sizes = np.bincount(gaps.ravel())
    is_solid = sizes < _LARGEST_HOLE * sizes[0]
    is_solid[:2] = True, False
    # A hole fills its ellipse. The gap amid three leaves does not.
    doubtful = is_solid & (sizes >= max(12, 0.001 * sizes[0]))
    pixels = np.array(np.nonzero(doubtful[gaps] & ~piece))
    owners = gaps[tuple(pixels)]
    for gap in np.unique(owners):
        is_solid[gap] = sizes[gap] > _LEAST_FILLED * _ellipse_area(pixels[:, owners == gap])
    return is_solid[gaps]


def _seeds(depth: Floats) -> list[int]:
    """The deepest pixel of each leaf: one that only a neck joins to any deeper pixel."""
    least = max(_SMALLEST_RADIUS, _SMALLEST_SHARE * float(depth.max()))
    peaks = np.flatnonzero(depth >= least)  # None is on the border, which is empty.
    for down, across in product((-1, 0, 1), repeat=2):
        peaks = peaks[depth.flat[peaks] >= depth.flat[peaks + down * depth.shape[1] + across]]
    peaks = peaks[np.argsort(-depth.flat[peaks], kind="stable")]
    # Depths are whole pixels, so a neck must be narrower by more than their rounding.
    necks = np.minimum(_WIDEST_NECK * depth.flat[peaks], depth.flat[peaks] - 1.5)
    levels = np.floor(30 * np.log(necks))
    seeds: list[int] = []
    for level in np.unique(levels)[::-1]:
        runs = Runs.of(depth > np.exp(level / 30))
        inside = np.flatnonzero(levels >= level)  # The deeper peaks, and those of this level.
        cores = runs.pieces[np.searchsorted(runs.starts, peaks[inside], "right") - 1]
        deepest = np.sort(inside[np.unique(cores, return_index=True)[1]])
        seeds += peaks[deepest[levels[deepest] == level]].tolist()
    return seeds


def _background_around(parts: Array, place: Array, radius: int) -> float:
    disc = np.argwhere(np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius)
    around = (disc + place - radius).clip(0, np.subtract(parts.shape, 1))
    return float(np.mean(parts[tuple(around.T)] == 0))


def _hollow(pixels: Array) -> float:
    """What their convex hull adds to them."""
    from scipy.spatial import ConvexHull

    return float(ConvexHull(pixels, qhull_options="QJ").volume - len(pixels))


def _joined_unless_leaves(parts: Array, depth: Floats, radii: Floats) -> Array:
    """Undo the cuts that do not run between two leaves.

    Such a cut makes both sides much more convex. Unless the neck is narrow, it also has a sharp
    notch at both ends. A bite or a tear makes one notch, and a wavy margin makes blunt ones.
    """
    from scipy import ndimage

    lower = ndimage.minimum_filter(np.where(parts, parts, len(radii) + 1), 3)
    on_cut = lower < parts
    pairs, places = np.stack([lower[on_cut], parts[on_cut]], axis=1), np.argwhere(on_cut)
    pixels = {k: np.stack(v, 1) for k, v in ndimage.value_indices(parts, ignore_value=0).items()}
    owners = np.arange(len(radii) + 1)
    for pair in np.unique(pairs, axis=0):
        cut, radius = places[(pairs == pair).all(axis=1)], radii[pair - 1].min()
        along = cut[:, np.ptp(cut, axis=0).argmax()]
        is_neck = depth[tuple(cut.T)].max() < _PLAIN_NECK * radius or all(
            _background_around(parts, end, max(3, round(0.4 * radius))) <= _WIDEST_NOTCH
            for end in cut[[along.argmin(), along.argmax()]]
        )
        sides = [pixels[each] for each in pair]
        if not is_neck or sum(map(_hollow, sides)) > _MOST_HOLLOW_LEFT * _hollow(np.vstack(sides)):
            owners[np.isin(owners, owners[pair])] = owners[pair].min()
    return owners[parts]
