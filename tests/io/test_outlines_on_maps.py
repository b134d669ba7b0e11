"""GeoJSON, shapefiles, COCO and CVAT. rasterio's own rasteriser is the reference."""

import json

import numpy as np
import pytest
import shapefile
from numpy.testing import assert_array_equal
from rasterio import Affine, features, warp
from rasterio.crs import CRS

import phytospec as ps
from phytospec.data.labels import read_labels
from phytospec.io.geography import Geography

PLACE = Geography((500_000, 0.5, 0, 4_300_000, 0, -0.5), 32615)
RINGS = [
    [(2.2, 1.3), (14.1, 2.6), (11.7, 10.4), (2.2, 1.3)],
    [(9, 4.1), (11, 7.1), (12.2, 4), (9, 4.1)],
]
FAR = [[(900, 900), (910, 900), (910, 910), (900, 900)]]
INSIDE = features.rasterize([{"type": "Polygon", "coordinates": RINGS}], (12, 20)) > 0


@pytest.fixture
def cube(tmp_path):
    made = ps.Cube(np.ones((12, 20, 2), "f4"))
    made.geography = PLACE
    made.save(tmp_path / "leaf1.tif")
    return ps.open_cube(tmp_path / "leaf1.tif")


def polygon(rings, crs):
    if crs is None:
        return {"type": "Polygon", "coordinates": rings}
    to_map = Affine.from_gdal(*PLACE.transform)
    moved = [
        np.transpose(np.reshape(to_map, (3, 3))[:2] @ np.c_[r, np.ones(len(r))].T).tolist()
        for r in rings
    ]
    return warp.transform_geom("EPSG:32615", crs, {"type": "Polygon", "coordinates": moved})


def named(path, cube):
    labels = read_labels(path, cube)
    return np.where(labels.image > 0, labels.named(labels.image), "")


@pytest.mark.parametrize(
    ("crs", "stated"),
    [
        (None, None),
        ("EPSG:4326", None),
        ("EPSG:32615", None),
        ("EPSG:4326", "urn:ogc:def:crs:OGC:1.3:CRS84"),
        ("EPSG:3857", "EPSG:3857"),
    ],
)
def test_plots_in_any_coordinates(tmp_path, cube, crs, stated):
    shapes = [polygon(rings, crs) for rings in (RINGS, FAR)]
    listed = [
        {"type": "Feature", "geometry": g, "properties": {"id": 1, "Class": "rust"}} for g in shapes
    ]
    saved = {"type": "FeatureCollection", "features": listed}
    saved |= {"crs": {"type": "name", "properties": {"name": stated}}} if stated else {}
    (tmp_path / "p.geojson").write_text(json.dumps(saved))
    with shapefile.Writer(tmp_path / "p.shp") as writer:
        writer.field("state")
        for shape in shapes:
            writer.shape(shape)
            writer.record("rust")
    if stated:
        (tmp_path / "p.prj").write_text(CRS.from_user_input(crs).to_wkt(version="WKT1_ESRI"))
    for name in ("p.geojson", "p.shp"):
        assert_array_equal(named(tmp_path / name, cube), np.where(INSIDE, "rust", ""))


@pytest.mark.parametrize(
    ("rings", "properties", "cause"),
    [
        (FAR, {"label": "a"}, "none of its shapes lies on"),
        (RINGS, {"a": "x", "b": "y"}, "any of a, b"),
    ],
)
def test_unclear_features_are_refused(tmp_path, cube, rings, properties, cause):
    saved = {"type": "Feature", "geometry": polygon(rings, "EPSG:4326"), "properties": properties}
    (tmp_path / "p.json").write_text(json.dumps(saved))
    with pytest.raises(ValueError, match=cause):
        read_labels(tmp_path / "p.json", cube)


def runs_of(flat):
    return np.diff(np.flatnonzero(np.diff(flat, prepend=0)), prepend=0, append=len(flat)).tolist()


# INSIDE, as pycocotools packs it.
PACKED = "i01;100O001O1O1OMJ15OL13OM2223LX2"


@pytest.mark.parametrize("counts", [runs_of(INSIDE.T.ravel() * 1), PACKED])
def test_coco_finds_its_image_and_reads_masks(tmp_path, cube, counts):
    images = [
        {"id": n, "file_name": f"rgb/leaf{n}.jpg", "height": 12, "width": 20} for n in (10, 1)
    ]
    annotations = [
        {"image_id": 1, "category_id": 0, "segmentation": {"size": [12, 20], "counts": counts}},
        {"image_id": 1, "category_id": 4, "segmentation": [], "bbox": [16, 0, 4, 2]},
        {"image_id": 10, "category_id": 4, "bbox": [0, 0, 20, 12]},
    ]
    categories = [{"id": 0, "name": "rust"}, {"id": 4, "name": "tag"}]
    saved = {"images": images, "annotations": annotations, "categories": categories}
    (tmp_path / "c.json").write_text(json.dumps(saved))
    expected = np.where(INSIDE, "rust", "")
    expected[:2, 16:] = "tag"
    assert_array_equal(named(tmp_path / "c.json", cube), expected)
    (tmp_path / "c.json").write_text(json.dumps(saved).replace("leaf1.", "leaf2."))
    with pytest.raises(ValueError, match="0 of its 2 images are named like the cube"):
        read_labels(tmp_path / "c.json", cube)


def test_cvat_and_pascal_voc(tmp_path, cube):
    runs = ", ".join(map(str, runs_of(INSIDE[1:, 2:15].ravel() * 1)))
    (tmp_path / "c.xml").write_text(
        '<annotations><image name="other.png"><points label="x" points="0,0;9,9"/></image>'
        '<image name="leaf1.png" width="20" height="12"><tag label="wet"/>'
        f'<mask label="rust" rle="{runs}" left="2" top="1" width="13" height="11"/>'
        '<box label="tag" xtl="17" ytl="-1" xbr="19" ybr="3" rotation="90"/></image></annotations>'
    )
    expected = np.where(INSIDE, "rust", "")
    expected[:2, 16:] = "tag"
    assert_array_equal(named(tmp_path / "c.xml", cube), expected)
    (tmp_path / "v.xml").write_text(
        "<annotation><object><name>tag</name><bndbox><xmin>16</xmin><ymin>0</ymin><xmax>20</xmax>"
        "<ymax>2</ymax></bndbox></object></annotation>"
    )
    assert_array_equal(named(tmp_path / "v.xml", cube) == "tag", expected == "tag")
