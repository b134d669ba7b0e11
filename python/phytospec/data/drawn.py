"""Where the labels and leaves that were drawn in the viewer are kept. The names are a format."""

import hashlib
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from phytospec.io.listing import name_key

SUFFIX = ".labels"


class Drawn(NamedTuple):
    """One cube's files, which need not exist."""

    labels: Path
    leaves: Path

    @classmethod
    def of(cls, folder: Path, cube: str) -> "Drawn":
        """`cube` is its path as the study gives it. The digest tells equal file names apart."""
        path = PurePosixPath(name_key(cube))
        digest = hashlib.sha256(str(path).encode(errors="replace")).hexdigest()[:8]
        stem = re.sub(r"[^\w-]+", "_", path.stem)[:50] or "cube"
        return cls(folder / f"{stem}-{digest}.png", folder / f"{stem}-{digest}.leaves.png")

    @classmethod
    def in_sheet(cls, sheet: Path, cube: str) -> "Drawn":
        return cls.of(sheet.with_suffix(SUFFIX), cube)

    @classmethod
    def in_folder(cls, folder: Path, cube: Path) -> "Drawn":
        return cls.of(folder / f"cubes{SUFFIX}", cube.relative_to(folder).as_posix())
