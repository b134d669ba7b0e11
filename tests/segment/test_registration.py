import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage.registration import phase_cross_correlation

import phytospec as ps
from phytospec.segment.following import Spots, identities


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def moved(image, order, degrees=25):
    """Turned, shrunk by 8%, and bent by 2% of its width."""
    lines, samples = image.shape[:2]
    down, across = np.indices((lines, samples))
    at = (across - samples / 2 + 1j * (down - lines / 2)) * np.exp(1j * np.radians(degrees)) / 0.92
    at += 0.02 * samples * (1j * np.sin(5 * at.real / samples) + np.sin(4 * at.imag / lines) / 2)
    places = [at.imag + lines / 2, at.real + samples / 2]
    bands = np.moveaxis(np.atleast_3d(image), 2, 0)
    return np.dstack(
        [ndimage.map_coordinates(b, places, order=order, mode="nearest") for b in bands]
    ).squeeze()


@pytest.mark.parametrize("degrees", [25, 170])
def test_a_real_leaf_gets_its_lesions_back(shared, degrees):
    folder = shared / "data/coffee-leaf-rgb"
    for path in sorted(folder.glob("masks/*"))[5::40]:
        lesions = np.array(Image.open(path)) == 3
        photograph = np.array(Image.open(next(folder.glob(f"images/{path.stem}.*"))))
        found = ps.register(moved(photograph, 1, degrees), photograph)
        assert found.dice > 0.97
        assert lesions.sum() < 100 or dice(found.apply(moved(lesions, 0, degrees)), lesions) > 0.9


def test_the_lenses_of_a_real_camera(shared):
    def shifts(cube):
        edges = ndimage.gaussian_gradient_magnitude(cube.read()[40:-40, 40:-40], (1, 1, 0))
        green = edges[..., 1]
        return np.abs(
            [
                phase_cross_correlation(green, edges[..., b], upsample_factor=10)[0]
                for b in (0, 2, 4)
            ]
        )

    cube = ps.open_cube(shared / "data/micasense-orchard/cubes/orchard.hdr")
    assert shifts(cube).max() > 5
    assert shifts(cube.with_aligned_bands()).max() < 0.6


def test_apply_keeps_the_kind_of_an_image(rng):
    scene = ndimage.gaussian_filter(rng.random((90, 120, 2)), (2, 2, 0))
    moving, fixed = ps.Cube(scene[10:, 6:], [500, 900]), ps.Cube(scene[:70, :100], [500, 900])
    found = ps.register(moving, fixed)
    laid = found.apply(moving)
    assert_array_equal(laid.wavelengths, [500, 900])
    assert np.isnan(laid.read()[:8]).all()
    assert_allclose(laid.read()[14:-4, 10:-4], scene[14:66, 10:96], atol=0.01)
    assert np.unique(found.apply(rng.choice([3, 9], (80, 114)))).tolist() == [0, 3, 9]
    with pytest.raises(ValueError, match="and the moving cube"):
        found.apply(scene)


@pytest.mark.parametrize("seed", range(10))
def test_leaves_keep_their_identity_as_the_tray_moves(seed):
    rng = np.random.default_rng(seed)
    places = (np.arange(8) + 1j * np.arange(6)[:, None]).ravel() * 50 + rng.normal(0, 3, 48)
    visits, truths = [], []
    for _ in range(5):
        seen = rng.permutation(48)[:45]
        turn = np.exp(1j * rng.uniform(-0.2, 0.2))
        own = turn * places[seen] + rng.uniform(-60, 60, 2) @ [1, 1j] + rng.normal(0, 2, 45)
        visits.append(Spots(own, rng.uniform(900, 1100, 45)))
        truths.append(seen)
    pairs = np.unique(
        np.column_stack([np.concatenate(truths), np.concatenate(identities(visits))]), axis=0
    )
    assert len(pairs) == len(set(pairs[:, 0])) == len(set(pairs[:, 1]))
