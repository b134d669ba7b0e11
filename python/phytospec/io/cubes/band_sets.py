"""Sorting a folder's grey images into captures, each of which has a file for each band."""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from phytospec.io.band_names import find_band_name
from phytospec.io.cubes.camera_tags import CameraTags
from phytospec.io.guards import reading
from phytospec.io.images import IMAGE_SUFFIXES, is_grey
from phytospec.io.listing import inputs_in, listing_stamp, natural_key

_NUMBER = re.compile(r"([0-9]+(?:\.[0-9]+)?)")
_UNIT = re.compile(r"[ _]?(nm|[uµμ]m)", re.IGNORECASE)
Captures = dict[str, list[Path]]


def _as_name(text: str) -> str:
    """Without a dot, so that no part of it passes for an extension."""
    return re.sub(r"([ _-])[ _-]+", r"\1", text.replace(".", "_")).strip(" _-") or "capture"


def _capture_id(path: Path) -> str | None:
    import tifffile

    with reading(path, "TIFF"), tifffile.TiffFile(path) as tiff:
        return CameraTags(tiff.pages.first).capture


def _by_camera(files: list[Path]) -> Captures:
    tiffs = [path for path in files if path.suffix.lower() in (".tif", ".tiff")]
    if not tiffs or _capture_id(tiffs[0]) is None:
        return {}
    by_id = defaultdict(list)
    for path in tiffs:
        by_id[_capture_id(path)].append(path)
    sets = [paths for key, paths in by_id.items() if key and len(paths) > 1]
    # A capture is named by the words that its files' names share, or else by its first file.
    words = [zip(*(path.stem.split("_") for path in paths), strict=False) for paths in sets]
    names = [_as_name("_".join(each[0] for each in own if len(set(each)) == 1)) for own in words]
    if len(set(names)) < len(sets):
        names = [_as_name(paths[0].stem) for paths in sets]
    return dict(zip(names, sets, strict=True))


def _by_colour(files: list[Path]) -> Captures:
    found = defaultdict[tuple[str, str], dict[float, Path]](dict)
    for path in files:
        if named := find_band_name(path.stem):
            word, centre = named
            rest = path.stem[: word.start()] + path.stem[word.end() :]
            found[_as_name(rest), path.suffix.lower()][centre] = path
    return {
        name: [bands[centre] for centre in sorted(bands)]
        for (name, _), bands in found.items()
        if len(bands) > 1 and is_grey(bands[min(bands)])
    }


def _split_family(family: list[Path]) -> Captures:
    """The band is the number with a unit, or else the last that varies. Others name the capture."""
    parts = [_NUMBER.split(path.stem) for path in family]
    varying = [at for at in range(1, len(parts[0]), 2) if len({each[at] for each in parts}) > 1]
    with_unit = [at for at in varying if _UNIT.match(parts[0][at + 1])]
    band = (with_unit or varying or [1])[-1]
    count = len({each[band] for each in parts})
    if count == len(family):
        return {"": family}
    of_band = [at for at in varying if len({(each[at], each[band]) for each in parts}) == count]
    captures = defaultdict(list)
    for path, each in zip(family, parts, strict=True):
        each[band + 1] = _UNIT.sub("", each[band + 1], 1)
        name = "".join(part for at, part in enumerate(each) if at not in of_band)
        captures[_as_name(name)].append(path)
    return captures


def _by_numbers(folder: Path, files: list[Path]) -> Captures:
    """Of the commonest family of images whose names differ only in their numbers."""
    families = defaultdict(list)
    for path in files:
        families[_NUMBER.sub("0", path.name.casefold())].append(path)
    ranked = sorted(families.values(), key=len, reverse=True)
    if not ranked or len(ranked[0]) < 2 or not is_grey(ranked[0][0]):
        return {}
    if len(ranked) > 1 and 2 * len(ranked[1]) > len(ranked[0]):
        raise ValueError(
            f"{folder} holds two sets of band images, such as {ranked[0][0].name} and "
            f"{ranked[1][0].name}. Give each its own folder."
        )
    return _split_family(ranked[0])


@lru_cache(maxsize=8)
def _captures(folder: Path, _: tuple[Path, float]) -> Captures:
    files = sorted(inputs_in(folder, IMAGE_SUFFIXES), key=natural_key)
    return _by_camera(files) or _by_colour(files) or _by_numbers(folder, files)


def captures_in(folder: Path) -> list[Path]:
    """The folder itself if it holds one. Otherwise each has a path there, though it is no file."""
    names = list(_captures(folder, listing_stamp(folder)))
    return [folder] if len(names) == 1 else [folder / name for name in names]


def band_files(capture: Path) -> list[Path]:
    """In the order of their bands. None of them, if `capture` is not one."""
    folder = capture if capture.is_dir() else capture.parent
    if capture.is_file() or not folder.is_dir() or (capture.suffix and folder != capture):
        return []
    found = _captures(folder, listing_stamp(folder))
    if folder == capture:
        return next(iter(found.values())) if len(found) == 1 else []
    return found.get(capture.name, [])
