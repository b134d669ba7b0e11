"""What `cube[...]` takes."""

from typing import Any

import numpy as np

from phytospec.aliases import Indices


def _as_slice(index: Any, size: int, axis: str) -> slice:
    if isinstance(index, int | np.integer):
        if not -size <= index < size:
            raise IndexError(f"{index} is outside the cube's {size} {axis}.")
        return slice(index % size, index % size + 1)
    if not isinstance(index, slice):
        raise ValueError(f"A window's {axis} are a slice or a number, not {type(index).__name__}.")
    if not range(size)[index]:
        raise ValueError(f"The window holds none of the cube's {size} {axis}.")
    return index


def window_of(key: Any, shape: tuple[int, int, int]) -> tuple[slice, slice, Indices | None]:
    """The lines, the samples, and the bands unless they are all wanted."""
    parts = list(key) if isinstance(key, tuple) else [key]
    gap = next((at for at, part in enumerate(parts) if part is ...), len(parts))
    del parts[gap : gap + 1]
    parts[gap:gap] = [slice(None)] * (3 - len(parts))
    if len(parts) != 3:
        raise IndexError("A cube has three axes: lines, samples and bands.")
    bands = np.atleast_1d(np.arange(shape[2])[parts[2]])
    if bands.ndim != 1 or not len(bands):
        raise ValueError(f"The window must hold some of the cube's {shape[2]} bands.")
    return (
        _as_slice(parts[0], shape[0], "lines"),
        _as_slice(parts[1], shape[1], "samples"),
        None if np.array_equal(bands, np.arange(shape[2])) else bands,
    )
