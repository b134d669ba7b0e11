"""The kinds of cube file that can be opened."""

import pkgutil
from abc import ABC, abstractmethod
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from phytospec.aliases import Floats
from phytospec.io.cubes import formats
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.listing import inputs_in


class CubeFormat(ABC):
    """A subclass in a module of `formats` registers itself."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    # Of the kinds in one folder, the first holds the cubes. The others are previews or masks.
    precedence: ClassVar[int]
    has_variables: ClassVar[bool] = False
    takes_wavelength_list: ClassVar[bool] = True  # From a file that lies beside the cube.

    def can_open(self, path: Path) -> bool:
        return path.suffix.lower() in self.suffixes and path.is_file()

    def find_in(self, folder: Path) -> list[Path]:
        return inputs_in(folder, self.suffixes)

    @abstractmethod
    def open(self, path: Path, variable: str | None, wavelengths: Floats | None) -> StoredCube:
        """Read no pixel yet. `wavelengths` are the user's, and can show which axis has bands."""


@cache
def cube_formats() -> list[CubeFormat]:
    """In their order of precedence."""
    for module in pkgutil.iter_modules(formats.__path__):
        import_module(f"{formats.__name__}.{module.name}")
    kinds: list[type[CubeFormat]] = CubeFormat.__subclasses__()
    return sorted((kind() for kind in kinds), key=lambda each: each.precedence)
