"""Where the built-in recipes are."""

import os
from pathlib import Path

from phytospec.aliases import PathLike


def built_in_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def recipe_path(recipe: PathLike) -> Path:
    path = built_in_recipes().get(os.fspath(recipe), Path(recipe))
    if not path.is_file():
        raise ValueError(
            f"The recipe {os.fspath(recipe)!r} is neither a file nor built in. The built-in ones "
            f"are: {', '.join(built_in_recipes())}."
        )
    return path
