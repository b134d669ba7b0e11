"""Connected areas across the seams between windows, against SciPy on the whole image."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from phytospec.engine import images
from phytospec.engine.windows import Windows
from phytospec.segment.morphology import without_holes
from phytospec.segment.numbering import number_leaves
from phytospec.segment.runs import Runs


def masks():
    rng = np.random.default_rng(0)
    for density in np.linspace(0, 1, 21):
        yield rng.random(rng.integers(1, 40, 2)) < density


@pytest.mark.parametrize("diagonally", [False, True])
def test_runs_have_scipys_pieces(diagonally):
    for mask in masks():
        runs = Runs.of(mask, diagonally)
        expected, _ = ndimage.label(mask, np.ones((3, 3)) if diagonally else None)
        assert_array_equal(runs.paint(runs.pieces + 1), expected)


@pytest.mark.parametrize("height", [1, 2, 7, 100])
@pytest.mark.parametrize("room", [0, 1 << 20])
def test_windows_have_scipys_numbers_and_holes(monkeypatch, height, room):
    monkeypatch.setattr(images, "_MOST_MASK_BYTES_IN_MEMORY", room)
    for mask in masks():
        windows = Windows.of(mask.shape, height)
        expected, _ = ndimage.label(mask, np.ones((3, 3)))
        image, count = number_leaves(windows.image(mask.__getitem__), windows, split=False)
        assert_array_equal(image[:], expected)
        assert count == expected.max()
        assert_array_equal(without_holes(mask, windows)[:], ndimage.binary_fill_holes(mask))


def test_a_box_of_a_packed_mask(rng):
    mask = rng.random((9, 37)) < 0.5
    packed = Windows.of(mask.shape, 2).image(mask.__getitem__)
    for left, right in np.sort(rng.integers(0, 38, (40, 2))):
        assert_array_equal(packed[2:7, left:right], mask[2:7, left:right])
