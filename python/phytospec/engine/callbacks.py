"""Compiling a user's function of one spectrum into a C function, for the runner to call."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError
from numba.np.numpy_support import carray

from phytospec.aliases import Array
from phytospec.engine.pixels import float_type


@lru_cache(maxsize=32)
def _compiled(function: Callable[..., Any]) -> Any:
    plain = getattr(function, "py_func", function)
    # A wrong index must be an error, and a dead pixel's division by zero must not be.
    return numba.njit(plain, boundscheck=True, error_model="numpy")


def count_outputs(function: Callable[..., Any], example: Array) -> int:
    try:
        answer = np.asarray(_compiled(function)(example.astype(float_type(example.dtype))))
    except (NumbaError, TypeError) as error:
        raise ValueError(f"Numba cannot compile the PixelFunction. {error}") from error
    except Exception as error:
        raise ValueError(f"The PixelFunction raised {error!r}.") from error
    if answer.ndim > 1 or answer.size == 0 or answer.dtype.kind not in "biuf":
        raise ValueError("A PixelFunction returns a number, or a tuple or 1-D array of numbers.")
    return answer.size


@numba.njit
def _one(value: Any) -> Any:
    return (value,)


@numba.njit
def _several(values: Any) -> Any:
    return values


@numba.njit
def _as_array(values: Any) -> Any:
    return np.array(values)


@lru_cache(maxsize=32)
def compile_for_runner(function: Callable[..., Any], dtype: Any, inputs: int, outputs: int) -> Any:
    """A C function of (spectrum, result). It returns 1 on failure: it cannot raise."""
    compiled, element = _compiled(function), numba.from_dtype(dtype)
    compiled.compile((element[::1],))
    returned = compiled.overloads[element[::1],].signature.return_type
    if isinstance(returned, types.BaseTuple):
        sequence = _several if isinstance(returned, types.UniTuple) else _as_array
    else:
        sequence = _one if isinstance(returned, types.Number | types.Boolean) else _several

    @numba.njit
    def run(spectrum: Any, result: Any) -> int:
        values = sequence(compiled(spectrum))
        if len(values) != outputs:
            return 1
        for index in range(outputs):
            result[index] = values[index]
        return 0

    def entry(spectrum: Any, result: Any) -> int:
        try:
            return run(carray(spectrum, inputs), carray(result, outputs))
        except Exception:
            return 1

    return numba.cfunc(types.intc(types.CPointer(element), types.CPointer(element)))(entry)
