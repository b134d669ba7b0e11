"""Finding each cube's drawn labels, though the sheet or the cube has another name by now."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path

from phytospec.data.drawn import FILE_NAME, SUFFIX, Drawn, fingerprint, key_of, stem_of
from phytospec.diagnostics import first_few
from phytospec.io.listing import files_in
from phytospec.notices import warn

_log = logging.getLogger("phytospec")
_MOST_SEARCHED = 200_000  # Files.


class _Linker:
    """The drawings in `folder`, and the rows of `cubes` that each belongs to."""

    def __init__(self, folder: Path, cubes: Sequence[tuple[str, Path]]) -> None:
        self.folder, self._cubes = folder, cubes
        files = files_in(folder, ".png") if folder.is_dir() else []
        matches = filter(None, (FILE_NAME.fullmatch(path.name) for path in files))
        self.stems = {match["key"]: match["stem"] for match in matches}
        self.keys: dict[int, str] = {}  # By row.
        self._of_cube = cache(lambda row: fingerprint(cubes[row][1]))
        if self.stems:
            self._link()

    def _link(self) -> None:
        by_name, by_stem = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for row, (name, path) in enumerate(self._cubes):
            by_stem[stem_of(name)].append(row)
            for key in {key_of(name), self._key_here(path)}:
                by_name[key].append(row)
        saved = {key: Drawn.at(self.folder, key).fingerprint for key in self.stems}
        for key in self.stems:
            self._give(key, [r for r in by_name[key] if saved[key] in (None, self._of_cube(r))])
        for key in self.unlinked:
            if saved[key]:
                rows = self._by_content[saved[key]]
                self._give(key, [row for row in rows if row in by_stem[self.stems[key]]] or rows)
        for key in self.unlinked:  # The cube was written anew in its place.
            self._give(key, by_name[key])
        unlinked = defaultdict[str, list[str]](list)
        for key in self.unlinked:
            unlinked[self.stems[key]].append(key)
        for stem, (key, *others) in unlinked.items():  # Format 1 has only the name to go by.
            rows = by_stem[stem]
            is_only_one = not others and len({self._cubes[row][1] for row in rows}) == 1
            if is_only_one and not saved[key] and not self._has_other_cube(key, rows[0]):
                self._give(key, rows)

    def _give(self, key: str, rows: Iterable[int]) -> None:
        for row in rows:
            self.keys.setdefault(row, key)

    def _key_here(self, path: Path) -> str:
        return key_of(Path(os.path.relpath(path, self.folder.parent)).as_posix())

    @cached_property
    def _by_content(self) -> dict[str | None, list[int]]:
        rows = defaultdict(list)
        for row in range(len(self._cubes)):
            rows[self._of_cube(row)].append(row)
        return rows

    @cached_property
    def on_disk(self) -> dict[str, Path]:
        """The files that are still where a drawing says, whether or not the study has them."""
        found, stems, searched = {}, set(self.stems.values()), 0
        for top, folders, files in os.walk(self.folder.parent):
            for name in (*folders, *files):
                if stem_of(name) in stems:
                    found[self._key_here(Path(top, name))] = Path(top, name)
            if (searched := searched + len(files)) > _MOST_SEARCHED:
                break
        return found

    def _has_other_cube(self, key: str, row: int) -> bool:
        return key in self.on_disk and fingerprint(self.on_disk[key]) != self._of_cube(row)

    @property
    def unlinked(self) -> list[str]:
        return sorted(self.stems.keys() - self.keys.values())

    @property
    def last_edit(self) -> int:
        return max(path.stat().st_mtime_ns for path in files_in(self.folder, ".png"))


def _name_unlinked(folder: Path, keys: list[str]) -> None:
    if keys:
        warn(
            f"{len(keys)} drawings in {folder} match no cube, and are not used: "
            f"{first_few(keys, 10)}. Put their cubes back in the study, or remove them."
        )


def _borrowed(own: Path, cubes: Sequence[tuple[str, Path]]) -> _Linker | None:
    """The drawings of another sheet: one beside this one, or beside the cubes."""
    places = {own.parent.absolute()}
    if len({path.absolute().anchor for _, path in cubes}) == 1:
        common = Path(os.path.commonpath([os.path.abspath(path.parent) for _, path in cubes]))  # noqa: PTH100
        places |= {common, common.parent}
    linkers = []
    for folder in sorted({path for place in places for path in place.glob(f"*{SUFFIX}")}):
        # A name that is relative to another folder says nothing.
        is_beside = folder.parent == own.parent.absolute()
        named = cubes if is_beside else [(str(path.absolute()), path) for _, path in cubes]
        linkers.append(_Linker(own.with_name(folder.name) if is_beside else folder, named))
    fitting = sorted((each for each in linkers if each.keys), key=lambda each: -each.last_edit)
    for each in fitting[:1] or linkers:
        has_sheet = any(each.folder.with_suffix(end).exists() for end in (".csv", ".xlsx"))
        if each.keys or (each.folder.parent == own.parent and not has_sheet):
            _name_unlinked(each.folder, [key for key in each.unlinked if key not in each.on_disk])
    if len(fitting) > 1:
        warn(
            f"These cubes have drawings in {first_few(each.folder for each in fitting)}. The first "
            f"has the latest, and is used. To use another, copy it to {own}."
        )
    elif fitting:
        _log.info(f"The drawn labels are those in {fitting[0].folder}.")
    return fitting[0] if fitting else None


def link_drawn(own: Path, cubes: Sequence[tuple[str, Path]], may_borrow: bool) -> list[Drawn]:
    """Each cube's files, given its name and path. They all lie in one folder, at best `own`."""
    linker = _Linker(own, cubes)
    if linker.stems:
        _name_unlinked(own, linker.unlinked)
    elif may_borrow:
        linker = _borrowed(own, cubes) or linker
    found = []
    for row, (name, _) in enumerate(cubes):
        key, turn = linker.keys.get(row), 0
        while key is None:  # A drawing of another cube may have this one's name.
            free = key_of(name + "/again" * turn)
            key, turn = None if free in linker.stems else free, turn + 1
        found.append(Drawn.at(linker.folder, key))
    return found
