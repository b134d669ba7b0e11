"""GeoTIFF through rasterio: windows, masks, scales and coordinate systems."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats, Window
from phytospec.io.cubes.line_buffer import LineBuffer
from phytospec.io.cubes.raster import Raster
from phytospec.io.geography import Geography
from phytospec.threads import get_threads

_TILE_LINES, _TILE_SAMPLES = 64, 512  # Low, since a whole row of tiles waits in memory.
_MOST_UNCOMPRESSED_PIXELS = 1 << 22


def _open(path: Path, mode: str = "r", **profile: Any) -> Any:
    import rasterio

    # A filter that stays, since threads that set and restore one would undo each other's.
    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    # Other drivers could be led to other files, or to the network.
    return rasterio.open(path.absolute(), mode, driver="GTiff", **profile)


class GdalFacts(NamedTuple):
    """What GDAL knows of a TIFF's first page, from the file or from an .aux.xml beside it."""

    bands: tuple[int, ...]  # Those that hold data, counted from 1.
    alpha: int | None
    has_mask: bool
    block: tuple[int, int]
    items: dict[str, list[str]]  # Each band's, by the item's name in lower case.
    scales: Floats
    offsets: Floats
    no_data: float | None
    geography: Geography | None


def _alpha_band(file: Any) -> int | None:
    """GDAL calls the last of any four 8-bit bands alpha, though it may be the near infrared."""
    if file.count < 2 or file.colorinterp[-1].name != "alpha":
        return None
    lines = np.unique(np.linspace(0, file.height - 1, 5).astype(int)).tolist()
    seen = np.array([file.read(file.count, window=((at, at + 1), (0, file.width))) for at in lines])
    is_clear_or_opaque = np.isin(seen, (0, 255, 65535))
    return int(file.count) if is_clear_or_opaque.mean() > 0.9 else None


def read_facts(path: Path) -> GdalFacts:
    with _open(path) as file:
        alpha = _alpha_band(file)
        bands = tuple(band for band in file.indexes if band != alpha)
        items: dict[str, list[str]] = {}
        descriptions = file.descriptions
        for band in bands:
            tags = file.tags(band) | file.tags(band, "IMAGERY")
            for name, text in (tags | {"description": descriptions[band - 1] or ""}).items():
                items.setdefault(name.lower(), []).append(text)
        geography = None
        if not file.transform.is_identity:
            crs = file.crs
            system = (crs.to_epsg(), crs.to_wkt()) if crs else (None, None)
            geography = Geography(file.transform.to_gdal(), *system)
        masked_by = {flag.name for flag in file.mask_flag_enums[0]}
        return GdalFacts(
            bands,
            alpha,
            "per_dataset" in masked_by and "alpha" not in masked_by,
            file.block_shapes[0],
            items,
            np.array(file.scales[: len(bands)]),
            np.array(file.offsets[: len(bands)]),
            file.nodata,
            geography,
        )


def read_window(path: Path, facts: GdalFacts, dtype: np.dtype[Any], window: Window) -> Array:
    """What a mask or an alpha band hides becomes NaN, so `dtype` is then a float's."""
    lines, samples, bands = window
    place = (lines.start, lines.stop), (samples.start, samples.stop)
    # Closing the file empties GDAL's cache, which would otherwise grow to 5% of the memory.
    with _open(path, num_threads=get_threads()) as file:
        planes = file.read(facts.bands[bands], window=place, out_dtype=dtype)
        if facts.alpha:
            np.copyto(planes, np.nan, where=file.read(facts.alpha, window=place) == 0)
        elif facts.has_mask:
            np.copyto(planes, np.nan, where=file.read_masks(1, window=place) == 0)
    return np.asarray(planes).transpose(1, 2, 0)


def _require_whole(path: Path) -> None:
    """GDAL writes its last blocks as it closes, and rasterio does not report a failure there."""
    import tifffile

    try:
        with tifffile.TiffFile(path) as tiff:
            starts, sizes = tiff.pages.first.dataoffsets, tiff.pages.first.databytecounts
        is_whole = min(sizes) > 0 and np.add(starts, sizes).max() <= path.stat().st_size
    except (ValueError, IndexError):
        is_whole = False
    if not is_whole:
        raise OSError("the file is cut short. The disk may be full")


@contextmanager
def geotiff_writer(path: Path, raster: Raster) -> Iterator[Callable[[Array], None]]:
    """A large image is tiled and compressed."""
    from rasterio import Affine

    (lines, samples, bands), place = raster.shape, raster.geography
    assert place is not None
    profile: dict[str, Any] = {}
    if lines * samples > _MOST_UNCOMPRESSED_PIXELS:
        profile = {"tiled": True, "blockxsize": _TILE_SAMPLES, "blockysize": _TILE_LINES}
        profile |= {"interleave": "band", "compress": "deflate", "zlevel": 1}
        profile["num_threads"] = get_threads()
    with _open(
        path,
        "w",
        height=lines,
        width=samples,
        count=bands,
        dtype=raster.dtype,
        transform=Affine.from_gdal(*place.transform),
        crs=f"EPSG:{place.epsg}" if place.epsg else place.wkt,
        photometric="minisblack",
        bigtiff="if_safer",
        **profile,
    ) as file:
        file.update_tags(TIFFTAG_IMAGEDESCRIPTION=raster.description)
        for band, items in enumerate(raster.band_items, 1):
            file.set_band_description(band, items.pop("DESCRIPTION", ""))
            file.update_tags(band, **items)

        def write(at: slice, block: Array) -> None:
            file.write(block.transpose(2, 0, 1), window=((at.start, at.stop), (0, samples)))

        # Whole rows of tiles go straight to the file. GDAL would hold on to parts of them.
        yield LineBuffer(lines, _TILE_LINES, write).add
    _require_whole(path)
