"""A name for each cube's files."""

from collections import Counter
from pathlib import Path

from phytospec.data.capture import Capture
from phytospec.data.study import Study
from phytospec.io.listing import name_key


def output_names(study: Study) -> dict[Capture, str]:
    """Each cube's file stem. Cubes that share one get their folders' names in front."""
    paths = {c: (c.cube if isinstance(c.cube, Path) else Path(c.name)).absolute() for c in study}
    stems = {capture: path.name if path.is_dir() else path.stem for capture, path in paths.items()}
    names = dict(stems)
    for depth in range(1, 4):
        uses = Counter(name_key(name) for name in names.values())
        for capture, path in paths.items():
            if uses[name_key(names[capture])] > 1:
                names[capture] = "_".join([*path.parent.parts[1:][-depth:], stems[capture]])
    taken: set[str] = set()
    for capture, name in names.items():
        copy = 1
        while name_key(names[capture]) in taken:
            copy += 1
            names[capture] = f"{name}_{copy}"
        taken.add(name_key(names[capture]))
    return names
