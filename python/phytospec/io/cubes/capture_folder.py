"""The cubes in a folder, each with the references that a camera saved beside it."""

import re
from pathlib import Path
from typing import NamedTuple

from phytospec.io.cubes.registry import cube_formats
from phytospec.io.listing import folders_in

# Specim's WHITEREF_, DARKREF_ and WHITEDARKREF_, and Headwall's whiteReference and darkReference.
_REFERENCE = re.compile(r"(whitedark|white|dark)[_ -]?ref", re.IGNORECASE)


class Scene(NamedTuple):
    path: Path
    white: Path | None = None
    dark: Path | None = None
    whitedark: Path | None = None  # The dark frame at the white one's exposure.


def _cube_files(folder: Path) -> list[Path]:
    return next(filter(None, (kind.find_in(folder) for kind in cube_formats())), [])


def _reference(scene: Path, candidates: list[Path], is_alone: bool) -> Path | None:
    named = [p for p in candidates if p.stem.casefold().endswith(f"_{scene.stem.casefold()}")]
    fitting = sorted(named, key=lambda path: len(path.stem))[:1] or candidates
    if len(fitting) > 1 or (fitting and not named and not is_alone):
        raise ValueError(
            f"It is not clear which reference goes with {scene}. Give a study sheet that names "
            f"each cube's, such as {fitting[0].name}."
        )
    return fitting[0] if fitting else None


def scenes_in(folder: Path) -> list[Scene]:
    """Those of the folder itself, or else of its `capture` folder."""
    inner = [path for path in folders_in(folder) if path.name.casefold() == "capture"]
    files = _cube_files(inner[0] if inner else folder)
    references: dict[str, list[Path]] = {}
    scenes: list[Path] = []
    for path in files:
        match = None if path == folder else _REFERENCE.match(path.name)
        (references.setdefault(match[1].lower(), []) if match else scenes).append(path)

    def paired(scene: Path, found: list[Path]) -> Path | None:
        # A reference that bears one scene's name does not serve the others.
        is_shared = not any(found[0].stem.endswith(f"_{other.stem}") for other in scenes)
        return _reference(scene, found, is_shared)

    return [
        Scene(scene, **{kind: paired(scene, found) for kind, found in references.items()})
        for scene in scenes
    ]
