"""GeoTIFFs that GDAL wrote, and ours as tifffile reads them."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import rasterio
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from phytospec.io.cubes import chunked, gdal

PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(2, 0, 500_000, 0, -2, 4_000_000)}
TILES = {"tiled": True, "blockxsize": 32, "blockysize": 32, "compress": "deflate"}


def write(path, values, edit=None, **profile):
    lines, samples, bands = values.shape
    with rasterio.open(
        path, "w", "GTiff", samples, lines, bands, dtype=values.dtype, **PLACE, **profile
    ) as file:
        file.write(values.transpose(2, 0, 1))
        if edit:
            edit(file)
    return path


@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_one_line_unpacks_only_its_tiles(tmp_path, rng, interleave):
    values = rng.integers(0, 4000, (1600, 200, 5), np.uint16)
    cube = ps.open_cube(write(tmp_path / "c.tif", values, interleave=interleave, **TILES))
    cube.read(slice(0, 1))
    tracemalloc.start()
    line = cube.read(slice(800, 801))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(line, values[800:801])
    assert peak < values.nbytes / 20


@pytest.mark.parametrize("memory", [1000, 1 << 20])
def test_a_wide_image_is_read_in_parts(tmp_path, rng, monkeypatch, memory):
    monkeypatch.setattr(chunked, "_MOST_KEPT_BYTES", memory)
    monkeypatch.setattr(chunked, "_BYTES_PER_PART", 25_000)
    values = rng.integers(0, 4000, (70, 150, 5), np.uint16)
    cube = ps.open_cube(write(tmp_path / "c.tif", values, **TILES))
    assert len(cube.pixels.parts()) == 9
    decoded, read_window = [], cube.pixels.storage._decode
    cube.pixels.storage._decode = lambda window: decoded.append(window) or read_window(window)
    assert_array_equal(
        np.vstack([cube.read(slice(at, at + 10)) for at in range(0, 70, 10)]), values
    )
    assert len(decoded) == 9
    assert_array_equal(cube[3::5, 7::11, 1:4].read(), values[3::5, 7::11, 1:4])


@pytest.mark.parametrize("way", ["nodata", "mask", "alpha"])
def test_hidden_pixels_have_no_data(tmp_path, rng, way):
    values, is_shown = rng.integers(1, 255, (40, 50, 3), np.uint8), rng.random((40, 50)) < 0.7
    path = tmp_path / "c.tif"
    if way == "nodata":
        write(path, values * is_shown[..., None], nodata=0, **TILES)
    elif way == "mask":
        write(path, values, lambda file: file.write_mask(is_shown), **TILES)
    else:
        write(path, np.dstack([values, is_shown * np.uint8(255)]), **TILES)
    assert_array_equal(ps.open_cube(path).read(), np.where(is_shown[..., None], values, np.nan))


def test_a_fourth_band_of_data_is_no_alpha(tmp_path, rng):
    values = rng.integers(0, 255, (40, 50, 4), np.uint8)
    assert_array_equal(ps.open_cube(write(tmp_path / "c.tif", values)).read(), values)


def test_each_band_has_its_scale(tmp_path, rng):
    values, scales, offsets = rng.integers(0, 4000, (9, 9, 2), np.uint16), [1e-4, 2e-4], [0, -0.1]

    def edit(file):
        file.scales, file.offsets = scales, offsets

    found = ps.open_cube(write(tmp_path / "c.tif", values, edit)).read()
    assert_allclose(found, values * scales + offsets, atol=1e-6)


def test_a_large_image_is_saved_tiled_and_compressed(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(gdal, "_MOST_UNCOMPRESSED_PIXELS", 1000)
    values = rng.random((150, 600, 2), np.float32)
    ps.open_cube(write(tmp_path / "c.tif", values)).save(tmp_path / "saved.tif")
    with tifffile.TiffFile(tmp_path / "saved.tif") as file:
        assert (file.pages[0].is_tiled, file.pages[0].compression.name) == (True, "ADOBE_DEFLATE")
        assert_array_equal(file.asarray().transpose(1, 2, 0), values)
        assert file.geotiff_metadata["ProjectedCSTypeGeoKey"] == 32633


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("room", [3000, 79_000])
def test_a_full_disk_leaves_the_old_file(tmp_path, rng, room):
    write(tmp_path / "c.tif", rng.random((100, 100, 2), np.float32))
    (tmp_path / "saved.tif").write_text("old")
    program = (
        "import resource, phytospec as ps; cube = ps.open_cube('c.tif'); "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); cube.save('saved.tif')"
    )
    words = [sys.executable, "-B", "-c", program]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "disk may be full" in done.stderr.splitlines()[-1]
    assert (tmp_path / "saved.tif").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.tif", "saved.tif"]
