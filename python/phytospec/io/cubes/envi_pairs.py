"""Finding an ENVI header's data file, and a data file's header."""

import os
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from phytospec.io.cubes.folder_stamps import folder_stamp
from phytospec.io.signatures import real_kind

_DATA_SUFFIXES = {"", ".raw", ".img", ".dat", ".bin", ".bsq", ".bil", ".bip", ".cube", ".float"}
_DATA_SUFFIXES |= {".spe", ".cue", ".hyspex"}
_SIDE_SUFFIXES = {".hdr", ".log", ".xml", ".txt", ".csv", ".json", ".png", ".jpg", ".jpeg"}
_SIDE_SUFFIXES |= {".tif", ".tiff", ".sta", ".enp", ".roi", ".zip", ".html", ".phytospec"}
_SIDE_SUFFIXES |= {".prj", ".stx", ".clr", ".blw", ".geojson", ".shp", ".shx", ".dbf"}


def _only(candidates: list[Path], kind: str, partner: Path) -> Path:
    if not candidates:
        if other := kind == "header" and real_kind(partner):
            raise ValueError(f"{partner} is not a cube that can be read. {other}")
        raise FileNotFoundError(f"{partner}: there is no ENVI {kind} beside it.")
    if len(candidates) > 1:
        names = " and ".join(sorted(path.name for path in candidates))
        raise ValueError(f"{partner}: its {kind} could be {names}. Give the one that you mean.")
    return candidates[0]


@lru_cache(maxsize=8)
def _listing(folder: Path, changed: float) -> dict[str, list[str]]:
    """A folder's names, under both their whole name and their stem, in lower case."""
    names = defaultdict(list)
    for name in os.listdir(folder):  # noqa: PTH208
        whole = name.casefold()
        for key in {whole, whole.rpartition(".")[0]}:
            names[key].append(name)
    return names


def _siblings(path: Path, stem: str) -> list[Path]:
    """The files beside `path` that are called `stem`, with one extension or none, in any case."""
    listing = _listing(*folder_stamp(path.parent))
    return [
        file for file in map(path.with_name, listing.get(stem.casefold(), [])) if file.is_file()
    ]


def _headers_of(data: Path) -> list[Path]:
    for stem in (data.name, data.stem):
        found = [file for file in _siblings(data, stem) if file.suffix.lower() == ".hdr"]
        if found:
            return [file for file in found if file.stem == stem] or found
    return []


def _data_files_of(header: Path) -> list[Path]:
    found = [f for f in _siblings(header, header.stem) if f.suffix.lower() not in _SIDE_SUFFIXES]
    if len(found) > 1:
        found = [file for file in found if header in _headers_of(file)]
    return [file for file in found if file.suffix.lower() in _DATA_SUFFIXES] or found


def has_header(data: Path) -> bool:
    return bool(_headers_of(data))


def header_of(data: Path) -> Path:
    return _only(_headers_of(data), "header", data)


def data_file_of(header: Path) -> Path:
    return _only(_data_files_of(header), "data file", header)
