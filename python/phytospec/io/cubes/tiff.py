"""TIFF and GeoTIFF cubes, whose bands are the samples of one page, or pages."""

from functools import partial
from math import prod
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.io.cubes.envi import note_bands, read_header
from phytospec.io.cubes.packed import Packed
from phytospec.io.cubes.raw import stored_as
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.geography import from_geo_tags
from phytospec.io.guards import check_cube, check_packed, reading
from phytospec.io.text import read_text
from phytospec.io.wavelengths import in_names

TIFF_SUFFIXES = (".tif", ".tiff")
GDAL_METADATA, GDAL_NO_DATA = 42112, 42113
_PAGE_NAME = 285


def _gdal_items(tags: dict[int, Any], path: Path) -> dict[str, list[str]]:
    """What GDAL notes of each band, in the file or beside it, by the item's name in lower case."""
    found: dict[str, dict[int, str]] = {}
    if GDAL_METADATA in tags:
        for item in ElementTree.fromstring(tags[GDAL_METADATA]).iterfind("Item[@sample]"):
            name, band = item.get("name", "").lower(), int(item.attrib["sample"])
            found.setdefault(name, {})[band] = item.text or ""
    if (side := path.with_name(f"{path.name}.aux.xml")).is_file():
        for node in ElementTree.fromstring(read_text(side)).iterfind("PAMRasterBand"):
            for item in node.iter():
                name = item.get("key", item.tag).lower()
                found.setdefault(name, {})[int(node.attrib["band"]) - 1] = item.text or ""
    return {name: [texts[band] for band in sorted(texts)] for name, texts in found.items()}


def _wavelengths(
    tiff: Any, items: dict[str, list[str]], sizes: tuple[int, ...]
) -> tuple[Floats | None, str]:
    shaped = (tiff.shaped_metadata or [{}])[0]
    pages = [page.aspage() for page in tiff.pages] if len(tiff.pages) in sizes else []
    sources = {
        "GDAL's wavelength items": items.get("wavelength") or items.get("central_wavelength_um"),
        "the band descriptions": items.get("description"),
        "the image description": shaped.get("wavelengths") or shaped.get("wavelength"),
        "ImageJ's slice labels": (tiff.imagej_metadata or {}).get("Labels"),
        "the page names": [page.tags.valueof(_PAGE_NAME, "") for page in pages],
        "the page descriptions": [page.description for page in pages],
    }
    for source, names in sources.items():
        fits = isinstance(names, list) and len(names) in sizes
        if fits and (found := in_names(list(map(str, names or [])))) is not None:
            return found, source
    return None, ""


def _unpack(path: Path, shape: tuple[int, ...], order: str, is_stack: bool, _: slice) -> Array:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        values = np.stack([each.asarray() for each in tiff.series]) if is_stack else tiff.asarray()
    return values.reshape(shape).transpose([order.index(axis) for axis in "lsb"])


def _layout(tiff: Any) -> tuple[tuple[int, ...], str, bool]:
    """The three sizes as stored, their order, and whether each page is a series of its own."""
    series = tiff.series[0]
    kept = [
        (size, axis)
        for size, axis in zip(series.shape, series.axes, strict=True)
        if size > 1 or axis in "YX"
    ]
    shape, axes = tuple(size for size, _ in kept), "".join(axis for _, axis in kept)
    if axes == "YX":
        is_stack = all(
            (each.shape, each.dtype) == (series.shape, series.dtype) for each in tiff.series
        )
        if not is_stack and len(tiff.series) > 2:
            raise ValueError("its pages differ in size or type")
        return (len(tiff.series) if is_stack else 1, *shape), "bls", is_stack
    if len(shape) != 3:
        raise ValueError(f"it has the {len(shape)} axes {axes}, and a cube has 3")
    return shape, "".join({"Y": "l", "X": "s"}.get(axis, "b") for axis in axes), False


def _one_number(items: dict[str, list[str]], name: str, default: float) -> float:
    values = set(map(float, items.get(name, [default])))
    if len(values) > 1:
        raise ValueError(f"its bands differ in {name}")
    return values.pop()


def read_tiff(path: Path, given: Floats | None = None) -> StoredCube:
    """`given` are wavelengths from elsewhere, whose count can show which axis has the bands."""
    import tifffile

    with reading(path, "TIFF"), tifffile.TiffFile(path) as tiff:
        tags = {tag.code: tag.value for tag in tiff.pages.first.tags if tag.code > 33000}
        (shape, order, is_stack), series, items = (
            _layout(tiff),
            tiff.series[0],
            _gdal_items(tags, path),
        )
        # A (lines, samples, bands) array that was written as it is has a page for each line.
        may_be_turned = series.kind == "shaped" and series.axes == "QYX"
        sizes = shape[order.index("b")], *shape[2:] * may_be_turned
        wavelengths, source = _wavelengths(tiff, items, sizes)
        known = wavelengths if given is None else given
        notes = [f"The wavelengths are from {source}."] * bool(source)
        if may_be_turned and known is not None and len(known) != sizes[0]:
            order = "lsb"
        if len(tiff.pages) > 1:
            notes.append(f"Each page is a {'band' if order == 'bls' else 'line'}.")
        cube_shape = tuple(shape[order.index(axis)] for axis in "lsb")
        dtype = series.dtype.newbyteorder(tiff.byteorder)
        check_cube(path, cube_shape, dtype)
        is_plain = not is_stack or len(tiff.series) == 1
        data = stored_as(path, series.dataoffset if is_plain else None, dtype, shape, order)
        if data is None:
            check_packed(path, prod(shape) * dtype.itemsize)
        unpack = partial(_unpack, path.absolute(), shape, order, is_stack)
        cube = StoredCube(
            "TIFF", (path,), data or Packed(path, cube_shape, dtype, unpack), wavelengths
        )
        cube.notes, cube.geography = notes, from_geo_tags(tags)
        cube.scale, cube.offset = (
            1 / _one_number(items, "scale", 1),
            _one_number(items, "offset", 0),
        )
        cube.no_data = float(tags[GDAL_NO_DATA]) if GDAL_NO_DATA in tags else None
        cube.bad_bands = tuple(i for i, text in enumerate(items.get("bbl", [])) if not float(text))
    if wavelengths is None and (side := path.with_suffix(".hdr")).is_file():
        header = read_header(side)
        if "tiff" in header.text("file type", "").casefold():
            note_bands(header, cube, cube_shape[2])
            cube.files += (side,)
    return cube
