"""Finding files as people name them."""

import os
import re
import time
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

_MAP_FILE = re.compile(r"(.+)\.(labels|probability|values|flags|leaves)\.(?:tif|hdr)")


def name_key(name: str) -> str:
    """The same for a name as Windows and macOS would spell it."""
    return normalize("NFC", name).casefold()


def natural_key(path: Path) -> list[float | str]:
    """Puts leaf2 before leaf10."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", name_key(path.stem))
    return [float(part) if at % 2 else part for at, part in enumerate(parts)]


def listing_stamp(folder: Path) -> tuple[Path, float]:
    """A key to cache a folder's listing by. File times are coarse, so a fresh one's never fits."""
    changed, now = folder.stat().st_mtime, time.time()
    return folder.absolute(), changed if now - changed > 3 else now


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith((".", "~$", "__MACOSX"))]
    return sorted(visible, key=lambda entry: entry.name)


def files_in(folder: Path, suffixes: tuple[str, ...] | str = "") -> list[Path]:
    found = (entry for entry in _entries(folder) if entry.name.lower().endswith(suffixes))
    return [folder / entry.name for entry in found if entry.is_file()]


def inputs_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """As `files_in`, without the maps that an earlier run wrote there."""
    files = files_in(folder)
    maps = {path.name: match for path in files if (match := _MAP_FILE.fullmatch(path.name))}
    stems = {match[1] for match in maps.values() if match[2] == "labels"}
    ours = {name for name, match in maps.items() if match[1] in stems}
    ours |= {f"{match[1]}.png" for match in maps.values() if match[2] == "flags"}
    return [p for p in files if p.name.lower().endswith(suffixes) and p.name not in ours]


def folders_in(folder: Path) -> list[Path]:
    return [folder / entry.name for entry in _entries(folder) if entry.is_dir()]


class Locator:
    """Finds the files that a sheet in `folder` names, though it was written on another system."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def _step(self, folder: Path, name: str) -> Path | None:
        if (folder / name).exists():
            return folder / name
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for entry in _entries(folder) if folder.is_dir() else []:
                listing.setdefault(name_key(entry.name), []).append(entry.name)
        found = self._listings[folder].get(name_key(name), [])
        return folder / found[0] if len(found) == 1 else None

    def _walk(self, parts: tuple[str, ...]) -> Path | None:
        path: Path | None = self._folder
        for part in parts:
            path = path and self._step(path, part)
        return path

    def __call__(self, text: str) -> Path:
        """A path with a drive stands for its longest end that exists here. It may not exist."""
        plain = self._folder / text.strip('"').replace("\\", "/")
        if plain.exists():
            return plain
        written = PureWindowsPath(text.strip('"'))
        if not written.drive:
            return (None if written.root else self._walk(written.parts)) or plain
        ends = (self._walk(written.parts[start:]) for start in range(1, len(written.parts)))
        return next(filter(None, ends), plain)
