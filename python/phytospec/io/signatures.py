"""What a file really is, by its first bytes, for when it is not what it was taken for."""

import re
from functools import cache
from pathlib import Path

# The start, what it shows, the endings that go with it, and the remedy if we read none of those.
_KINDS: list[tuple[bytes, str, tuple[str, ...], str]] = [
    (rb"\x89PNG", "a PNG image", (".png",), ""),
    (rb"\xff\xd8\xff", "a JPEG image", (".jpg", ".jpeg"), ""),
    (rb"II[*+]\0|MM\0[*+]", "a TIFF image", (".tif", ".tiff"), ""),
    (rb"MATLAB \d", "a MAT file", (".mat",), ""),
    (rb"\x89HDF", "an HDF5 or NetCDF file", (".h5", ".hdf5", ".he5", ".nc"), ""),
    (rb"CDF[\x01\x02]", "a NetCDF file", (".nc",), ""),
    (rb"\x93NUMPY", "a NumPy file", (".npy",), ""),
    (rb"(?s)PK.{28}model\.json", "a phytospec model", (".phytospec",), ""),
    (rb"(?s)PK.{28}mimetype", "an OpenDocument file", (), "Save it as XLSX or CSV"),
    (rb"(?s)PK.{28}(\[Content_Types|_rels/|docProps/|xl/)", "an Office file", (".xlsx",), ""),
    (rb"PK\x03\x04", "a zip archive", (".zip", ".npz", ".xlsx", ".phytospec"), "Unpack it"),
    (rb"\x1f\x8b|7z\xbc\xaf|Rar!|\xfd7zXZ", "a compressed archive", (), "Unpack it"),
    (rb"\xd0\xcf\x11\xe0", "an Office file of the old kind, such as XLS", (), "Save it as XLSX"),
    (rb"#\?(RADIANCE|RGBE)", "a Radiance HDR photograph", (), "Save it as TIFF"),
    (rb"(?s).{4}ftyp(hei|mif|avif)", "a HEIC or AVIF photograph", (), "Save it as PNG"),
    (rb"\0\0\0\x0cjP", "a JPEG 2000 image", (), "Convert it to GeoTIFF"),
    (rb"\x0e\x03\x13\x01", "an HDF4 file", (), "Convert it to GeoTIFF or NetCDF"),
    (rb"SQLite format 3", "a GeoPackage or other database", (), "Export it as GeoJSON or CSV"),
    (rb"%PDF", "a PDF document", (), "Give the data's own file"),
    (rb"RD[XA]\d\n", "R's own data", (), "Write it as CSV in R"),
    (rb"PAR1", "a Parquet table", (), "Save it as CSV"),
    (rb"Spectral (Data|Exte) File", "a Thermo OMNIC file", (), "Export it as CSV or JCAMP-DX"),
    (rb"AVS\d\d", "a binary file of AvaSoft", (), "Export it as text in AvaSoft"),
    (rb"version https://git-lfs", "only Git LFS's pointer to the file", (), "Run git lfs pull"),
    (rb"(?i)\s*<(!doctype html|html)", "a web page", (), "Download the raw file again"),
]
_START_BYTES = 64


@cache
def _starts() -> list[re.Pattern[bytes]]:
    return [re.compile(pattern) for pattern, *_ in _KINDS]


def kind_of_start(content: bytes, suffix: str) -> str | None:
    """A sentence with the remedy. None if it is of no known kind, or `suffix` says which."""
    for start, (_, kind, suffixes, remedy) in zip(_starts(), _KINDS, strict=True):
        if start.match(content, 0, _START_BYTES):
            remedy = remedy or f"Give it a name that ends in {suffixes[0]}"
            return None if suffix.lower() in suffixes else f"It is {kind}. {remedy}."
    return None if content else "It is empty."


def real_kind(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return kind_of_start(file.read(_START_BYTES), path.suffix)
