"""Gains, fill values, axes and map coordinates, against rasterio, xarray and netCDF4."""

import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.transform import from_origin

import phytospec as ps
from phytospec.io.geography import Geography, from_map_info

NM = np.linspace(400, 1000, 6)
VALUES = np.random.default_rng(0).uniform(0.05, 0.6, (6, 6, 6))  # Only names tell the axes apart.
VALUES[1, 2, 3] = np.nan


def write(path, counts, driver, scales=None, offsets=None):
    place = {"crs": "EPSG:32650", "transform": from_origin(5e5, 4e6, 0.05, 0.05)}
    bands, lines, samples = counts.shape
    with rasterio.open(
        path, "w", driver, samples, lines, bands, dtype=counts.dtype, nodata=7, **place
    ) as file:
        file.write(counts)
        if scales:
            file.scales, file.offsets = scales, offsets


@pytest.mark.parametrize(
    ("driver", "name", "dtype"),
    [
        ("ENVI", "c.img", "u2"),
        ("GTiff", "c.tif", "u2"),
        *(("EHdr", "c.bil", t) for t in ("u1", "i2", "f4")),
    ],
)
def test_what_gdal_writes(tmp_path, rng, driver, name, dtype):
    scaled = ([1e-4, 2e-4, 1], [-0.1, 0, 3]) if driver != "EHdr" else ()
    write(tmp_path / name, rng.integers(0, 20, (3, 4, 5)).astype(dtype), driver, *scaled)
    with rasterio.open(tmp_path / name) as file:
        stored = file.read(masked=True).astype(float).filled(np.nan).transpose(1, 2, 0)
        expected, transform = stored * file.scales + file.offsets, file.transform.to_gdal()
    cube = ps.open_cube(tmp_path / name)
    assert_allclose(cube.read(), expected, 1e-5)
    assert_allclose(cube.geography.transform, transform)
    assert cube.geography.pixel_mm == pytest.approx(50)


def test_a_pixels_size_on_the_ground(tmp_path, model):
    # A degree is 111,229 m north and 71,696 m east at 50 degrees, and Mercator doubles at 60.
    sizes = {
        Geography((10, 1e-6, 0, 50, 0, -1e-6), 4326): (111.229 * 71.696) ** 0.5,
        Geography((0, 0.1, 0, 8_399_738, 0, -0.1), 3857): 50,
        Geography((0, 1, 0, 0, 0, -1), 2264): 304.8,
        from_map_info("UTM, 1, 1, 5, 6, 0.02, 0.08, 11, North, WGS84"): 40,
        from_map_info("Arbitrary, 1, 1, 0, 0, 1, 1, 0, North"): None,
    }
    for place, size in sizes.items():
        assert place.pixel_mm == (size and pytest.approx(size, rel=1e-4))
    write(tmp_path / "c.tif", np.full((40, 4, 5), 0.3, "f4"), "GTiff")
    for given, area in ((None, 20 * 50**2), (1, 20)):
        found = model.map(tmp_path / "c.tif", None, pixel_mm=given)
        assert found.leaves["area_mm2"][0] == pytest.approx(area)


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize(
    "dims", [("wavelength", "y", "x"), ("lon", "band", "lat"), ("x", "y", "wl")]
)
@pytest.mark.parametrize(
    ("factor", "encoding"),
    [
        (1, {}),
        (3e5, {"dtype": "i2", "scale_factor": 10.0, "add_offset": 500.0, "_FillValue": -9999}),
        (2, {"dtype": "i2", "scale_factor": 2e-5, "_Unsigned": "true", "_FillValue": -1}),
        (1, {"dtype": "f4", "missing_value": -1, "_FillValue": None}),
    ],
)
def test_netcdf_as_xarray_reads_it(tmp_path, format, dims, factor, encoding):
    line, sample = ("lat", "lon") if "lat" in dims else "yx"
    (band,) = set(dims) - {line, sample}
    listed = (band, NM * 1e-9, {"units": "m"}) if band == "wl" else NM
    data = xr.Dataset({"r": (dims, factor * VALUES)}, {band: listed})
    data.to_netcdf(tmp_path / "c.nc", format=format, encoding={"r": encoding})
    expected = xr.load_dataset(tmp_path / "c.nc")["r"].transpose(line, sample, band)
    cube = ps.open_cube(tmp_path / "c.nc")
    assert_allclose(cube.read(), expected, 1e-5)
    assert_allclose(cube.wavelengths, NM)


def test_netcdf_as_its_own_library_reads_it(tmp_path):
    with netCDF4.Dataset(tmp_path / "c.nc", "w") as file:
        for name in ("downtrack", "crosstrack", "bands"):
            file.createDimension(name, 6)
        values = file.createVariable("reflectance", "f4", ("downtrack", "crosstrack", "bands"))
        values[:] = np.ma.masked_invalid(VALUES)
        values.valid_max = np.float32(0.5)
        group = file.createGroup("sensor_band_parameters")
        group.createVariable("wavelengths", "f4", ("bands",))[:] = NM
        group.createVariable("good_wavelengths", "u1", ("bands",))[:] = np.arange(6) != 2
        expected = values[:].filled(np.nan)
    cube = ps.open_cube(tmp_path / "c.nc")
    assert_array_equal(cube.read(), expected)
    assert (cube.bad_bands, cube.wavelengths.tolist()) == ([2], NM.tolist())


def test_netcdf_keeps_its_place_and_may_have_an_array_for_each_band(tmp_path):
    cube = ps.Cube(VALUES[..., :2], [668, 842])
    cube.geography = Geography((5e5, 2, 0, 4e6, 0, -2), 32650)
    named = cube.to_xarray().assign_attrs(grid_mapping="spatial_ref")
    named.to_dataset(name="r").to_netcdf(tmp_path / "c.nc")
    planes = {
        name: named.sel(wavelength=nm, drop=True) for name, nm in (("nir", 842), ("red", 668))
    }
    xr.Dataset(planes).to_netcdf(tmp_path / "planes.nc")
    for name in ("c.nc", "planes.nc"):
        found = ps.open_cube(tmp_path / name)
        assert_array_equal(found.read(), VALUES[..., :2])
        assert_array_equal(found.band_centres, [668, 842])
        assert (found.geography.transform, found.geography.pixel_mm) == (
            cube.geography.transform,
            2000,
        )
