"""Where the built-in grids are."""

import os
import tomllib
from pathlib import Path

from phytospec.aliases import PathLike

CHOICES = Path(__file__).with_name("choices.toml")


def built_in_grids() -> dict[str, tuple[Path, str | None]]:
    """By name, each method's file; and each of its tables' file and name."""
    known: dict[str, tuple[Path, str | None]] = {}
    for path in sorted(set(CHOICES.parent.glob("*.toml")) - {CHOICES}):
        tables = tomllib.loads(path.read_text(encoding="utf-8"))["tables"]
        known |= {path.stem: (path, None)} | {name: (path, name) for name in tables}
    return known


def grid_path(grid: PathLike) -> tuple[Path, str | None]:
    known = built_in_grids()
    path, table = known.get(os.fspath(grid), (Path(grid), None))
    if not path.is_file():
        raise ValueError(
            f"The grid {os.fspath(grid)!r} is neither a file nor built in. The built-in ones are: "
            f"{', '.join(known)}."
        )
    return path, table
