"""A class that is numbered 0, and labels that do not lie on their cube."""

import numpy as np
import pytest
from PIL import Image

import phytospec as ps
from phytospec.data.label_fit import require_fit
from phytospec.data.labels import read_labels
from phytospec.simulate import grow_leaf


@pytest.mark.parametrize(
    ("zero", "expected"),
    [("healthy", {"healthy": 8, "rust": 4}), ("Unlabeled", {"rust": 4}), ("no data", {"rust": 4})],
)
def test_a_class_may_be_numbered_0(tmp_path, zero, expected):
    Image.fromarray(np.repeat(np.uint8([0, 1, 0]), 4).reshape(3, 4)).save(tmp_path / "l.png")
    (tmp_path / "classes.csv").write_text(f"class,name\n0,{zero}\n1,rust\n")
    for options in ({}, {"per": "region"}, {"max_pixels": 12}):
        meta = ps.extract(np.ones((3, 4, 2)), tmp_path / "l.png", **options).meta
        assert (
            meta.assign(n=meta.get("area_px", 1)).groupby("label")["n"].sum().to_dict() == expected
        )


@pytest.mark.parametrize(
    ("turn", "remedy"),
    [
        (np.rot90, "turned by 90 degrees clockwise"),
        (np.fliplr, "left to right"),
        (np.transpose, "swapped"),
    ],
)
def test_turned_labels_are_refused(turn, remedy):
    leaf, nm = grow_leaf(1, 8, (128, 128)), np.linspace(400, 1000, 20)
    cube = ps.Cube(leaf.reflectance(nm), nm)
    assert len(ps.extract(cube, leaf.truth, "cube")) == 2
    with pytest.raises(ValueError, match=f"do not lie on .*{remedy}"):
        ps.extract(cube, turn(leaf.truth))


@pytest.mark.parametrize("name", ["soybean-rust-rgb", "apple-blight-days-rgb", "macrobot-mildew"])
def test_real_labels_pass_and_their_mirror_images_do_not(shared, name):
    study, refused = ps.read_study(shared / "data" / name / "study.csv"), []
    for capture in (each for each in study if "labels" in each.settings):
        cube = study.open(capture)
        labels = read_labels(capture.settings["labels"], cube)
        require_fit(labels, cube)
        try:
            require_fit(labels._replace(image=labels.image[::-1, ::-1]), cube)
            refused.append(False)
        except ValueError:
            refused.append(True)
    assert np.mean(refused) > 0.3


def test_info_opens_labels_as_arrays_and_their_legend(tmp_path):
    np.save(tmp_path / "l.npy", np.eye(9, dtype=int))
    (tmp_path / "classes.csv").write_text("class,name\n1,rust\n")
    assert "9 lines x 9 samples" in ps.info(tmp_path / "l.npy")
    assert "1 rust" in ps.info(tmp_path / "classes.csv")
