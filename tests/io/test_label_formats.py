import json

import numpy as np
import pytest
import roifile
import spectral
import tifffile
from matplotlib.path import Path as Outline
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import savemat

import phytospec as ps
from phytospec.data.labels import read_labels
from phytospec.io.geography import Geography
from phytospec.io.outlines.shapes import Shape, paint

CUBE = ps.Cube(np.ones((12, 20, 2)))
CUBE.geography = Geography((1000, 2, 0, 5000, 0, -2))
BOXES = {"rust": (5, 4, 8, 6), "leaf": (2, 1, 17, 10)}  # The lesion is drawn first.
TRUTH = np.zeros((12, 20), np.uint8)
TRUTH[1:10, 2:17], TRUTH[4:6, 5:8] = 1, 2


def ring(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def legend(path, first=1, second=2):
    path.with_name("classes.csv").write_text(f"class,name\n{first},leaf\n{second},rust\n")


def envi_rois(path, system="none", place=np.array):
    def region(name, body):
        return f'<Region name="{name}" color="255,0,0">{body}</Region>'

    points = " ".join(map(str, place(ring(*BOXES["leaf"])).ravel()))
    polygon = f"<LinearRing><Coordinates>{points}</Coordinates></LinearRing>"
    polygon = f"<Polygon><Exterior>{polygon}</Exterior></Polygon>"
    pixels = " ".join(map(str, np.argwhere(TRUTH == 2)[:, ::-1].ravel()))
    path.write_text(
        '<?xml version="1.0" encoding="UTF-8"?><RegionsOfInterest version="1.1">'
        + region(
            "rust",
            f"<PixelDef><SpatialRef>none</SpatialRef><Coordinates>{pixels}</Coordinates></PixelDef>",
        )
        + region("leaf", f"<GeometryDef><CoordSysStr>{system}</CoordSysStr>{polygon}</GeometryDef>")
        + "</RegionsOfInterest>"
    )


def imagej(path):
    box = roifile.ImagejRoi(
        name="rust-1", left=5, top=4, right=8, bottom=6, roitype=roifile.ROI_TYPE.RECT
    )
    roifile.roiwrite(path, [box, roifile.ImagejRoi.frompoints(ring(*BOXES["leaf"]), name="leaf")])


def labelme(path, height=12):
    shapes = [
        {"label": "rust", "points": [[8, 6], [5, 4]], "shape_type": "rectangle"},
        {"label": "leaf", "points": ring(*BOXES["leaf"]), "shape_type": "polygon"},
    ]
    path.write_text(json.dumps({"shapes": shapes, "imageHeight": height, "imageWidth": 20}))


WRITERS = {
    "l.png": lambda path: (Image.fromarray(TRUTH).save(path), legend(path)),
    "colours.png": lambda path: (
        Image.fromarray(np.uint8([[0, 0, 0], [0, 128, 0], [255, 0, 0]])[TRUTH]).save(path),
        legend(path, "#008000", "#FF0000"),
    ),
    "l.tif": lambda path: (
        tifffile.imwrite(path, TRUTH.astype("f4"), compression="lzw"),
        legend(path),
    ),
    "l.mat": lambda path: (savemat(path, {"gt": TRUTH, "other": TRUTH.T}), legend(path)),
    "l.hdr": lambda path: spectral.envi.save_classification(
        str(path), TRUTH, class_names=["Unclassified", "leaf", "rust"]
    ),
    "pixels.xml": envi_rois,
    "mapped.xml": lambda path: envi_rois(
        path, "PROJCS[]", lambda xy: np.array(xy) * [2, -2] + [1000, 5000]
    ),
    "RoiSet.zip": imagej,
    "l.json": labelme,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_labels(tmp_path, name):
    WRITERS[name](tmp_path / name)
    labels = read_labels(tmp_path / name, CUBE)
    assert_array_equal(labels.image > 0, TRUTH > 0)
    found = ps.extract(CUBE, tmp_path / name).meta["label"]
    assert found.tolist() == np.array(["leaf", "rust"])[TRUTH[TRUTH > 0] - 1].tolist()
    assert len(ps.extract(CUBE, per="pixel", mask=tmp_path / name)) == np.count_nonzero(TRUTH)


def test_a_polygon_holds_the_pixels_whose_centres_it_does(rng):
    centres = np.argwhere(np.ones((12, 20)))[:, ::-1] + 0.5
    for _ in range(50):
        outer, hole = rng.uniform(-5, 25, (2, 3, 2))
        outer[0] = 3, 3
        expected = Outline(outer).contains_points(centres) ^ Outline(hole).contains_points(centres)
        assert_array_equal(paint([Shape("a", "area", [outer, hole])], 12, 20)[0].ravel(), expected)


def test_imagejs_own_names_are_one_class_and_ovals_are_round(tmp_path):
    oval = roifile.ImagejRoi(
        name="0006-0010", left=4, top=1, right=16, bottom=11, roitype=roifile.ROI_TYPE.OVAL
    )
    oval.tofile(tmp_path / "a.roi")
    labels = read_labels(tmp_path / "a.roi", CUBE)
    assert labels.names == {1: "roi"}
    assert labels.image.sum() == pytest.approx(np.pi * 6 * 5, abs=3)


def test_labels_for_another_image_are_refused(tmp_path):
    labelme(tmp_path / "l.json", 24)
    envi_rois(tmp_path / "l.xml", "PROJCS[]")
    envi_rois(tmp_path / "far.xml", place=lambda xy: np.array(xy) + 50)
    (tmp_path / "classic.roi").write_bytes(bytes(200))
    for name, message in {
        "l.json": "drawn on 24 x 20 pixels",
        "l.xml": "in map coordinates, and the cube has none",
        "far.xml": "outside the cube",
        "classic.roi": "exported as XML",
    }.items():
        with pytest.raises(ValueError, match=message):
            read_labels(tmp_path / name, ps.Cube(np.ones((12, 20, 2))))
