"""Colour photographs, as cubes of three bands."""

from pathlib import Path

from phytospec.aliases import Floats
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.cubes.registry import CubeFormat
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.images import PHOTOGRAPH_SUFFIXES, read_photograph


class Photograph(CubeFormat):
    suffixes = PHOTOGRAPH_SUFFIXES
    precedence = 50
    takes_wavelength_list = False

    def open(self, path: Path, variable: str | None, wavelengths: Floats | None) -> StoredCube:
        image = read_photograph(path)
        source = ChunkedSource(path, image.shape, image.dtype, image.__getitem__)
        return StoredCube("photograph", (path,), source)
