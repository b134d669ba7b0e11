"""The spectra within marked areas of a cube, read block by block."""

from collections.abc import Iterator

import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.cube import Cube
from phytospec.plan.plan import read_pixels

_NONE = np.empty(0, np.intp)


def _blocks(cube: Cube, image: Array) -> Iterator[tuple[slice, Floats]]:
    """Yield the labelled pixels block by block, each block with its place among them all."""
    done = 0
    for lines in cube.pixels.line_blocks(1 << 21):
        inside = image[lines] != 0
        if inside.any():
            rows = read_pixels(cube.pixels.take_lines(lines), inside)[inside]
            yield slice(done, done + len(rows)), rows
            done += len(rows)


def area_pixels(cube: Cube, image: Array) -> Floats:
    values = np.empty((np.count_nonzero(image), cube.shape[2]), cube.pixels.dtype)
    for place, rows in _blocks(cube, image):
        values[place] = rows
    return values


def neighbour_pairs(image: Array, member: Indices, counts: Indices) -> Indices:
    """Up to `counts` random pixels of each area in turn, each with its neighbour to the right.

    Pixels are given by their places among the marked ones, as in `member`.
    """
    has_neighbour = np.zeros(image.shape, bool)
    has_neighbour[:, :-1] = image[:, :-1] == image[:, 1:]
    places = np.random.default_rng(0).permutation(np.flatnonzero(has_neighbour[image != 0]))
    places = places[member[places].argsort(kind="stable")]
    owners = member[places]
    places = places[np.arange(len(places)) - np.searchsorted(owners, owners) < counts[owners]]
    return places[:, None] + [0, 1]


def area_means(
    cube: Cube, image: Array, member: Indices, wanted: Indices = _NONE
) -> tuple[Floats, Floats]:
    """The mean of each area's finite values, and the pixels at the places `wanted`."""
    from scipy.sparse import csc_array

    sums = np.zeros((member.max() + 1, cube.shape[2]))
    counts = np.zeros_like(sums)
    seen = np.empty((len(wanted), cube.shape[2]), cube.pixels.dtype)
    for place, rows in _blocks(cube, image):
        here = (wanted >= place.start) & (wanted < place.stop)
        seen[here] = rows[wanted[here] - place.start]
        areas, local = np.unique(member[place], return_inverse=True)
        adding = csc_array((np.ones(len(rows)), local, np.arange(len(rows) + 1)))
        finite = np.isfinite(rows)
        if finite.all():
            counts[areas] += np.bincount(local)[:, None]
        else:
            counts[areas] += adding @ finite
            rows = np.where(finite, rows, 0)
        sums[areas] += adding @ rows
    with np.errstate(invalid="ignore"):
        means: Floats = (sums / counts).astype(cube.pixels.dtype)
    return means, seen
