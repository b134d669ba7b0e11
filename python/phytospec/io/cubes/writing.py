"""Writing cubes and maps as ENVI or TIFF, a block of lines at a time."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from html import escape
from math import prod
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.io.atomic import replacing
from phytospec.io.cubes.formats.envi import TYPES
from phytospec.io.cubes.formats.tiff import TIFF_SUFFIXES
from phytospec.io.cubes.gdal import geotiff_writer
from phytospec.io.cubes.raster import Raster
from phytospec.io.cubes.raw import axes_of
from phytospec.io.geography import to_map_info

type Write = Callable[[Array], None]  # Takes (lines, samples, bands), from the top down.
_GDAL_METADATA = 42112
_SMALL_BYTES = 4 << 20


def files_of(path: Path) -> list[Path]:
    """What `raster_writer` writes."""
    if path.suffix.lower() not in (".hdr", *TIFF_SUFFIXES):
        raise ValueError(f"{path} must end in .hdr for ENVI, or in .tif.")
    return [path, path.with_suffix(".raw")] if path.suffix.lower() == ".hdr" else [path]


def raster_writer(path: Path, raster: Raster) -> AbstractContextManager[Write]:
    """The file appears when the block ends, and only if it ends well."""
    return _envi_writer(path, raster) if len(files_of(path)) == 2 else _tiff_writer(path, raster)


def write_envi(
    header: Path, values: Array, wavelengths: Floats, interleave: str, description: str
) -> None:
    raster = Raster(values.shape, values.dtype, wavelengths=wavelengths)
    with _envi_writer(header, raster, interleave, description) as write:
        write(values)


def _listed(items: Iterable[Any]) -> str:
    """ENVI has no way to quote its own punctuation."""
    return "{" + ", ".join(re.sub(r"[{},;=\s]+", " ", str(item)).strip() for item in items) + "}"


def _envi_fields(raster: Raster) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if raster.is_classification:
        names = ["Unclassified", *raster.classes]
        fields = {"file type": "ENVI Classification", "classes": len(names)}
        fields["class names"] = _listed(names)
    elif names := [*raster.classes, *raster.band_names]:
        fields["band names"] = _listed(names)
    if raster.wavelengths is not None:
        fields |= {"wavelength units": "Nanometers", "wavelength": _listed(raster.wavelengths)}
    if raster.fwhm is not None:
        fields["fwhm"] = _listed(raster.fwhm)
    if raster.bad_bands:
        fields["bbl"] = _listed(raster.good_bands)
    if place := raster.geography:
        texts = {"map info": to_map_info(place), "coordinate system string": place.esri_wkt}
        fields |= {
            key: "{" + re.sub(r"[{}\r\n]", " ", text) + "}" for key, text in texts.items() if text
        }
    return fields


@contextmanager
def _envi_writer(
    header: Path, raster: Raster, interleave: str = "bil", description: str = "Made by phytospec"
) -> Iterator[Write]:
    """The data go to a `.raw` file beside `header`. BSQ takes a single block."""
    lines, samples, bands = raster.shape
    fields = {
        "description": f"{{{description}}}",
        "samples": samples,
        "lines": lines,
        "bands": bands,
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": {np.dtype(name): code for code, name in TYPES.items()}[raster.dtype],
        "interleave": interleave,
        "byte order": 0,
    } | _envi_fields(raster)

    def write(block: Array) -> None:
        for plane in block.transpose(axes_of(interleave)):
            file.write(np.ascontiguousarray(plane, raster.dtype.newbyteorder("<")).data)

    # Both are whole before either takes its place.
    with replacing(header) as text, replacing(header.with_suffix(".raw")) as data:
        text.write_text("ENVI\n" + "".join(f"{k} = {v}\n" for k, v in fields.items()), "utf-8")
        with data.open("wb") as file:
            yield write


@contextmanager
def _tiff_writer(path: Path, raster: Raster) -> Iterator[Write]:
    # Loading GDAL takes longer than mapping a leaf, so only a GeoTIFF waits for it.
    writer = _plain_tiff_writer if raster.geography is None else geotiff_writer
    with replacing(path) as temporary, writer(temporary, raster) as write:
        yield write


def _gdal_metadata(raster: Raster) -> str:
    roles = {"DESCRIPTION": ' role="description"'}
    # GDAL unescapes these twice.
    items = "".join(
        f'<Item name="{name}" sample="{band}"{roles.get(name, "")}>'
        f"{escape(escape(text, False), False)}</Item>"
        for band, own in enumerate(raster.band_items)
        for name, text in own.items()
    )
    return f"<GDALMetadata>{items}</GDALMetadata>".encode("ascii", "xmlcharrefreplace").decode()


class _TiffLayout(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    classes: tuple[str, ...]
    gdal_metadata: str

    @property
    def size(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    def write_header(self, file: BinaryIO) -> None:
        """The values belong where the file then stands, and they end it."""
        import tifffile

        is_flat = self.shape[2] == 1
        # Without values, this leaves room for them, and says where.
        room = tifffile.imwrite(
            file,
            shape=self.shape[:2] if is_flat else self.shape,
            dtype=self.dtype,
            bigtiff=self.size > 2**32 - 2**25,
            photometric="minisblack",
            planarconfig=None if is_flat else "contig",
            metadata={"classes": list(self.classes)},
            extratags=[(_GDAL_METADATA, "s", 0, self.gdal_metadata, True)],
            returnoffset=True,
        )
        assert room is not None
        file.seek(room[0])


@lru_cache(maxsize=16)
def _tiff_header(layout: _TiffLayout) -> bytes:
    """The maps of a batch share it, and making it takes longer than writing a small one."""
    layout.write_header(file := io.BytesIO())
    return bytes(file.getbuffer()[: file.tell()])


@contextmanager
def _plain_tiff_writer(path: Path, raster: Raster) -> Iterator[Write]:
    def write(block: Array) -> None:
        file.write(np.ascontiguousarray(block, raster.dtype).data)

    layout = _TiffLayout(raster.shape, raster.dtype, tuple(raster.classes), _gdal_metadata(raster))
    with path.open("wb") as file:
        if layout.size <= _SMALL_BYTES:
            file.write(_tiff_header(layout))
        else:
            layout.write_header(file)
        yield write
