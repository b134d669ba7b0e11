"""Photographs, as cubes of three bands, or of one if they are grey."""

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
        image, orientation = read_photograph(path)
        source = ChunkedSource(path, image.shape, image.dtype, image.__getitem__)
        cube = StoredCube("photograph", (path,), source, orientation=orientation)
        if orientation != 1:
            cube.notes.append("It is turned as its EXIF orientation says.")
        return cube
