"""Finding the wavelengths among a file's arrays, by their shape, values and name."""

import re
from math import prod
from pathlib import Path

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.cubes.conventions import in_units
from phytospec.io.cubes.variables import Variable, choose, read_whole
from phytospec.io.guards import MOST_BANDS
from phytospec.io.wavelengths import are_wavelengths, runs_one_way

_WAVELENGTHS = re.compile(r"wav|lambda|^wv?ls?(_|$)|^bands?$|cent(er|re)|(^|_)nm$", re.IGNORECASE)
_NOT_WAVELENGTHS = re.compile(
    r"fwhm|width|(?<!wave)number|good|^(x|y|lat|lon|latitude|longitude|row|col|time)(_|$)",
    re.IGNORECASE,
)


def find_wavelengths(
    path: Path, data: Variable, variables: list[Variable]
) -> tuple[Floats, Variable] | None:
    """Those that fit an axis of `data`, in nm, and the array that lists them."""
    listed = [
        Variable(name, value.shape, value.dtype, value.__getitem__, {})
        for name, value in data.attributes.items()
        if isinstance(value, np.ndarray) and not name.startswith(("valid_", "actual_", "_"))
    ]
    found: dict[bool, dict[bytes, tuple[Floats, Variable]]] = {True: {}, False: {}}
    for each in (*variables, *listed):
        size, name = prod(each.shape), each.last_name
        is_list = size in each.shape and size in data.shape and 1 < size <= MOST_BANDS
        if not is_list or each.dtype.kind not in "iuf" or _NOT_WAVELENGTHS.search(name):
            continue
        stored, is_named = read_whole(path, each).ravel(), bool(_WAVELENGTHS.search(name))
        units = "1/cm" if "wavenumber" in name.lower() else each.attributes.get("units", "")
        values = in_units(stored, units) if np.isfinite(stored).all() else None
        # A rising spectrum could pass for micrometres, so those need a name.
        is_likely = is_named or (stored.min() > 100 and runs_one_way(stored.astype(np.float64)))
        if values is not None and are_wavelengths(values) and is_likely:
            found[is_named][values.round(2).tobytes()] = values, each
    best = list((found[True] or found[False]).values())
    if len(best) > 1:
        choose(path, "list of wavelengths", [each for _, each in best], [], " Give wavelengths.")
    return best[0] if best else None
