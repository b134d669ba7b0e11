"""Where the labels and leaves that were drawn in the viewer are kept. The names are a format."""

import hashlib
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from phytospec.io.cubes.band_sets import band_files
from phytospec.io.cubes.capture_folder import scenes_in
from phytospec.io.cubes.envi_pairs import data_file_of
from phytospec.io.images import read_png_text
from phytospec.io.listing import name_key

SUFFIX = ".labels"
FILE_NAME = re.compile(r"(?P<key>(?P<stem>.+)-[0-9a-f]{8})(\.leaves)?\.png")
CUBE_TEXT = "phytospec cube"  # From format 2, each image holds its cube's fingerprint by this key.
_PIECES, _PIECE_BYTES = 16, 4096


def stem_of(cube: str) -> str:
    return re.sub(r"[^\w-]+", "_", PurePosixPath(name_key(cube)).stem)[:50] or "cube"


def key_of(cube: str) -> str:
    """`cube` is its path as the study gives it. The digest tells equal file names apart."""
    path = str(PurePosixPath(name_key(cube)))
    return f"{stem_of(cube)}-{hashlib.sha256(path.encode(errors='replace')).hexdigest()[:8]}"


class Drawn(NamedTuple):
    """One cube's files, which need not exist."""

    labels: Path
    leaves: Path

    @classmethod
    def at(cls, folder: Path, key: str) -> "Drawn":
        return cls(folder / f"{key}.png", folder / f"{key}.leaves.png")

    @classmethod
    def in_folder(cls, folder: Path, cube: Path) -> "Drawn":
        return cls.at(folder / f"cubes{SUFFIX}", key_of(cube.relative_to(folder).as_posix()))

    @property
    def fingerprint(self) -> str | None:
        """That of the cube that they were drawn on."""
        texts = (read_png_text(path, CUBE_TEXT) for path in self if path.is_file())
        return next(filter(None, texts), None)


def is_format_1(path: Path) -> bool:
    """Those were drawn on a photograph as it is stored, whatever its EXIF orientation."""
    is_drawn = path.parent.suffix == SUFFIX and FILE_NAME.fullmatch(path.name)
    return bool(is_drawn) and read_png_text(path, CUBE_TEXT) is None


def fingerprint(cube: Path) -> str | None:
    """Of some of its values, so the same under any name. None if they cannot be found."""
    try:
        cube = scenes_in(cube)[0].path if cube.is_dir() else cube
        cube = cube if cube.is_file() else band_files(cube)[0]
        data = data_file_of(cube) if cube.suffix.lower() == ".hdr" else cube
        size = data.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        with data.open("rb") as file:
            for piece in range(_PIECES):
                file.seek(size * piece // _PIECES)
                digest.update(file.read(_PIECE_BYTES))
    except (ValueError, OSError, IndexError):
        return None
    return digest.hexdigest()[:24]
