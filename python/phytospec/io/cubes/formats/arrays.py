"""Finding the cube among a file's arrays, and what the others say of it."""

import re
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.io.band_names import find_band_name, nominal_centres
from phytospec.io.cubes.chunked import ChunkedSource, as_lines_samples_bands, in_axis_order
from phytospec.io.cubes.conventions import Missing, as_text, axis_order, named_band_axis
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
from phytospec.io.cubes.wavelength_lists import find_wavelengths
from phytospec.io.geography import Geography, from_centres, from_map_info
from phytospec.io.guards import check_chunks, check_cube, reading
from phytospec.io.listing import files_in

_NOT_THE_SCENE = re.compile(
    r"white|dark|mask|label|^gt|_gt|rgb|preview|quality|flag|uncertainty", re.IGNORECASE
)


def _order(cube: Variable, wavelengths: Floats | None, listing: Variable | None) -> str:
    names, band = cube.dimensions or ("", "", ""), None
    own = [] if listing is None else listing.dimensions or [listing.last_name]
    if own and own[0] in names:
        band = names.index(own[0])
    elif wavelengths is not None and named_band_axis(names) is None:
        band = next((axis for axis in (2, 0, 1) if cube.shape[axis] == len(wavelengths)), None)
    return axis_order(names, band)


def _number(attributes: dict[str, Any], *names: str) -> float | None:
    return next(
        (float(np.ravel(attributes[name])[0]) for name in names if name in attributes), None
    )


def _lists(path: Path, variables: list[Variable], size: int, *names: str) -> Array | None:
    """The first array of `size` values that has one of the `names`."""
    fitting = (v for v in variables if v.last_name.lower() in names and prod(v.shape) == size)
    return next((read_whole(path, each).ravel() for each in fitting), None)


def _geography(
    path: Path, cube: Variable, order: str, variables: list[Variable]
) -> Geography | None:
    """From a CF grid mapping. NEON keeps ENVI's words in arrays of their own."""
    mapping = as_text(cube.attributes.get("grid_mapping", ""))
    facts = next((each.attributes for each in variables if each.last_name == mapping), None)
    if facts is not None and cube.dimensions:
        x, y = (
            _lists(path, variables, cube.shape[at], cube.dimensions[at].lower())
            for at in (order.index("s"), order.index("l"))
        )
        wkt = as_text(facts.get("crs_wkt", facts.get("spatial_ref", ""))) or None
        return None if x is None or y is None else from_centres(1.0 * x, 1.0 * y, [], wkt)
    words, code = (
        "" if (found := _lists(path, variables, 1, name)) is None else as_text(found)
        for name in ("map_info", "epsg code")
    )
    place = from_map_info(words)
    return replace(place, epsg=int(code)) if place and code.isdecimal() else place


def _source(path: Path, cube: Variable, order: str, missing: Missing) -> RawFile | ChunkedSource:
    shape, dtype = as_lines_samples_bands(cube.shape, order), missing.dtype
    check_cube(path, shape, dtype)
    if missing.is_one_value and (plain := stored_as(path, cube.offset, dtype, cube.shape, order)):
        return plain
    chunks = cube.chunks and as_lines_samples_bands(cube.chunks, order)
    check_chunks(path, shape, chunks or shape, dtype)
    if missing.is_one_value and dtype == cube.dtype:
        return ChunkedSource(path, shape, dtype, partial(in_axis_order, cube.read, order), chunks)
    decode = partial(in_axis_order, partial(_with_nan, cube, missing), order)
    return ChunkedSource(path, shape, np.result_type(dtype, np.float32), decode, chunks)


def _with_nan(cube: Variable, missing: Missing, index: Any) -> Floats:
    return missing.as_nan(cube.read(index))


def _note_bands(path: Path, cube: StoredCube, band_axis: str, variables: list[Variable]) -> None:
    bands = cube.data.shape[2]
    good = _lists(path, variables, bands, "good_wavelengths", "good_bands", "bbl")
    cube.bad_bands = () if good is None else tuple(np.flatnonzero(good == 0).tolist())
    names = _lists(path, variables, bands, band_axis.lower(), "band_names", "band_name")
    cube.name_bands([] if names is None else list(map(as_text, names)))


