"""Type aliases that the whole package shares."""

import os
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
PathLike: TypeAlias = str | os.PathLike[str]
Window: TypeAlias = tuple[slice, slice, slice]  # Lines, samples and bands, each with both ends.


class Image(Protocol):
    """An array, or something too large to be one, whose lines are read by a slice."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, lines: Any, /) -> Array: ...
