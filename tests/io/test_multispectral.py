"""Cameras of a few bands, and photographs."""

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import IFDRational
from rasterio.transform import from_origin

import phytospec as ps
from phytospec.kernels.indices import covered_indices

BANDS = {"Blue": 475, "Green": 560, "Red": 668, "NIR": 842, "Red edge": 717}
LEAF, RUST, SOIL = [0.04, 0.12, 0.05, 0.5, 0.3], [0.06, 0.13, 0.16, 0.42, 0.3], [0.1] * 5
LABELS = np.zeros((20, 24), np.uint8)
LABELS[3:17, 3:20], LABELS[6:10, 6:12] = 1, 2
SCENE = np.array([SOIL, LEAF, RUST])[LABELS] + np.random.default_rng(0).normal(
    0, 0.002, (20, 24, 5)
)


def micasense(folder, capture, scene, seconds, speeds):
    for band, (name, nm) in enumerate(BANDS.items()):
        xmp = (
            f"<Camera:BandName>{name}</Camera:BandName><Camera:CentralWavelength>{nm}"
            f"</Camera:CentralWavelength><MicaSense:CaptureId>id{capture}</MicaSense:CaptureId>"
        )
        exif = {33434: IFDRational(round(seconds[band] * 1e6), 10**6), 34867: speeds[band]}
        tags = {700: xmp.encode(), 50714: (4800,) * 4, 34665: exif}
        counts = 4800 + scene[..., band] * 2e5 * seconds[band] * speeds[band]
        path = folder / f"IMG_{capture:04}_{band + 1}.tif"
        Image.fromarray(counts.round().astype("u2")).save(path, tiffinfo=tags)


def test_micasense_captures_lose_their_exposures_and_gains(tmp_path):
    micasense(tmp_path, 0, np.full((20, 24, 5), 0.6), [0.001] * 5, [100] * 5)
    micasense(tmp_path, 1, SCENE, [0.004, 0.002, 0.004, 0.001, 0.002], [200, 100, 400, 100, 100])
    panel, scene = (ps.open_cube(tmp_path / name) for name in ("IMG_0000", "IMG_0001"))
    assert_array_equal(scene.wavelengths, list(BANDS.values()))
    assert_allclose(scene.calibrate(panel, panel_reflectance=0.6).read(), SCENE, atol=1e-4)
    assert ps.extract(tmp_path, mask=None).meta["cube"].str[-8:].tolist() == [
        "IMG_0000",
        "IMG_0001",
    ]
    (tmp_path / "s.csv").write_text("cube,white,panel_reflectance\nIMG_0001,IMG_0000,0.6\n")
    model = ps.train(ps.Cube(SCENE, list(BANDS.values())), labels=LABELS, recipe="pls", healthy=1)
    leaves = ps.map_study(model, tmp_path / "s.csv", tmp_path / "maps").tables["leaves"]
    assert leaves["diseased_px"].tolist() == [24]
    assert "missing files:  none" in ps.info(tmp_path / "s.csv")


def test_djis_captures_are_told_by_their_tags(tmp_path):
    for number in range(10):
        name, nm = list(BANDS.items())[number % 5]
        xmp = (
            f'<rdf:Description d:BandName="{name}" d:BandFreq="{nm}(+/-16)nm" d:BlackLevel="3200" '
            f'd:CaptureUUID="u{number // 5}" d:ExposureTime="{500 * (number + 1)}" '
            'd:SensorGain="2"/>'
        ).encode()
        counts = np.full((4, 5), 3200 + 100 * (number + 1), "u2")
        tifffile.imwrite(
            tmp_path / f"DJI_{number + 11:04}.TIF", counts, extratags=[(700, "B", len(xmp), xmp)]
        )
    assert_allclose(ps.extract(tmp_path, mask=None).values, np.full((2, 5), 100), 1e-6)


@pytest.mark.parametrize(
    ("pattern", "bands", "centres"),
    [
        ("IMG_000{}_{}.tif", "123", None),
        ("leaf{}_{}nm.png", [550, 650, 800], [550, 650, 800]),
        ("DJI_2026_000{}_MS_{}.TIF", ["G", "R", "NIR"], [560, 668, 842]),
        ("IMG_170616_000{}_{}.TIF", ["GRE", "RED", "REG"], [560, 668, 717]),
    ],
)
def test_a_folder_of_several_captures(tmp_path, pattern, bands, centres):
    for capture in (1, 2):
        for at, band in enumerate(bands):
            image = np.full((4, 5), 10 * capture + at, "u1")
            Image.fromarray(image).save(tmp_path / pattern.format(capture, band))
    spectra = ps.extract(tmp_path, mask=None)
    assert spectra.values.tolist() == [[10, 11, 12], [20, 21, 22]]
    assert_array_equal(spectra.wavelengths, centres)