def _read_planes(planes: list[Variable], index: tuple[slice, ...]) -> Array:
    return np.stack([each.read(index[1:]) for each in planes[index[0]]])


def _of_planes(variables: list[Variable]) -> list[Variable]:
    """NetCDF may have an array for each band, called Band1 or red. Their names come second."""
    images = [each for each in variables if len(each.dimensions) == 2 and each.dtype.kind in "iuf"]
    planes = [each for each in images if re.fullmatch("Band[0-9]+", each.last_name)]
    planes = sorted(planes, key=lambda each: int(each.last_name[4:])) or sorted(
        (each for each in images if find_band_name(each.last_name)),
        key=lambda each: np.ravel(nominal_centres([each.last_name]))[0],  # type: ignore[arg-type]
    )
    packing = "scale_factor", "add_offset", "_fillvalue"
    kinds = {(v.shape, v.dtype, *(str(v.attributes.get(key)) for key in packing)) for v in planes}
    if len(planes) < 2 or len(kinds) > 1:
        return []
    first, names = planes[0], np.array([each.last_name for each in planes])
    cube = first._replace(
        name=f"the stack of {names[0]} to {names[-1]}",
        shape=(len(planes), *first.shape),
        read=partial(_read_planes, planes),
        offset=None,
        chunks=first.chunks and (1, *first.chunks),
        dimensions=("band", *first.dimensions),
    )
    return [cube, Variable("band_names", names.shape, names.dtype, names.__getitem__, {})]


def cubes_among(variables: list[Variable]) -> tuple[list[Variable], list[Variable]]:
    """Those that could be the cube, and all the arrays."""
    if cubes := [each for each in variables if len(each.shape) == 3 and each.dtype.kind in "iuf"]:
        return cubes, variables
    stacked = _of_planes(variables)
    return stacked[:1], [*stacked[1:], *variables]


def _read_arrays(path: Path, name: str | None, given: Floats | None) -> StoredCube:
    kind, variables = list_variables(path)
    cubes, variables = cubes_among(variables)
    if name is not None:
        cubes = [each for each in cubes if name in (each.name, each.last_name)]
    scenes = [each for each in cubes if not _NOT_THE_SCENE.search(each.last_name)]
    wanted = "cube (an array of three axes)" if name is None else f"cube called {name}"
    chosen = choose(path, wanted, scenes or cubes, variables, " Name it with variable.")
    is_netcdf = kind == "NetCDF" or "_ncproperties" in chosen.attributes
    with reading(path, f"{kind} file"):
        found = None if given is not None else find_wavelengths(path, chosen, variables)
        wavelengths, listing = found or (given, None)
        order = _order(chosen, wavelengths, listing)
        missing = Missing.of(chosen.dtype, chosen.attributes, is_netcdf)
        cube = StoredCube(kind, (path,), _source(path, chosen, order, missing))
        if wavelengths is not None and len(wavelengths) == cube.data.shape[2]:
            cube.wavelengths = wavelengths
        cube.geography = _geography(path, chosen, order, variables)
        _note_bands(path, cube, (chosen.dimensions or "???")[order.index("b")], variables)
        cube.no_data = missing.values[0] if missing.is_one_value and missing.values else None
        cube.offset = _number(chosen.attributes, "add_offset") or 0
        # CF's factor multiplies. Elsewhere it may be a divisor, as NEON's 10000 is.
        factor = _number(chosen.attributes, "scale_factor", "reflectance_scale_factor") or 1
        is_cf = is_netcdf and "scale_factor" in chosen.attributes
        cube.scale = 1 / factor if is_cf else max(factor, 1 / factor)
    axes = {"l": "lines", "s": "samples", "b": "bands"}
    cube.notes = [f"The cube is {chosen.name}, as {', '.join(axes[axis] for axis in order)}."]
    if listing and cube.wavelengths is not None:
        cube.notes.append(f"The wavelengths are from {listing.name}.")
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
