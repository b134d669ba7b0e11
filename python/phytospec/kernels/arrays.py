"""What every array function promises: any leading shape, any strides, `out=`, input unchanged."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats
from phytospec.engine.pixels import as_readable, float_type
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Stage

# Takes a band count and a step's arguments, checks them, and describes the step.
type StageMaker = Callable[..., list[Stage]]


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")
    return int(value)


def as_spectra(x: ArrayLike) -> Array:
    spectra = as_readable(x)
    if spectra.ndim == 0 or spectra.shape[-1] == 0:
        raise ValueError(
            f"Spectra have their bands along the last axis. The shape is {spectra.shape}."
        )
    return spectra


def as_rows(spectra: Array) -> Floats:
    """A dense (n, bands) table of floats. It is a view where possible."""
    return np.ascontiguousarray(spectra, float_type(spectra.dtype)).reshape(-1, spectra.shape[-1])


def as_wavelengths(wavelengths: ArrayLike | None, bands: int) -> Floats | None:
    return None if wavelengths is None else known_wavelengths(wavelengths, bands)


def known_wavelengths(wavelengths: ArrayLike | None, bands: int) -> Floats:
    if wavelengths is None:
        raise ValueError("This step needs the wavelengths of the bands, and they are not known.")
    values = np.array(wavelengths, np.float64)
    if values.shape != (bands,):
        raise ValueError(f"There are {values.size} wavelengths for {bands} bands.")
    if not np.isfinite(values).all():
        raise ValueError("A wavelength is NaN or infinite.")
    return values


def write_result(
    shape: tuple[int, ...], spectra: Array, out: Floats | None, fill: Callable[[Floats], object]
) -> Floats:
    """Have `fill` write a dense array apart from `spectra`, which is `out` itself if it can be."""
    dtype = float_type(spectra.dtype)
    if out is not None:
        if not isinstance(out, np.ndarray) or out.shape != shape or out.dtype != dtype:
            raise ValueError(f"out must be an array of shape {shape} and type {dtype}.")
        if not out.flags.writeable:
            raise ValueError("out is read-only.")
        if out.flags.c_contiguous and out.flags.aligned and not np.may_share_memory(out, spectra):
            fill(out)
            return out
    result = np.empty(shape, dtype)
    fill(result)
    if out is None:
        return result
    out[...] = result
    return out


type _Frozen = tuple[bytes, np.dtype[Any], tuple[int, ...]] | None


class _Step:
    """A step with all its arguments but its curves, such as wavelengths or a reference."""

    def __init__(self, make: StageMaker, shape: tuple[int, ...], *arguments: Hashable) -> None:
        self.make, self.arguments = make, arguments
        self.bands = as_spectra(np.empty(shape)).shape[0]
        self._last: tuple[list[_Frozen], Plan] | None = None

    def plan(self, curves: tuple[Any, ...]) -> Plan:
        frozen: list[_Frozen] = []
        for curve in curves:
            if curve is None:
                frozen.append(None)
            else:
                array = as_readable(curve)
                frozen.append((array.tobytes(), array.dtype, array.shape))
        # Comparing with the last curves is several times as fast as hashing them.
        last = self._last
        if last is None or last[0] != frozen:
            last = self._last = frozen, _plan(self, *frozen)
        return last[1]


_step = lru_cache(maxsize=64, typed=True)(_Step)


@lru_cache(maxsize=64)
def _plan(step: _Step, *curves: _Frozen) -> Plan:
    arrays = [key and np.frombuffer(key[0], key[1]).reshape(key[2]) for key in curves]
    return Plan(step.bands, step.make(step.bands, *step.arguments, *arrays))


def transform(
    make: StageMaker,
    x: ArrayLike,
    out: Floats | None,
    *arguments: Hashable,
    curves: tuple[Any, ...] = (),
) -> Floats:
    """Run the step `make(bands, *arguments, *curves)` on the last axis of `x`.

    Plans are kept, since making one takes far longer than running it on a few spectra.
    """
    spectra = as_readable(x)
    try:
        plan = _step(make, spectra.shape[-1:], *arguments).plan(curves)
    except TypeError as error:
        raise ValueError(f"An argument among {arguments} has the wrong type: {error}") from error
    if out is None:
        return plan.transform(spectra)
    shape = (*spectra.shape[:-1], plan.outputs)
    return write_result(shape, spectra, out, lambda result: plan.transform(spectra, result))
