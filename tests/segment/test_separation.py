import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage.draw import ellipse

from phytospec.engine.windows import Windows
from phytospec.segment.regions import Regions


def number_leaves(mask, split=True):
    return Regions(Windows.of(mask.shape), mask, split).image


def shapes(*ellipses, zoom=1):
    masks = np.zeros((len(ellipses), 200 * zoom, 300 * zoom), bool)
    for mask, numbers in zip(masks, ellipses, strict=True):
        mask[ellipse(*zoom * np.array(numbers), shape=mask.shape)] = True
    return masks


def are_parted(leaves, least_share):
    numbers = number_leaves(np.any(leaves, axis=0))
    counts = [np.bincount(numbers[leaf]) for leaf in leaves]
    return numbers.max() == len({each.argmax() for each in counts}) == len(leaves) and all(
        each.max() > least_share * each.sum() for each in counts
    )


@pytest.mark.parametrize("zoom", [1, 5])
@pytest.mark.parametrize(
    "ellipses",
    [
        [(100, 100, 50, 50), (100, 180, 50, 50)],
        [(100, 120, 80, 40), (100, 194, 80, 40)],
        [(100, 80, 30, 70), (100, 210, 30, 70)],
        [(100, 100, 80, 30), (100, 190, 25, 70)],
        [(100, 100, 60, 60), (100, 179, 22, 22)],
        [(60, 100, 45, 45), (60, 185, 45, 45), (135, 142, 45, 45)],
        [(100, 30 + 50 * place, 60, 26) for place in range(6)],
        [(20, 15, 8, 8), (20, 29, 8, 8), (150, 150, 30, 40)],
    ],
)
def test_leaves_that_touch_are_parted(ellipses, zoom):
    assert are_parted(shapes(*ellipses, zoom=zoom), 0.9)


def test_one_leaf_stays_whole():
    y, x = np.mgrid[-100:100, -150:150]
    angle = np.arctan2(y, x)
    leaf, hole, bite = shapes((100, 150, 50, 120), (100, 150, 25, 25), (55, 150, 45, 25))
    outlines = {
        "hole": leaf & ~hole,
        "shot holes": leaf & (np.sin(x / 5) * np.sin(y / 5) < 0.8),
        "bite": leaf & ~bite,
        "lobes": np.hypot(y, x) < 65 + 30 * np.cos(5 * angle),
        "teeth": np.hypot(2 * y, x) < 120 + 5 * np.cos(40 * angle),
        "wavy blade": np.abs(y + 15 * np.sin(x / 40)) < 12 + 1.5 * np.sin(x / 9),
        "the whole frame": np.ones_like(leaf),
    }
    assert [name for name, mask in outlines.items() if number_leaves(mask).max() != 1] == []


@pytest.mark.parametrize("seed", range(12))
def test_any_mask_is_numbered_whole_and_within_its_pieces(seed):
    rng = np.random.default_rng(seed)
    mask = ndimage.gaussian_filter(rng.normal(size=rng.integers(1, 220, 2)), seed) > 0
    numbers, pieces = number_leaves(mask), number_leaves(mask, split=False)
    expected, count = ndimage.label(mask, np.ones((3, 3)))
    assert len(np.unique(np.c_[pieces[mask], expected[mask]], axis=0)) == pieces.max() == count
    assert_array_equal(numbers > 0, mask)
    assert_array_equal(np.unique(numbers[mask]), 1 + np.arange(numbers.max()))
    assert len(np.unique(np.c_[numbers[mask], pieces[mask]], axis=0)) == numbers.max()


def test_real_outlines_alone_and_pushed_together(shared):
    files = sorted((shared / "data/coffee-leaf-rgb/masks").iterdir())
    masks = [np.asarray(Image.open(path)) > 1 for path in files]
    assert all(number_leaves(mask).max() == number_leaves(mask, False).max() for mask in masks)

    rng, parted = np.random.default_rng(1), []
    for overlap in [0.003, 0.01, 0.03] * 20:
        pair, places = np.zeros((2, 600, 600), bool), []
        for row in rng.choice(len(masks), 2):
            turned = ndimage.rotate(masks[row][::2, ::2], rng.uniform(0, 360), order=0)
            places.append(np.argwhere(turned) - np.array(turned.shape) // 2 + 300)
        pair[0][tuple(places[0].T)] = True
        heading = rng.uniform(0, 2 * np.pi)
        for distance in range(170, 0, -1):
            moved = places[1] + np.round(distance * np.r_[np.sin(heading), np.cos(heading)])
            moved = tuple(moved.astype(int).clip(0, 599).T)
            if pair[0][moved].mean() > overlap:
                break
        pair[1][moved] = True
        parted.append(are_parted(pair, 0.9))
    print(f"{sum(parted)} of {len(parted)} pairs are parted rightly")
    assert np.mean(parted) > 0.6
