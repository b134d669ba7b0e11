"""Replacing only what phytospec wrote, one run at a time."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from phytospec.diagnostics import first_few
from phytospec.io.atomic import remove_partial_files, replacing, writing
from phytospec.io.images import is_damaged_image
from phytospec.notices import warn

EARLIER = "earlier"  # The folder for what would otherwise be lost.
_LEDGER, _REPORT = ".written", "report.html"
_TABLES = ".csv", ".xlsx"
_SEARCHED_BYTES = 4 << 20

# What only our own files of each kind hold, near their start or their end.
MODEL_MARK = rb"(?s)\APK.{28}model\.json"
PAGE_MARK = rb"<p>Made by phytospec "
ENVI_MARK = rb"description = \{Made by phytospec"
TIFF_MARK = rb'[{ ]"classes": \['


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _bears(path: Path, mark: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_SEARCHED_BYTES)
        file.seek(max(len(start), path.stat().st_size - _SEARCHED_BYTES))
        return re.search(mark, start + file.read()) is not None


def _refuse(foreign: list[Path]) -> None:
    if foreign:
        raise ValueError(
            f"This would overwrite {first_few(foreign)}, which this command did not write. Move "
            f"{'it' if len(foreign) == 1 else 'them'} away, or choose another place for the output."
        )


def refuse_foreign(path: Path, mark: bytes, *companions: Path) -> None:
    """For a single output. If `path` bears `mark`, then it and its `companions` are ours."""
    if not _bears(path, mark):
        _refuse(list(filter(_has_content, (path, *companions))))


def place_to_keep(folder: Path, name: str) -> Path:
    """A free name in the folder of earlier files."""
    wanted = folder / EARLIER / name
    wanted.parent.mkdir(parents=True, exist_ok=True)
    numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
    return next(path for path in numbered if not path.exists()) if wanted.exists() else wanted


def _fingerprint(path: Path) -> str:
    """Images are many and large, so only their size is taken."""
    checksum = zlib.crc32(path.read_bytes()) if path.suffix in _TABLES else 0
    return f"{path.stat().st_size} {checksum}"


class OutputFolder:
    """Knows the files that runs have written in it, by a ledger there.

    A file is entered before it is written, so that a run may be killed at any moment.
    """

    def __init__(self, path: Path, command: str) -> None:
        self.path, self._command, self._ledger = path, command, path / _LEDGER
        # Each name's command, and its fingerprint once that has ended.
        self._entries: dict[str, tuple[str, str]] = {}
        self._claimed: set[str] = set()
        for line in self._ledger.read_bytes().splitlines() if self._ledger.exists() else []:
            with suppress(ValueError, TypeError):  # A killed run may have left half a line.
                name, command, fingerprint = map(str, json.loads(line))
                if not Path(name).anchor and ".." not in Path(name).parts:
                    self._entries[name] = command, fingerprint
        # Results may come without the hidden ledger, as after copying. Their report shows them.
        self._has_unlisted = _REPORT not in self._entries and _bears(path / _REPORT, PAGE_MARK)

    def refuse_foreign(self, names: Iterable[str]) -> None:
        if not self._has_unlisted:
            unknown = (self.path / name for name in names if name not in self._entries)
            _refuse(list(filter(_has_content, unknown)))

    def claim(self, names: Iterable[str]) -> None:
        """Call it before writing. A file that may not be as a run left it is kept."""
        names = [name for name in names if name not in self._claimed]
        self.refuse_foreign(names)
        if edited := list(filter(self._is_edited, names)):
            kept = list(map(self._keep, edited))
            warn(
                f"Files that may have been edited after the last run are kept as {first_few(kept)}."
            )
        self._claimed.update(names)
        self._entries |= dict.fromkeys(names, (self._command, ""))
        with writing(self._ledger), self._ledger.open("a", encoding="ascii") as file:
            file.write("\n" + "\n".join(json.dumps([name, self._command, ""]) for name in names))

    def _is_edited(self, name: str) -> bool:
        if name not in self._entries:
            return _has_content(self.path / name)
        path, (_, fingerprint) = self.path / name, self._entries[name]
        is_changed = bool(fingerprint) and _has_content(path) and _fingerprint(path) != fingerprint
        return is_changed and not is_damaged_image(path)

    def _keep(self, name: str) -> Path:
        return (self.path / name).rename(place_to_keep(self.path, name))

    def stale(self, current: Iterable[str]) -> list[str]:
        """The files of this command's earlier runs that are not among the `current` ones."""
        own = {name for name, (command, _) in self._entries.items() if command == self._command}
        return [name for name in sorted(own.difference(current)) if (self.path / name).is_file()]

    def retire(self, name: str, keep: bool) -> None:
        """Move it to the earlier files or, unless it is to be kept or was edited, delete it."""
        if keep or self._is_edited(name):
            self._keep(name)
        else:
            (self.path / name).unlink()

    def close(self) -> None:
        lines = []
        for name, (command, fingerprint) in sorted(self._entries.items()):
            if (path := self.path / name).is_file():
                fingerprint = _fingerprint(path) if name in self._claimed else fingerprint
                lines.append(json.dumps([name, command, fingerprint]))
        remove_partial_files([self._ledger])
        if not lines:
            self._ledger.unlink(missing_ok=True)
            return
        with suppress(OSError), replacing(self._ledger) as temporary:  # The claims serve as well.
            temporary.write_text("\n".join(lines), "ascii")


@contextmanager
def output_folder(path: Path, command: str) -> Iterator[OutputFolder]:
    """The system ends the lock with the process, however that ends."""
    from filelock import FileLock, Timeout

    is_new, lock_file = not path.exists(), path / f"{_LEDGER}.lock"
    if not is_new and not path.is_dir():
        raise NotADirectoryError(f"{path} is a file. Give a folder to write to.")
    path.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock_file).acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"{path} is in use by another run. Wait until that ends, or choose another folder."
        ) from None
    try:
        with held:
            folder = OutputFolder(path, command)
            try:
                yield folder
            finally:
                folder.close()
                with suppress(OSError):  # Windows does not remove an open file.
                    lock_file.unlink()
    finally:
        if is_new:
            with suppress(OSError):
                path.rmdir()
