"""`cube[...]`, lazy arrays and xarray, against NumPy's indexing."""

import dask.array as da
import h5py
import numpy as np
import pytest
import rasterio
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from phytospec.io.cubes.writing import write_envi
from tests import planted

SHAPE, WAVELENGTHS, CHUNKS = (23, 37, 24), planted.WAVELENGTHS, (5, 16, 24)
COUNTS = np.random.default_rng(0).integers(200, 3000, SHAPE).astype(np.uint16)
WHITE, DARK = (np.random.default_rng(low).uniform(low, 1.3 * low, SHAPE[1:]) for low in (3000, 50))
PLACE = rasterio.Affine(0.5, 0, 500_000, 0, -0.25, 4_000_000)


def write_geotiff(path):
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "deflate"}
    with rasterio.open(
        path, "w", "GTiff", 37, 23, 24, "EPSG:32633", PLACE, "uint16", **tiles
    ) as file:
        file.write(COUNTS.transpose(2, 0, 1))
        file.descriptions = [f"{each} nm" for each in WAVELENGTHS]
    return path


@pytest.fixture(params=["numpy", "bil", "bsq", "bip", "tiff", "dask", "zarr", "h5py", "xarray"])
def cube(request, tmp_path):
    kind = request.param
    if kind.startswith("b"):
        write_envi(tmp_path / "c.hdr", COUNTS, WAVELENGTHS, kind, "")
        yield ps.open_cube(tmp_path / "c.hdr")
    elif kind == "tiff":
        yield ps.open_cube(write_geotiff(tmp_path / "c.tif"))
    elif kind == "xarray":
        named = xr.DataArray(COUNTS, {"wavelength": WAVELENGTHS}, ("y", "x", "wavelength"))
        yield ps.Cube(named.transpose("x", "wavelength", "y").chunk(7))
    elif kind == "h5py":
        with h5py.File(tmp_path / "c.h5", "w") as file:
            yield ps.Cube(file.create_dataset("c", data=COUNTS, chunks=CHUNKS), WAVELENGTHS)
    else:
        wrap = {"numpy": lambda x, chunks: x, "dask": da.from_array, "zarr": zarr.array}[kind]
        yield ps.Cube(wrap(COUNTS, chunks=CHUNKS), WAVELENGTHS)


def test_any_window_is_numpys(cube, rng):
    calibrated = cube.calibrate(WHITE[None], DARK[None])
    for _ in range(12):
        starts, steps = rng.integers(0, 10, 3), rng.choice([1, 1, 2, 3], 3)
        key = tuple(map(slice, starts, -rng.integers(1, 10, 3), steps))
        assert_array_equal(cube[key].read(), COUNTS[key])
        assert_array_equal(cube[key][1:, 2:].read(), COUNTS[key][1:, 2:])
        assert_array_equal(cube[key].wavelengths, WAVELENGTHS[key[2]])
        assert_allclose(calibrated[key].read(), ((COUNTS - DARK) / (WHITE - DARK))[key], 1e-5)


def test_a_windows_map_is_that_of_its_values(cube):
    model = ps.train(planted.table(), recipe="pls")
    found = model.map(cube.calibrate(6000)[3:20, 5:33], None, window=4)
    copied = model.map(ps.Cube(COUNTS[3:20, 5:33], WAVELENGTHS).calibrate(6000), None)
    assert_allclose(found.probability, copied.probability, atol=1e-5)


def test_numbers_lists_and_wrong_keys():
    cube = ps.Cube(COUNTS, WAVELENGTHS)
    assert_array_equal(cube[-1, 2].read(), COUNTS[-1:, 2:3])
    assert_array_equal(cube[..., [1, 5]].read(), COUNTS[..., [1, 5]])
    for key in (23, (0, 0, 0, 0), (0, 0, 24)):
        with pytest.raises(IndexError):
            cube[key]
    for key in (np.s_[5:5], np.s_[::-1], np.s_[[1, 2]], np.s_[..., 3:3]):
        with pytest.raises(ValueError, match=r"window|top down"):
            cube[key]


def test_only_the_windows_chunks_are_computed():
    computed = []

    def note(block, block_id=None):
        computed.append(block_id)
        return block

    array = da.from_array(COUNTS, CHUNKS).map_blocks(note, meta=COUNTS[:0, :0, :0])
    named = xr.DataArray(array, {"wavelength": WAVELENGTHS}, ("y", "x", "wavelength"))
    for lazy in (array, named):
        computed.clear()
        window = ps.Cube(lazy)[6:9, 17:20].to_xarray()
        assert computed == []
        assert_array_equal(window, COUNTS[6:9, 17:20])
        assert computed == [(1, 1, 0)]


def test_a_window_keeps_its_place_on_the_map(tmp_path):
    window = ps.open_cube(write_geotiff(tmp_path / "c.tif"))[4:20:2, 10:30]
    named = window.to_xarray()
    assert (named.x[0], named.y[0]) == (500_005.25, 3_999_998.875)
    for name, cube in {"window": window, "back": ps.Cube(named)}.items():
        cube.save(tmp_path / f"{name}.tif")
        with rasterio.open(tmp_path / f"{name}.tif") as file:
            assert file.crs.to_epsg() == 32633
            assert file.transform == rasterio.Affine(0.5, 0, 500_005, 0, -0.5, 3_999_999.125)
            assert_array_equal(file.read().transpose(1, 2, 0), COUNTS[4:20:2, 10:30])
        assert_allclose(ps.open_cube(tmp_path / f"{name}.tif").wavelengths, WAVELENGTHS)


def test_xarrays_units_and_fill_values():
    attributes = {"_FillValue": COUNTS[0, 0, 0], "scale_factor": 1e-4}
    coordinates = {"wavelength": ("band", WAVELENGTHS / 1000)}
    cube = ps.Cube(xr.DataArray(COUNTS, coordinates, ("y", "x", "band"), attrs=attributes))
    assert_allclose(cube.wavelengths, WAVELENGTHS)
    assert_allclose(cube.read(), np.where(COUNTS[0, 0, 0] == COUNTS, np.nan, COUNTS / 1e4), 1e-6)


def test_a_map_as_xarray(tmp_path):
    cube = ps.open_cube(write_geotiff(tmp_path / "c.tif")).calibrate(6000)
    found = ps.train(planted.table(), recipe="pls").map(cube, None)
    named = found.to_xarray()
    assert_array_equal(named["labels"], found.labels)
    assert_array_equal(named["probability"].sel({"class": "sick"}), found.probability[..., 1])
    assert_array_equal(named.x, cube.to_xarray().x)


def test_training_takes_an_xarray_but_not_a_dataset():
    named = ps.Cube(COUNTS, WAVELENGTHS).to_xarray()
    model = ps.train(named, labels=1 + (COUNTS[..., 0] > 1600), recipe="pls")
    assert (model.map(named, None).labels == 1 + (COUNTS[..., 0] > 1600)).mean() > 0.9
    with pytest.raises(ValueError, match="one variable of the Dataset: counts"):
        ps.Cube(named.to_dataset(name="counts"))
