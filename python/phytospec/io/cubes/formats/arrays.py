"""Finding the cube and its wavelengths among a file's arrays, by shape, values and name."""

import re
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.cubes.chunked import ChunkedSource, as_lines_samples_bands, in_axis_order
from phytospec.io.cubes.raw import RawFile, stored_as
from phytospec.io.cubes.registry import CubeFormat
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.cubes.variables import (
    ARRAY_SUFFIXES,
    Variable,
    choose,
    list_variables,
    read_whole,
)
from phytospec.io.geography import Geography, from_map_info
from phytospec.io.guards import MOST_BANDS, check_chunks, check_cube, reading
from phytospec.io.listing import files_in
from phytospec.io.wavelengths import are_wavelengths, to_nanometres

_WAVELENGTHS = re.compile(r"wav|lambda|^wv?ls?(_|$)|^bands?$|cent(er|re)|(^|_)nm$", re.IGNORECASE)
_NOT_WAVELENGTHS = re.compile(r"fwhm|width|number|^(x|y|lat|lon|row|col|time)(_|$)", re.IGNORECASE)
_NOT_THE_SCENE = re.compile(
    r"white|dark|mask|label|^gt|_gt|rgb|preview|quality|flag", re.IGNORECASE
)
_NO_DATA = "data_ignore_value", "_fillvalue", "missing_value", "nodata"


def _last_name(variable: Variable) -> str:
    return re.split(r"[/.]", variable.name)[-1]


def _wavelengths(
    path: Path, cube: Variable, variables: list[Variable]
) -> tuple[Floats | None, str]:
    listed = [
        Variable(name, value.shape, value.dtype, value.__getitem__, {})
        for name, value in cube.attributes.items()
        if isinstance(value, np.ndarray)
    ]
    found: dict[bool, dict[bytes, tuple[Variable, Floats]]] = {True: {}, False: {}}
    for each in (*variables, *listed):
        size, name = prod(each.shape), _last_name(each)
        is_list = size in each.shape and size in cube.shape and 1 < size <= MOST_BANDS
        if is_list and each.dtype.kind in "iuf" and not _NOT_WAVELENGTHS.search(name):
            values: Floats = read_whole(path, each).ravel().astype(np.float64)
            is_named = bool(_WAVELENGTHS.search(name))
            # A rising spectrum could pass for micrometres, so those need a name.
            if are_wavelengths(values) and (is_named or values.min() > 100):
                values = to_nanometres(values)
                found[is_named][values.round(2).tobytes()] = each, values
    best = list((found[True] or found[False]).values())
    if not best:
        return None, ""
    return best[0][1], choose(path, "list of wavelengths", [each for each, _ in best], []).name


def _order(shape: tuple[int, ...], wavelengths: Floats | None) -> str:
    axes = [
        axis for axis in (2, 0, 1) if wavelengths is not None and shape[axis] == len(wavelengths)
    ]
    return ("bls", "lbs", "lsb")[axes[0] if axes else 2]


def _number(attributes: dict[str, Any], *names: str) -> float | None:
    return next(
        (float(np.ravel(attributes[name])[0]) for name in names if name in attributes), None
    )


def _geography(path: Path, variables: list[Variable]) -> Geography | None:
    """NEON keeps ENVI's words in arrays of their own."""
    texts = {}
    for each in variables:
        if (name := _last_name(each).lower()) in ("map_info", "epsg code") and prod(
            each.shape
        ) == 1:
            text = read_whole(path, each).item()
            texts[name] = text.decode() if isinstance(text, bytes) else str(text)
    place = from_map_info(texts.get("map_info", ""))
    code = texts.get("epsg code", "")
    return replace(place, epsg=int(code)) if place and code.isdecimal() else place


def _read_arrays(path: Path, name: str | None, given: Floats | None) -> StoredCube:
    kind, variables = list_variables(path)
    cubes = [each for each in variables if len(each.shape) == 3 and each.dtype.kind in "iuf"]
    if name is not None:
        cubes = [each for each in cubes if name in (each.name, _last_name(each))]
    scenes = [each for each in cubes if not _NOT_THE_SCENE.search(_last_name(each))]
    wanted = "cube (an array of three axes)" if name is None else f"cube called {name}"
    chosen = choose(path, wanted, scenes or cubes, variables)
    with reading(path, f"{kind} file"):
        wavelengths, source = (
            (None, "") if given is not None else _wavelengths(path, chosen, variables)
        )
        order = _order(chosen.shape, wavelengths if given is None else given)
        shape = as_lines_samples_bands(chosen.shape, order)
        check_cube(path, shape, chosen.dtype)
        data: RawFile | ChunkedSource | None
        data = stored_as(path, chosen.offset, chosen.dtype, chosen.shape, order)
        if data is None:
            chunks = chosen.chunks and as_lines_samples_bands(chosen.chunks, order)
            check_chunks(path, shape, chunks or shape, chosen.dtype)
            decode = partial(in_axis_order, chosen.read, order)
            data = ChunkedSource(path, shape, chosen.dtype, decode, chunks)
        cube = StoredCube(kind, (path,), data)
        cube.wavelengths, cube.geography = wavelengths, _geography(path, variables)
        cube.no_data = _number(chosen.attributes, *_NO_DATA)
        cube.offset = _number(chosen.attributes, "add_offset") or 0
        # NEON's factor is a divisor, such as 10000. NetCDF's multiplies, as 0.0001 does.
        factor = _number(chosen.attributes, "scale_factor", "reflectance_scale_factor") or 1
        cube.scale = max(factor, 1 / factor)
    axes = {"l": "lines", "s": "samples", "b": "bands"}
    cube.notes = [f"The cube is {chosen.name}, as {', '.join(axes[axis] for axis in order)}."]
    if source:
        cube.notes.append(f"The wavelengths are from {source}.")
    return cube


class ArrayFile(CubeFormat):
    suffixes = ARRAY_SUFFIXES
    precedence = 20
    has_variables = True

    def find_in(self, folder: Path) -> list[Path]:
        files = files_in(folder, self.suffixes)
        return [path for path in files if "wavelength" not in path.stem.casefold()]

    def open(self, path: Path, variable: str | None, wavelengths: Floats | None) -> StoredCube:
        return _read_arrays(path, variable, wavelengths)
