"""Layouts on drawn plates, whose right names are known, and on the real grids of discs."""

import json
import sqlite3
import struct
import warnings
from contextlib import closing
from itertools import product

import numpy as np
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_array_equal
from PIL import Image
from rasterio import Affine, features
from rasterio.crs import CRS

import phytospec as ps
from phytospec.data.layout_files import read_layout
from phytospec.io.geography import Geography
from phytospec.segment.grid import Anchor
from phytospec.segment.places import place_leaves
from phytospec.segment.regions import find_regions

WELLS = [f"{row}{column}" for row, column in product("ABCD", range(1, 7))]
SHEET = pd.DataFrame({"well": WELLS, "genotype": "G"})


def plate(degrees=0, empty=(), seed=0, jitter=0.08):
    """The image of each well's number, from 1."""
    rng, (down, across) = np.random.default_rng(seed), np.indices((260, 260))
    image, shift = np.zeros((260, 260), int), rng.uniform(-10, 10, 2) @ [1, 1j]
    for at, name in enumerate(WELLS):
        place = complex(at % 6 - 2.5, at // 6 - 1.5) + rng.uniform(-jitter, jitter, 2) @ [1, 1j]
        centre = 130 + 130j + shift + 30 * place * np.exp(1j * np.radians(degrees))
        image[abs(across + 1j * down - centre) < 10] = (at + 1) * (name not in empty)
    return image


def placed(truth, layout=SHEET, anchor=None):
    cube = ps.Cube(truth[..., None] * 1.0)
    return place_leaves(find_regions(cube, truth > 0), cube, read_layout(layout), anchor=anchor)


@pytest.mark.parametrize("seed", range(40))
def test_a_well_gets_its_own_name_or_none(seed):
    rng = np.random.default_rng(seed)
    truth = plate(rng.uniform(-55, 55), rng.choice(WELLS, seed // 2), seed)
    with warnings.catch_warnings(record=True, action="always") as said:
        found = placed(truth).image
    rows, columns = np.divmod(np.unique(truth)[1:] - 1, 6)
    if len(rows) > 15 and np.ptp(rows) == 3 and np.ptp(columns) == 5:
        assert_array_equal(found, truth)
    else:
        assert (found == truth).all() or (said and (found[truth > 0] > 24).all())


def test_an_empty_outer_row_is_unclear_until_the_sheet_or_the_user_tells():
    truth = plate(empty=WELLS[:6])
    with pytest.warns(UserWarning, match="more than one way"):
        assert placed(truth).table["area_px"][:24].sum() == 0
    assert_array_equal(
        placed(truth, SHEET.assign(genotype=["empty"] * 6 + ["G"] * 18)).image, truth
    )
    assert_array_equal(
        placed(truth, anchor=Anchor(8, np.argwhere(truth == 9).mean(axis=0))).image, truth
    )


def test_a_plate_on_its_side_needs_a_mark():
    with pytest.warns(UserWarning, match="two corners"):
        placed(plate(90))
    truth = plate(180, empty=WELLS[:2])
    assert_array_equal(placed(truth, SHEET[2:]).image, (truth - 2).clip(0))


@pytest.mark.parametrize("degrees", [0, -20, 9])
def test_without_a_layout_leaves_are_in_reading_order(degrees):
    truth = plate(degrees)
    assert_array_equal(find_regions(ps.Cube(truth[..., None] * 1.0), truth > 0).image, truth)


@pytest.mark.parametrize(
    "text",
    [
        "Plate map\n\nWell;Genotype\n" + "\n".join(f"{w[0].lower()}0{w[1]};G" for w in WELLS),
        "Row,Col\n" + "\n".join(f"{at // 6},{at % 6}" for at in range(24)),
        ",1,2,3,4,5,6\n" + "\n".join(row + ",G" * 6 for row in "ABCD"),
    ],
)
def test_sheets_as_they_are_saved(tmp_path, text):
    (tmp_path / "layout.csv").write_text(text)
    assert_array_equal(placed(plate(), tmp_path / "layout.csv").image, plate())


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ({"well": ["A1", "top"]}, "not 'top'"),
        ({"well": ["A1", "a01"]}, "names some places twice"),
        ({"genotype": ["G"]}, "is not a layout"),
        ({"top": [5], "left": [0], "bottom": [2], "right": [9]}, "top less than"),
    ],
)
def test_bad_layouts(model, sheet, message):
    with pytest.raises(ValueError, match=message):
        model.map(np.ones((9, 9, 40)), layout=pd.DataFrame(sheet))


def test_a_box_takes_its_whole_leaf_and_parts_two_that_touch():
    truth = np.zeros((40, 90), int)
    truth[5:35, 5:25], truth[5:35, 40:60], truth[5:35, 60:80] = 1, 2, 3
    boxes = pd.DataFrame(
        {
            "position": list("xyzw"),
            "top": 8,
            "bottom": 38,
            "left": [0, 35, 60, 84],
            "right": [30, 60, 83, 90],
        }
    )
    found = placed(truth, boxes)
    assert_array_equal(found.image[:, :30], truth[:, :30])
    assert_array_equal(found.image[8:], truth[8:])
    assert found.table["area_px"][3] == 0


def test_an_image_of_numbers_with_its_sheet(tmp_path):
    truth = plate()
    Image.fromarray((truth * 2).astype(np.uint8)).save(tmp_path / "plots.png")
    SHEET.assign(number=range(2, 50, 2))[["number", "genotype"]].to_csv(
        tmp_path / "plots.csv", index=False
    )
    assert_array_equal(placed(truth, tmp_path / "plots.png").image, truth)


def write_geopackage(path, polygons):
    with closing(sqlite3.connect(path)) as package, package:
        package.executescript(
            """CREATE TABLE gpkg_spatial_ref_sys (srs_id, definition);
            CREATE TABLE gpkg_geometry_columns (table_name, column_name, srs_id);
            CREATE TABLE plots (fid, geom, plot);
            INSERT INTO gpkg_geometry_columns VALUES ('plots', 'geom', 32615);"""
        )
        package.execute(
            "INSERT INTO gpkg_spatial_ref_sys VALUES (32615, ?)", [CRS.from_epsg(32615).to_wkt()]
        )
        for at, each in enumerate(polygons):
            blob = struct.pack("<2sBBi4d", b"GP", 0, 3, 32615, *each.bounds) + each.wkb
            package.execute("INSERT INTO plots VALUES (?, ?, ?)", [at, blob, 101 + at])


@pytest.mark.parametrize("name", ["plots.geojson", "plots.gpkg"])
def test_plots_of_a_mosaic_by_windows(tmp_path, trial, model, name):
    cube = ps.read_study(trial).open(1)
    cube.geography = Geography((500_000, 0.5, 0, 4_300_000, 0, -0.5), 32615)
    corner = np.array([500_000, 4_300_000])
    polygons = [
        shapely.Polygon(corner + np.array([(x, -2.1), (x + 9.2, -3.1), (x + 8.2, -21.3)]))
        for x in (4.1, 18.1, 900)
    ]
    listed = [
        {"geometry": p.__geo_interface__, "properties": {"plot": 101 + at}}
        for at, p in enumerate(polygons)
    ]
    crs = {"properties": {"name": "urn:ogc:def:crs:EPSG::32615"}}
    (tmp_path / "plots.geojson").write_text(json.dumps({"features": listed, "crs": crs}))
    write_geopackage(tmp_path / "plots.gpkg", polygons)
    found = model.map(cube, None, layout=tmp_path / name, window=7)
    transform = Affine.from_gdal(*cube.geography.transform)
    assert_array_equal(
        found.leaf_image,
        features.rasterize(zip(polygons, (1, 2, 3), strict=True), (48, 70), transform=transform),
    )
    assert found.leaves["position"].tolist() == ["101", "102", "103"]
    assert found.leaves["severity_low_percent"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("name", "gaps"),
    [("RH1", "C5 D2"), ("RH4", "B1 D1"), ("RH9", "B2"), ("HC3", "A2 A3 A4 A5 B4 C1"), ("HC4", "")],
)
def test_real_grids_and_their_gaps(shared, name, gaps):
    cube = ps.open_cube(shared / f"data/grape-discs-rgb/images/{name}.jpg")
    layout = read_layout(SHEET[SHEET["well"].str[1] != "6"])
    areas = place_leaves(find_regions(cube, "auto"), cube, layout).table["area_px"]
    assert " ".join(np.array(layout.positions)[areas == 0]) == gaps
