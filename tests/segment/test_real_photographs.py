"""The automatic mask of real photographs."""

import numpy as np
import pytest
from PIL import Image

import phytospec as ps


@pytest.mark.parametrize(
    ("name", "labels", "step"),
    [("coffee-leaf-rgb", "masks", 3), ("apple-blight-days-rgb", "labels", 2)],
)
def test_the_sickest_tissue_is_kept(shared, name, labels, step):
    folder, counts = shared / "data" / name, np.zeros((4, 2))
    for path in sorted((folder / labels).glob("*.png"))[::step]:
        leaves = ps.find_leaves(next((folder / "images").glob(f"{path.stem}.*")))
        np.add.at(counts, (np.asarray(Image.open(path)), 1 * (leaves > 0)), 1)
    assert counts[3, 1] > 0.98 * counts[3].sum()
    assert counts[1, 1] < 0.03 * counts[2].sum()


def test_a_leaf_that_fills_the_frame(shared):
    for path in sorted((shared / "data/soybean-rust-rgb/images").iterdir())[::4]:
        assert (ps.find_leaves(path) == 1).all()


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("atha-00", 120),
        ("atha-30", 120),
        ("gmax-00", 56),
        ("gmax-30", 56),
        ("marca-00", 72),
        ("marca-30", 72),
    ],
)
def test_the_leaves_of_a_tray_are_counted_dead_or_alive(shared, name, count):
    path = shared / f"data/sclerotinia-trays-rgb/images/{name}.jpg"
    leaves = ps.find_leaves(path)
    assert leaves.max() == pytest.approx(count, rel=0.03)
    assert (ps.find_leaves(path, window=333) == leaves).all()


def test_a_dead_leaf_beside_a_green_one():
    from phytospec.simulate import grow_leaf

    wavelengths, leaves = np.linspace(400, 1000, 40), [grow_leaf(5, 1), grow_leaf(6, 90)]
    both = np.hstack([leaf.reflectance(wavelengths) for leaf in leaves])
    found = ps.find_leaves(
        ps.Cube(both + np.random.default_rng(0).normal(0, 0.002, both.shape), wavelengths)
    )
    assert found.max() == 2
    assert ((found > 0) == np.hstack([leaf.truth > 0 for leaf in leaves])).mean() > 0.99
