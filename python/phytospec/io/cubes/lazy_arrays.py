"""Arrays of xarray, Dask, Zarr, h5py and their like, as cubes that are read as they are used."""

import sys
from functools import partial
from typing import Any

import numpy as np

from phytospec.io.cubes.chunked import ChunkedSource, as_lines_samples_bands, in_axis_order
from phytospec.io.cubes.conventions import axis_order, in_units
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.geography import Geography, from_centres

_WAVELENGTHS = "wavelength", "wavelengths"
_CF_ATTRIBUTES = {"_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned"}


def is_lazy(array: Any) -> bool:
    if hasattr(array, "data_vars"):
        raise ValueError(f"Give one variable of the Dataset: {', '.join(map(str, array))}.")
    has_numpy_type = isinstance(getattr(array, "dtype", None), np.dtype)
    is_indexed = hasattr(array, "shape") and hasattr(array, "__getitem__")
    return has_numpy_type and is_indexed and not isinstance(array, np.ndarray | np.generic)


def _source(array: Any, axes: str, chunks: Any) -> ChunkedSource:
    if array.dtype.kind not in "biuf":
        raise ValueError(f"Spectra must be real numbers, not {array.dtype}.")
    # Dask lists every chunk's size, and Zarr and h5py the one that they share.
    sizes = tuple(max(1, int(np.max(each))) for each in chunks) if chunks else (1, 1, 1)
    return ChunkedSource(
        None,
        as_lines_samples_bands(array.shape, axes),
        array.dtype,
        partial(in_axis_order, array.__getitem__, axes),
        as_lines_samples_bands(sizes, axes),
    )


def open_lazy(array: Any) -> StoredCube:
    if len(array.shape) != 3 or 0 in array.shape:
        raise ValueError(f"A cube is (lines, samples, bands), not of shape {array.shape}.")
    xarray = sys.modules.get("xarray")
    if xarray is not None and isinstance(array, xarray.DataArray):
        return _from_xarray(xarray, array)
    return StoredCube("array", (), _source(array, "lsb", getattr(array, "chunks", None)))


def _from_xarray(xarray: Any, array: Any) -> StoredCube:
    if _CF_ATTRIBUTES & array.attrs.keys():
        array = xarray.decode_cf(array.to_dataset(name="cube"))["cube"]
    band, wavelengths = None, None
    name = next((each for each in array.coords if str(each).casefold() in _WAVELENGTHS), None)
    if name is not None and array[name].ndim == 1:
        band = array.dims.index(array[name].dims[0])
        wavelengths = in_units(array[name].to_numpy(), array[name].attrs.get("units", ""))
    axes = axis_order(list(map(str, array.dims)), band)
    line, sample, bands = (array.dims[axes.index(axis)] for axis in "lsb")
    source = _source(array.variable, axes, array.chunks or array.encoding.get("chunksizes"))
    cube = StoredCube("xarray", (), source, wavelengths, geography=_geography(array, line, sample))
    cube.name_bands(list(map(str, array[bands].to_numpy())))
    return cube


def _geography(array: Any, line: Any, sample: Any) -> Geography | None:
    """From a CF grid mapping, as rioxarray writes one. Its transform is stale in a slice."""
    mapping = next(
        (
            each.attrs
            for each in array.coords.values()
            if {"crs_wkt", "GeoTransform"} & {*each.attrs}
        ),
        None,
    )
    if mapping is None:
        return None
    stated = [float(word) for word in mapping.get("GeoTransform", "").split()]
    if line not in array.coords or sample not in array.coords:
        is_current = stated and mapping.get("shape") == f"{array.sizes[line]} {array.sizes[sample]}"
        return Geography(tuple(stated), wkt=mapping.get("crs_wkt")) if is_current else None
    x, y = (array[dim].to_numpy().astype(np.float64) for dim in (sample, line))
    return from_centres(x, y, stated, mapping.get("crs_wkt"))