def geotiff(path, values, names=()):
    place = {"crs": "EPSG:32615", "transform": from_origin(5e5, 4e6, 0.02, 0.02), "nodata": -1e4}
    with rasterio.open(
        path, "w", "GTiff", 24, 20, values.shape[2], dtype="float32", compress="lzw", **place
    ) as file:
        file.write(values.transpose(2, 0, 1))
        for band, name in enumerate(names, 1):
            file.set_band_description(band, name)


def test_named_bands_serve_in_any_order_and_in_any_number_of_files(tmp_path):
    names, order = np.array(list(BANDS)), [2, 1, 0, 4, 3]
    scene = SCENE.copy()
    scene[0] = -1e4
    geotiff(tmp_path / "a.tif", scene, names)
    geotiff(tmp_path / "b.tif", scene[..., order], names[order])
    (tmp_path / "field").mkdir()
    for band, name in enumerate(names):
        geotiff(tmp_path / f"field/x_reflectance_{name.lower()}.tif", scene[..., [band]])
    ps.open_cube(tmp_path / "b.tif").save(tmp_path / "c.hdr")
    model = ps.train(tmp_path / "a.tif", labels=LABELS, recipe="pls", healthy=1)
    for name in ("a.tif", "b.tif", "field", "c.hdr"):
        cube = ps.open_cube(tmp_path / name)
        found = model.map(cube)
        assert_array_equal(found.labels, LABELS)
        assert np.isnan(cube.read()[0]).all()
        assert found.leaves["area_mm2"][0] == pytest.approx(238 * 400)
        red, nir, edge = SCENE[LABELS > 0, 2:].mean(axis=0)
        indices = found.leaf_spectra(cube).meta.drop(columns="leaf").iloc[0].to_dict()
        assert indices == pytest.approx(
            {"NDVI": (nir - red) / (nir + red), "NDRE": (nir - edge) / (nir + edge)}
        )


def test_an_index_needs_the_cameras_own_bands():
    broad = ["NDVI", "GNDVI", "NDRE", "SR", "EVI", "OSAVI"]
    for camera in ([475, 560, 668, 842, 717], [450, 560, 650, 730, 840]):
        assert covered_indices(np.array(camera, float)) == broad
    assert "PRI" in covered_indices(np.array([530.0, 570, 670, 800]))
    with pytest.raises(ValueError, match="PRI needs 531 nm"):
        ps.kernels.spectral_index(LEAF, list(BANDS.values()), "PRI")


def test_wavelengths_are_an_option_wherever_cubes_are_read(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", SCENE.transpose(2, 0, 1))
    np.savetxt("nm.txt", list(BANDS.values()))
    Image.fromarray(LABELS).save("a.png")
    typed = "--wavelengths", "475,560,668,842,717"
    cli(
        "train",
        "a.npy",
        "--labels",
        "a.png",
        *typed,
        "--recipe",
        "pls",
        "--healthy",
        1,
        "--out",
        "m",
    )
    cli("map", "m", "a.npy", "--wavelengths", "nm.txt", "--out", "maps")
    assert pd.read_csv("maps/leaves.csv")["diseased_px"].tolist() == [24]
    for cell in ("nm.txt", "475 560 668 842 717"):
        (tmp_path / "s.csv").write_text(f"cube,wavelengths\na.npy,{cell}\n")
        assert ps.extract("s.csv").meta["area_px"].tolist() == [238]
    assert_array_equal(ps.find_leaves(SCENE, wavelengths="nm.txt"), LABELS > 0)
    assert_array_equal(
        ps.load_model("m").map(SCENE, wavelengths=list(BANDS.values())).labels, LABELS
    )


@pytest.mark.filterwarnings("ignore:.*brightness alone")
def test_an_image_of_one_band_trains_and_maps(tmp_path):
    Image.fromarray((SCENE[..., 3] * 60_000).astype("u2")).save(tmp_path / "nir.png")
    model = ps.train(tmp_path / "nir.png", labels=LABELS)
    with pytest.raises(ValueError, match="SNV makes all spectra of so few bands the same"):
        ps.train(tmp_path / "nir.png", labels=LABELS, recipe="pls")
    assert_array_equal(model.map(tmp_path / "nir.png").labels, LABELS)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_as_viewers_show_it(tmp_path, rng, suffix, orientation):
    tags, path = Image.Exif(), tmp_path / f"p.{suffix}"
    tags[274] = orientation
    Image.fromarray(rng.integers(0, 255, (6, 8, 3), "u1")).save(path, exif=tags)
    with path.open("rb") as file, Image.open(file) as opened:
        assert_array_equal(ps.open_cube(path).read(), ImageOps.exif_transpose(opened))


def test_colour_keeps_its_16_bits_and_its_transparency(tmp_path, rng):
    values = rng.integers(1, 65536, (6, 8, 4), "u2")
    values[0, :, 3] = 0
    (tmp_path / "p.png").write_bytes(imagecodecs.png_encode(values))
    assert_array_equal(
        ps.open_cube(tmp_path / "p.png").read(), np.where(values[..., 3:], values[..., :3], np.nan)
    )
