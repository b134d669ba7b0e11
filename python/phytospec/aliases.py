"""Type aliases that the whole package shares."""

import os
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type PathLike = str | os.PathLike[str]
type Window = tuple[slice, slice, slice]  # Lines, samples and bands, each with both ends.


class Image(Protocol):
    """An array, or something too large to be one, whose lines are read by a slice."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, lines: Any, /) -> Array: ...
