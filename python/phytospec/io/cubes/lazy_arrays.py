"""Arrays of xarray, Dask, Zarr, h5py and their like, as cubes that are read as they are used."""

import sys
from functools import partial
from typing import Any

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.cubes.chunked import ChunkedSource, as_lines_samples_bands, in_axis_order
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.geography import Geography
from phytospec.io.wavelengths import are_band_numbers, to_nanometres

_WAVELENGTHS = "wavelength", "wavelengths"
_BAND_AXES = *_WAVELENGTHS, "band", "bands"
_SAMPLE_AXES = "x", "lon", "longitude", "sample", "samples"
_CF_ATTRIBUTES = {"_FillValue", "missing_value", "scale_factor", "add_offset"}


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


def _named(names: Any, wanted: tuple[str, ...]) -> Any:
    by_key = {str(name).casefold(): name for name in names}
    return next((by_key[key] for key in wanted if key in by_key), None)


def _from_xarray(xarray: Any, array: Any) -> StoredCube:
    if _CF_ATTRIBUTES & array.attrs.keys():
        array = xarray.decode_cf(array.to_dataset(name="cube"))["cube"]
    band = _named(array.dims, _BAND_AXES) or array.dims[2]
    wavelengths: Floats | None = None
    name = _named(array.coords, _WAVELENGTHS)
    if name is not None and array[name].ndim == 1:
        band, listed = array[name].dims[0], array[name].to_numpy().astype(np.float64)
        wavelengths = None if are_band_numbers(listed) else to_nanometres(listed)
    line, sample = (dim for dim in array.dims if dim != band)
    if _named([line], _SAMPLE_AXES):
        line, sample = sample, line
    axes = "".join({line: "l", sample: "s", band: "b"}[dim] for dim in array.dims)
    source = _source(array.variable, axes, array.chunks or array.encoding.get("chunksizes"))
    return StoredCube("xarray", (), source, wavelengths, geography=_geography(array, line, sample))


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
    transform = [0.0] * 6
    for dim, corner, size in ((sample, 0, 1), (line, 3, 5)):
        centres = array[dim].to_numpy().astype(np.float64)
        steps = np.diff(centres) if len(centres) > 1 else np.array(stated[size : size + 1])
        if not len(steps) or np.ptp(steps) > 0.01 * abs(steps.mean()):
            return None
        transform[size] = float(steps.mean())
        transform[corner] = float(centres[0]) - transform[size] / 2
    return Geography(tuple(transform), wkt=mapping.get("crs_wkt"))
