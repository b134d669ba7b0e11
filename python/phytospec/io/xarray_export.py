"""Cubes and maps as xarray's arrays. xarray is an extra, so import this only where it is needed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from phytospec.aliases import Array
from phytospec.io.geography import Geography

try:
    import xarray as xr
    from xarray.core import indexing
except ModuleNotFoundError:
    raise ValueError("to_xarray needs xarray. Run: pip install xarray") from None


class _Backend(xr.backends.BackendArray):
    def __init__(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], read: Callable[[Any], Array]
    ) -> None:
        self.shape, self.dtype, self._read = shape, dtype, read

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._by_slices)

    def _by_slices(self, key: tuple[Any, ...]) -> Array:
        sizes = [
            len(range(size)[k])
            for size, k in zip(self.shape, key, strict=True)
            if isinstance(k, slice)
        ]
        return np.empty(sizes, self.dtype) if 0 in sizes else self._read(key).reshape(sizes)


def coordinates(shape: tuple[int, ...], place: Geography | None) -> dict[str, Any]:
    """Those of the pixels' centres, with a CF grid mapping. A turned image has only the latter."""
    if place is None:
        return {}
    x, across, shear, y, skew, down = place.transform
    mapping = {
        "GeoTransform": " ".join(map(repr, place.transform)),
        "shape": f"{shape[0]} {shape[1]}",
    }
    if place.epsg or place.wkt:
        mapping["crs_wkt"] = place.crs.to_wkt()
    found: dict[str, Any] = {"spatial_ref": ((), 0, mapping)}
    if not (shear or skew):
        found["y"] = y + down * (np.arange(shape[0]) + 0.5)
        found["x"] = x + across * (np.arange(shape[1]) + 0.5)
    return found


def lazy_cube(
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    read: Callable[[Any], Array],
    wavelengths: Array | None,
    place: Geography | None,
) -> xr.DataArray:
    coords, band = coordinates(shape, place), "band"
    if wavelengths is not None:
        band = "wavelength"
        coords[band] = band, wavelengths, {"units": "nm"}
    values = indexing.LazilyIndexedArray(_Backend(shape, dtype, read))
    return xr.DataArray(xr.Variable(("y", "x", band), values), coords)


def dataset(images: dict[str, Array], classes: Array | None, place: Geography | None) -> xr.Dataset:
    """An image with a third axis has a value for each class."""
    variables = {name: (("y", "x", "class")[: each.ndim], each) for name, each in images.items()}
    coords = coordinates(next(iter(images.values())).shape, place)
    if classes is not None:
        coords["class"] = classes
    return xr.Dataset(variables, coords)
