"""The cubes in a folder, each with the references that a camera saved beside it."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from phytospec.io.cubes.envi_pairs import has_header, header_of
from phytospec.io.cubes.folder_stamps import folder_stamp
from phytospec.io.cubes.registry import cube_formats
from phytospec.io.listing import files_in, folders_in

# Specim's WHITEREF_, DARKREF_ and WHITEDARKREF_, and Headwall's whiteReference and darkReference.
_REFERENCE = re.compile(r"(whitedark|white|dark)[_ -]?ref", re.IGNORECASE)
_CALIBRATED = "REFLECTANCE_"  # Specim's software may save its own result beside the scene.


class Scene(NamedTuple):
    path: Path
    white: Path | None = None
    dark: Path | None = None
    whitedark: Path | None = None  # The dark frame at the white one's exposure.


def _cube_files(folder: Path) -> list[Path]:
    return next(filter(None, (kind.find_in(folder) for kind in cube_formats())), [])


def _reference(scene: Path, candidates: list[Path], stems: set[str]) -> Path | None:
    """One that bears the name of another scene, among `stems`, does not serve this one."""
    named = [p for p in candidates if p.stem.casefold().endswith(f"_{scene.stem.casefold()}")]
    fitting = sorted(named, key=lambda path: len(path.stem))[:1] or candidates
    is_anothers = not named and fitting[0].stem.partition("_")[2] in stems
    if len(fitting) > 1 or is_anothers:
        raise ValueError(
            f"It is not clear which reference goes with {scene}. Give a study sheet that names "
            f"each cube's, such as {fitting[0].name}."
        )
    return fitting[0]


def _sorted_out(files: list[Path]) -> tuple[list[Path], dict[str, list[Path]]]:
    """The scenes, and the references of each kind."""
    references: dict[str, list[Path]] = {}
    scenes: list[Path] = []
    for path in files:
        match = _REFERENCE.match(path.name)
        if match and not path.is_dir():
            references.setdefault(match[1].lower(), []).append(path)
        else:
            scenes.append(path)
    return scenes, references


def _paired(scene: Path, references: dict[str, list[Path]], stems: set[str]) -> Scene:
    if scene.name.upper().startswith(_CALIBRATED):
        return Scene(scene)
    return Scene(
        scene, **{kind: _reference(scene, found, stems) for kind, found in references.items()}
    )


def scenes_in(folder: Path) -> list[Scene]:
    """Those of the folder itself, or else of its `capture` folder."""
    inner = [path for path in folders_in(folder) if path.name.casefold() == "capture"]
    scenes, references = _sorted_out(_cube_files(inner[0] if inner else folder))
    stems = {path.stem for path in scenes}
    results = {
        path.stem[len(_CALIBRATED) :]: path
        for path in scenes
        if path.name.upper().startswith(_CALIBRATED)
    }
    # Of a raw scene and its result, the raw one shows saturation, if it can be calibrated.
    if "white" in references:
        twins = {path.stem for stem, path in results.items() if stem in stems}
    else:
        twins = set(results)
    return [_paired(scene, references, stems) for scene in scenes if scene.stem not in twins]


@lru_cache(maxsize=8)
def _has_references(folder: Path, _: float) -> bool:
    return any(map(_REFERENCE.match, os.listdir(folder)))  # noqa: PTH208


@lru_cache(maxsize=8)
def _listed(
    folder: Path, suffix: str, _: tuple[Path, float]
) -> tuple[set[str], dict[str, list[Path]]]:
    scenes, references = _sorted_out(files_in(folder, suffix))
    return {path.stem for path in scenes}, references


def scene_of(path: Path) -> Scene:
    """A cube's file, with those references beside it that are plainly its own."""
    if not path.is_file() or _REFERENCE.match(path.name):
        return Scene(path)
    if not _has_references(*folder_stamp(path.parent)):
        return Scene(path)
    is_envi_data = not any(kind.can_open(path) for kind in cube_formats()) and has_header(path)
    own = header_of(path) if is_envi_data else path
    stems, references = _listed(own.parent, own.suffix.lower(), folder_stamp(own.parent))
    try:
        return _paired(own, references, stems)._replace(path=path)
    except ValueError:
        return Scene(path)
