"""MAT, HDF5 and NumPy files, as lists of named arrays that are not read until asked for."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array
from phytospec.io.guards import check_packed, reading

ARRAY_SUFFIXES = (".mat", ".h5", ".hdf5", ".he5", ".hdf", ".nc", ".nc4", ".npy", ".npz")
_MAT_TYPES = {"double": "f8", "single": "f4", "logical": "u1"}


class Variable(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Any], Array]  # Given an index.
    attributes: dict[str, Any]  # By names in lower case, with those of the groups around it.
    offset: int | None = None  # Of its values in the file, if they lie there plainly, in C order.
    chunks: tuple[int, ...] | None = None  # The least that can be read, if not the whole.
    dimensions: tuple[str, ...] = ()  # Their names, in NetCDF.

    @property
    def last_name(self) -> str:
        return re.split(r"[/.]", self.name)[-1]


def _from_hdf5(path: Path, name: str, is_reversed: bool, index: Any) -> Array:
    import h5py

    with h5py.File(path, "r") as file:
        if not is_reversed or index == ():
            values = np.asarray(file[name][index])
        else:
            values = file[name][index[::-1]]
    return values.T if is_reversed else values


def _in_hdf5(path: Path) -> Iterator[Variable]:
    import h5py

    def attributes(item: Any) -> dict[str, Any]:
        own = {key.lower(): item.attrs[key] for key in item.attrs if not key.endswith("_LIST")}
        return own if item.name == "/" else attributes(item.parent) | own

    def dimensions(item: Any) -> tuple[str, ...]:
        is_named = "DIMENSION_LIST" in item.attrs and all(len(dim) for dim in item.dims)
        return tuple(dim[0].name.rpartition("/")[2] for dim in item.dims) if is_named else ()

    with path.open("rb") as start:
        is_matlab = start.read(6) == b"MATLAB"  # It writes its axes in reverse.
    with h5py.File(path, "r") as file:
        names: list[str] = []
        file.visit(names.append)  # Links to other files are not followed.
        for name in names:
            item = file[name]
            # Nor are values that are kept in other files.
            if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual):
                shape, offset = item.shape or (), None if is_matlab else item.id.get_offset()
                read = partial(_from_hdf5, path, name, is_matlab)
                chunks = item.chunks or (1,) * len(shape)
                yield Variable(
                    name,
                    shape[::-1] if is_matlab else shape,
                    item.dtype,
                    read,
                    attributes(item),
                    offset,
                    chunks[::-1] if is_matlab else chunks,
                    dimensions(item),
                )


def _from_classic(path: Path, name: str, index: Any) -> Array:
    from scipy.io import netcdf_file

    with netcdf_file(path) as file:
        return np.array(file.variables[name].data[index])


def _in_classic(path: Path) -> list[Variable]:
    """NetCDF 3."""
    from scipy.io import netcdf_file

    with netcdf_file(path) as file:
        return [
            Variable(
                name,
                each.data.shape,
                each.data.dtype,
                partial(_from_classic, path, name),
                {
                    key.lower(): value
                    for key, value in (file._attributes | each._attributes).items()
                },
                chunks=(1,) * each.data.ndim,
                dimensions=each.dimensions,
            )
            for name, each in file.variables.items()
        ]


def _from_mat(path: Path, name: str, index: Any) -> Array:
    from scipy.io import loadmat

    return np.asarray(loadmat(path, variable_names=[name])[name][index])


def _in_struct(name: str, value: Array) -> Iterator[Variable]:
    if value.dtype.names is None:
        yield Variable(name, value.shape, value.dtype, value.__getitem__, {})
    elif value.size == 1:
        for field in value.dtype.names:
            yield from _in_struct(f"{name}.{field}", np.asarray(value[field].item()))


def _in_mat(path: Path) -> Iterator[Variable]:
    from scipy.io import whosmat

    for name, shape, kind in whosmat(path):
        if kind == "struct" and prod(shape) == 1:
            yield from _in_struct(name, _from_mat(path, name, ()))
        elif kind in ("cell", "char"):
            yield Variable(name, shape, np.dtype(object), partial(_from_mat, path, name), {})
        elif kind in _MAT_TYPES or "int" in kind:
            dtype = np.dtype(_MAT_TYPES.get(kind, kind))
            yield Variable(name, shape, dtype, partial(_from_mat, path, name), {})


def _from_numpy(path: Path, name: str | None, index: Any) -> Array:
    if name is None:
        return np.asarray(np.load(path)[index])
    with np.load(path) as archive:
        return np.asarray(archive[name][index])


def _numpy_variable(path: Path, name: str | None, file: Any) -> Variable:
    npy = np.lib.format
    is_first = npy.read_magic(file) == (1, 0)
    shape, is_fortran, dtype = (
        npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
    )(file)
    offset = None if is_fortran or name is not None else file.tell()
    return Variable(name or path.stem, shape, dtype, partial(_from_numpy, path, name), {}, offset)


def _in_numpy(path: Path) -> Iterator[Variable]:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            yield _numpy_variable(path, None, file)
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                yield _numpy_variable(path, name.removesuffix(".npy"), member)


def list_variables(path: Path) -> tuple[str, list[Variable]]:
    """The format's name, and the file's arrays."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(10)
    walk: Callable[[Path], Iterable[Variable]]
    if suffix in (".npy", ".npz"):
        kind, walk = "NumPy", _in_numpy
    elif suffix == ".mat":
        kind, walk = "MAT", _in_hdf5 if start == b"MATLAB 7.3" else _in_mat
    elif start.startswith(b"CDF"):
        kind, walk = "NetCDF", _in_classic
    else:
        kind, walk = "NetCDF" if suffix in (".nc", ".nc4") else "HDF5", _in_hdf5
    with reading(path.absolute(), f"{kind} file"):
        return kind, list(walk(path.absolute()))


def read_whole(path: Path, variable: Variable) -> Array:
    check_packed(path, prod(variable.shape) * variable.dtype.itemsize)
    with reading(path, "file of arrays"):
        return variable.read(())


def choose(
    path: Path, kind: str, fitting: list[Variable], everything: list[Variable], remedy: str = ""
) -> Variable:
    if len(fitting) == 1:
        return fitting[0]
    listed = ", ".join(f"{each.name} {each.shape}" for each in (fitting or everything)[:20])
    if fitting:
        raise ValueError(f"{path} is ambiguous: its {kind} could be any of {listed}.{remedy}")
    raise ValueError(f"{path} holds no {kind}. Its arrays are: {listed or 'none'}.")
