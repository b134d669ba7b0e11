"""TIFF and GeoTIFF cubes, whose bands are the samples of one page, or pages."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.aliases import Array, Floats, Window
from phytospec.io.cubes import gdal
from phytospec.io.cubes.camera_tags import CameraTags
from phytospec.io.cubes.chunked import ChunkedSource, as_lines_samples_bands
from phytospec.io.cubes.formats.envi import note_bands, read_header
from phytospec.io.cubes.raw import RawFile, stored_as
from phytospec.io.cubes.registry import CubeFormat
from phytospec.io.cubes.stored import StoredCube, one_or_each
from phytospec.io.guards import check_chunks, check_cube, reading
from phytospec.io.images import ORIENTATION_TAG, oriented
from phytospec.io.wavelengths import in_names

TIFF_SUFFIXES = (".tif", ".tiff")
_PAGE_NAME = 285
# The codes of none, LZW, JPEG, Deflate, PackBits, LERC, Zstandard and WebP.
_GDAL_COMPRESSIONS = 1, 5, 7, 8, 32946, 32773, 34887, 50000, 50001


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


def _unpack(path: Path, shape: tuple[int, ...], order: str, is_stack: bool, _: Window) -> Array:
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


def _by_windows(path: Path, page: Any, facts: gdal.GdalFacts) -> ChunkedSource:
    shape, dtype = (page.imagelength, page.imagewidth, len(facts.bands)), page.dtype
    chunks = (*facts.block, shape[2] if page.planarconfig == 1 else 1)
    check_chunks(path, shape, chunks, dtype)
    if facts.alpha or facts.has_mask:
        dtype = np.result_type(dtype, np.float32)
    decode = partial(gdal.read_window, path.absolute(), facts, dtype)
    return ChunkedSource(path, shape, dtype, decode, chunks)


def _source(
    path: Path, tiff: Any, facts: gdal.GdalFacts | None, order: str
) -> RawFile | ChunkedSource:
    (sizes, _, is_stack), series, page = _layout(tiff), tiff.series[0], tiff.pages.first
    shape, dtype = as_lines_samples_bands(sizes, order), series.dtype.newbyteorder(tiff.byteorder)
    check_cube(path, shape, dtype)
    is_one_series = not is_stack or len(tiff.series) == 1
    by_gdal = facts is not None and is_one_series and len(series.pages) == 1
    is_masked = by_gdal and facts is not None and (facts.alpha or facts.has_mask)
    offset = series.dataoffset if is_one_series and not is_masked else None
    if plain := stored_as(path, offset, dtype, sizes, order):
        return plain
    if facts is not None and by_gdal and dtype.kind != "b" and order != "lbs":
        return _by_windows(path, page, facts)
    check_chunks(path, shape, shape, dtype)
    decode = partial(_unpack, path.absolute(), sizes, order, is_stack)
    return ChunkedSource(path, shape, dtype, decode)


def _note_facts(cube: StoredCube, facts: gdal.GdalFacts) -> None:
    with np.errstate(divide="ignore"):
        cube.scale, cube.offset = one_or_each(1 / facts.scales), one_or_each(facts.offsets)
    for item in ("bandname", "description"):
        cube.name_bands(facts.items.get(item, []))
    cube.geography, cube.no_data = facts.geography, facts.no_data
    good = facts.items.get("bbl", [])
    cube.bad_bands = tuple(band for band, text in enumerate(good) if not float(text))
    if facts.alpha:
        cube.notes.append("The last band is an alpha band. It marks the pixels without data.")
    elif facts.has_mask:
        cube.notes.append("A mask marks the pixels without data.")


def _read_oriented(unturned: StoredCube, orientation: int, _: Window) -> Array:
    return oriented(unturned.read_all(), orientation)


def _orient(path: Path, cube: StoredCube, orientation: int) -> None:
    """Map coordinates are for the pixels as they are stored."""
    if orientation in range(2, 9) and cube.geography is None:
        shape, dtype = (
            oriented(np.broadcast_to(0, cube.data.shape), orientation).shape,
            cube.data.dtype,
        )
        check_chunks(path, shape, shape, dtype)
        decode = partial(_read_oriented, replace(cube), orientation)
        cube.data, cube.orientation = ChunkedSource(path, shape, dtype, decode), orientation
        cube.notes.append("It is turned as its orientation tag says.")


class Tiff(CubeFormat):
    suffixes = TIFF_SUFFIXES
    precedence = 40

    def open(self, path: Path, variable: str | None, wavelengths: Floats | None) -> StoredCube:
        import tifffile

        with reading(path, "TIFF"), tifffile.TiffFile(path) as tiff:
            (shape, order, _), series = _layout(tiff), tiff.series[0]
            is_for_gdal = tiff.pages.first.compression in _GDAL_COMPRESSIONS
            facts = gdal.read_facts(path) if is_for_gdal else None
            # A (lines, samples, bands) array that was written as it is has a page for each line.
            may_be_turned = series.kind == "shaped" and series.axes == "QYX"
            counts = [shape[order.index("b")] - (1 if facts and facts.alpha else 0)]
            if may_be_turned:
                counts.append(shape[2])
            own, source = _wavelengths(tiff, facts.items if facts else {}, tuple(counts))
            known = own if wavelengths is None else wavelengths
            if may_be_turned and known is not None and len(known) != counts[0]:
                order = "lsb"
            cube = StoredCube("TIFF", (path,), _source(path, tiff, facts, order), own)
            if source:
                cube.notes.append(f"The wavelengths are from {source}.")
            if len(series.pages) > 1 or (len(tiff.series) > 1 and shape[0] == len(tiff.series)):
                cube.notes.append(f"Each page is a {'band' if order == 'bls' else 'line'}.")
            if facts:
                _note_facts(cube, facts)
            CameraTags(tiff.pages.first).describe(cube)
            _orient(path, cube, int(tiff.pages.first.tags.valueof(ORIENTATION_TAG, 1)))
        if own is None and (side := path.with_suffix(".hdr")).is_file():
            header = read_header(side)
            if "tiff" in header.text("file type", "").casefold():
                note_bands(header, cube, cube.data.shape[2])
                cube.files += (side,)
        return cube
