"""Type aliases that the whole package shares."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from pandas import DataFrame

    from phytospec.data.cube import Cube
    from phytospec.data.spectra import Spectra
    from phytospec.data.study import Study

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type PathLike = str | os.PathLike[str]
type Window = tuple[slice, slice, slice]  # Lines, samples and bands, each with both ends.
type CubeSource = "Cube | Study | PathLike | ArrayLike | Sequence[CubeSource]"
type DataSource = "Spectra | DataFrame | CubeSource | Sequence[DataSource]"


class Image(Protocol):
    """An array, or something too large to be one, whose lines are read by a slice."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, lines: Any, /) -> Array: ...
