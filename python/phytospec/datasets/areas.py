"""The spectra within marked areas of a cube, read block by block."""

import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.cube import Cube
from phytospec.engine.plan import read_pixels


def area_pixels(cube: Cube, lines: Indices, samples: Indices) -> Floats:
    """The spectra of some pixels, which are in reading order."""
    values = np.empty((len(lines), cube.shape[2]), cube.pixels.dtype)
    for block in cube.pixels.line_blocks(1 << 21):
        rows = slice(*np.searchsorted(lines, [block.start, block.stop]))
        if rows.start < rows.stop:
            pixels = cube.pixels.take_lines(block)
            inside = np.zeros(pixels.shape[:2], bool)
            inside[lines[rows] - block.start, samples[rows]] = True
            values[rows] = read_pixels(pixels, inside)[inside]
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
