"""Writing cubes and maps as ENVI or TIFF, a block of lines at a time."""

import re
import warnings
from collections.abc import Iterable, Sequence
from math import prod
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.io.atomic import replacing
from phytospec.io.cubes.envi import TYPES
from phytospec.io.cubes.raw import axes_of
from phytospec.io.cubes.tiff import GDAL_METADATA, TIFF_SUFFIXES
from phytospec.io.geography import Geography, to_geo_tags, to_map_info


class Raster(NamedTuple):
    blocks: Iterable[Array]  # Of (lines, samples, bands), from the top down.
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    geography: Geography | None = None
    wavelengths: Floats | None = None
    fwhm: Floats | None = None
    bad_bands: Sequence[int] = ()
    classes: Sequence[
        str
    ] = ()  # Those of the bands or, if there is one band, of its values from 1.

    @classmethod
    def of(cls, values: Array, **facts: Any) -> "Raster":
        values = np.atleast_3d(values)
        return cls([values], values.shape, values.dtype, **facts)

    @property
    def is_classification(self) -> bool:
        return bool(self.classes) and self.shape[2] == 1

    @property
    def good_bands(self) -> list[int]:
        return [int(band not in self.bad_bands) for band in range(self.shape[2])]


def files_of(path: Path) -> list[Path]:
    """What `write_raster` writes."""
    if path.suffix.lower() not in (".hdr", *TIFF_SUFFIXES):
        raise ValueError(f"{path} must end in .hdr for ENVI, or in .tif.")
    return [path, path.with_suffix(".raw")] if path.suffix.lower() == ".hdr" else [path]


def write_raster(path: Path, raster: Raster) -> None:
    (write_envi if len(files_of(path)) == 2 else _write_tiff)(path, raster)


def _listed(items: Iterable[Any]) -> str:
    """ENVI has no way to quote its own punctuation."""
    return "{" + ", ".join(re.sub(r"[{},;=\s]+", " ", str(item)).strip() for item in items) + "}"


def _envi_fields(raster: Raster) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if raster.is_classification:
        names = ["Unclassified", *raster.classes]
        fields = {"file type": "ENVI Classification", "classes": len(names)}
        fields["class names"] = _listed(names)
    elif raster.classes:
        fields["band names"] = _listed(raster.classes)
    if raster.wavelengths is not None:
        fields |= {"wavelength units": "Nanometers", "wavelength": _listed(raster.wavelengths)}
    if raster.fwhm is not None:
        fields["fwhm"] = _listed(raster.fwhm)
    if raster.bad_bands:
        fields["bbl"] = _listed(raster.good_bands)
    if place := raster.geography:
        texts = {"map info": to_map_info(place), "coordinate system string": place.wkt}
        fields |= {
            key: "{" + re.sub(r"[{}\r\n]", " ", text) + "}" for key, text in texts.items() if text
        }
        if texts["map info"].startswith("Arbitrary") and place.epsg and not place.wkt:  # type: ignore[union-attr]
            warnings.warn(
                f"The ENVI header has the map coordinates, but cannot name EPSG:{place.epsg}. "
                "A TIFF can.",
                stacklevel=2,
            )
    return fields


def write_envi(
    header: Path, raster: Raster, interleave: str = "bil", description: str = "Made by phytospec"
) -> None:
    """The data go to a `.raw` file beside `header`. BSQ takes a single block."""
    lines, samples, bands = raster.shape
    code = {np.dtype(name): code for code, name in TYPES.items()}[raster.dtype]
    fields = {
        "description": f"{{{description}}}",
        "samples": samples,
        "lines": lines,
        "bands": bands,
    }
    fields |= {"header offset": 0, "file type": "ENVI Standard", "data type": code}
    fields |= {"interleave": interleave, "byte order": 0, **_envi_fields(raster)}
    # Both are whole before either takes its place.
    with replacing(header) as text, replacing(header.with_suffix(".raw")) as data:
        text.write_text("ENVI\n" + "".join(f"{k} = {v}\n" for k, v in fields.items()), "utf-8")
        with data.open("wb") as file:
            for block in raster.blocks:
                for plane in block.transpose(axes_of(interleave)):
                    file.write(np.ascontiguousarray(plane, raster.dtype.newbyteorder("<")).data)


def _gdal_metadata(raster: Raster) -> str:
    """A TIFF has no tag for wavelengths, so they go where GDAL keeps what it knows of a band."""
    columns: dict[str, Iterable[Any]] = {}
    if raster.wavelengths is not None:
        columns = {"DESCRIPTION": raster.wavelengths, "wavelength": raster.wavelengths}
        columns["wavelength_units"] = ["Nanometers"] * raster.shape[2]
    elif not raster.is_classification:
        columns["DESCRIPTION"] = raster.classes
    if raster.bad_bands:
        columns["bbl"] = raster.good_bands
    roles = {"DESCRIPTION": ' role="description"'}
    # GDAL unescapes these twice.
    items = "".join(
        f'<Item name="{name}" sample="{band}"{roles.get(name, "")}>'
        f"{escape(escape(' '.join(str(value).split())))}</Item>"
        for name, values in columns.items()
        for band, value in enumerate(values)
    )
    return f"<GDALMetadata>{items}</GDALMetadata>".encode("ascii", "xmlcharrefreplace").decode()


def _write_tiff(path: Path, raster: Raster) -> None:
    import tifffile

    is_flat = raster.shape[2] == 1
    with replacing(path) as temporary:
        tifffile.imwrite(
            temporary,
            (np.ascontiguousarray(block).tobytes() for block in raster.blocks),
            shape=raster.shape[:2] if is_flat else raster.shape,
            dtype=raster.dtype,
            bigtiff=prod(raster.shape) * raster.dtype.itemsize > 2**32 - 2**25,
            photometric="minisblack",
            planarconfig=None if is_flat else "contig",
            metadata={"classes": list(raster.classes)},
            extratags=[
                (GDAL_METADATA, "s", 0, _gdal_metadata(raster), True),
                *to_geo_tags(raster.geography),
            ],
        )
