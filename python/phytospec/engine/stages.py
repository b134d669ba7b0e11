"""Stages: what a fitted step does to one spectrum, as plain data in float64.

Tables, cubes and model files all use this one description. Saved names and field names are part
of the model file format.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from phytospec import _core
from phytospec.aliases import Floats, Indices

# A file can name only these, so it cannot run code.
SAVED_STAGES: "dict[str, type[Stage]]" = {}


class Stage:
    """Turns `inputs` values for each pixel into `outputs` values.

    A dataclass that gives `saved_as` can be kept in a model file, under that name.
    """

    inputs: int
    saved_as: ClassVar[str | None] = None

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        cls.saved_as = saved_as
        if saved_as is not None:
            SAVED_STAGES[saved_as] = cls

    @property
    def outputs(self) -> int:
        return self.inputs

    def lowered(self) -> "list[Stage]":
        """The same function, in native stages if it has such a form."""
        return [self]


class NativeStage(Stage, ABC):
    """A stage that the C++ runner applies to tiles, inside the fused pass."""

    @abstractmethod
    def append_to(self, program: _core.Program32) -> None:
        """Call `_append` with its operation in `cpp/runner/operations`."""

    def _append(self, program: _core.Program32, operation: str, **fields: object) -> None:
        program.append(operation, self.inputs, self.outputs, **fields)


def compiled(kind: type[_core.Program32], inputs: int, stages: Iterable[Stage]) -> _core.Program32:
    program = kind(inputs)
    for stage in stages:
        if not isinstance(stage, NativeStage):
            raise ValueError(f"{type(stage).__name__} cannot run inside a fused pass.")
        stage.append_to(program)
    return program


class BlockStage(Stage, ABC):
    """A stage that Python applies to blocks of finite spectra, between two fused passes."""

    @abstractmethod
    def __call__(self, rows: Floats) -> Floats: ...

    def write(self, rows: Floats, out: Floats) -> None:
        out[...] = self(rows)


@dataclass(eq=False)
class Affine(NativeStage, saved_as="Affine"):
    """Output i is `bias[i] + weights[i] @ x[starts[i] : starts[i] + width]`."""

    inputs: int
    starts: Indices
    weights: Floats  # (outputs, width)
    bias: Floats

    @classmethod
    def banded(
        cls, inputs: int, starts: ArrayLike, weights: ArrayLike, bias: ArrayLike = 0
    ) -> Self:
        weights = np.asarray(weights, np.float64)
        rows = len(weights)
        return cls(inputs, np.full(rows, starts, np.intp), weights, np.full(rows, bias, np.float64))

    @classmethod
    def dense(cls, matrix: Floats, bias: ArrayLike = 0) -> Self:
        """`matrix` is (outputs, inputs)."""
        return cls.banded(matrix.shape[1], 0, matrix, bias)

    @classmethod
    def pick(cls, inputs: int, bands: Indices) -> Self:
        return cls.banded(inputs, bands, np.ones((len(bands), 1)))

    @classmethod
    def diagonal(cls, scale: Floats, bias: ArrayLike = 0) -> Self:
        return cls.banded(len(scale), np.arange(len(scale)), scale[:, None], bias)

    @classmethod
    def means(cls, inputs: int, firsts: Indices, stops: Indices) -> Self:
        """Output i is the mean of `x[firsts[i] : stops[i]]`."""
        sizes = stops - firsts
        starts = np.minimum(firsts, inputs - sizes.max())
        columns = starts[:, None] + np.arange(sizes.max())
        inside = (columns >= firsts[:, None]) & (columns < stops[:, None])
        return cls.banded(inputs, starts, inside / sizes[:, None])

    @property
    def outputs(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> int:
        return int(self.weights.shape[1])

    @property
    def columns(self) -> Indices:
        """The input that each weight multiplies."""
        return self.starts[:, None] + np.arange(self.width)

    @property
    def is_pick(self) -> bool:
        return self.width == 1 and bool((self.weights == 1).all()) and not self.bias.any()

    def matrix(self) -> Floats:
        matrix = np.zeros((self.outputs, self.inputs))
        np.put_along_axis(matrix, self.columns, self.weights, axis=1)
        return matrix

    @property
    def flat_gain(self) -> float | None:
        """For a filter, 1 if flat spectra pass unchanged and 0 if they vanish. Otherwise None."""
        if self.width == 1:
            return None
        sums, sizes = self.weights.sum(axis=1), np.abs(self.weights).sum(axis=1)
        return next(
            (gain for gain in (0.0, 1.0) if (abs(sums - gain) <= 1e-12 * sizes).all()), None
        )

    def append_to(self, program: _core.Program32) -> None:
        self._append(
            program,
            "affine",
            starts=self.starts,
            weights=self.weights,
            bias=self.bias,
            flat_gain=self.flat_gain,
        )


@dataclass(eq=False)
class NormalVariate(NativeStage, saved_as="NormalVariate"):
    """SNV: `(x - mean(x)) / std(x, ddof)`. A flat spectrum becomes zero."""

    inputs: int
    ddof: int

    def append_to(self, program: _core.Program32) -> None:
        self._append(program, "snv", degrees_of_freedom=max(1, self.inputs - self.ddof))


@dataclass(eq=False)
class ScatterCorrection(NativeStage, saved_as="ScatterCorrection"):
    """MSC: `(x - b) / k` for the least-squares `x = k * reference + b`.

    Where k is 0, as for a flat spectrum, every band becomes the reference's mean.
    """

    inputs: int
    reference: Floats

    @property
    def slope_weights(self) -> Floats:
        """k is their dot product with x."""
        centred = self.reference - self.reference[0]
        centred -= centred.mean()
        return centred / ((centred * centred).sum() or 1.0)

    def append_to(self, program: _core.Program32) -> None:
        mean = float(self.reference.mean())
        self._append(program, "msc", slope_weights=self.slope_weights, reference_mean=mean)


@dataclass(eq=False)
class Quotient(NativeStage):
    """`x[:-1] / x[-1] + bias`, or `bias` where `x[-1]` is 0. Only the planner makes these."""

    inputs: int
    bias: Floats

    @property
    def outputs(self) -> int:
        return self.inputs - 1

    def append_to(self, program: _core.Program32) -> None:
        self._append(program, "quotient", bias=self.bias)


@dataclass(eq=False)
class Detrending(NativeStage, saved_as="Detrending"):
    """Subtracts a spectrum's mean, and its projections on some orthonormal, centred curves."""

    inputs: int
    curves: Floats  # (order, bands)

    def append_to(self, program: _core.Program32) -> None:
        self._append(program, "detrend", curves=self.curves)


@dataclass(eq=False)
class Absorbance(NativeStage, saved_as="NegativeLogarithm"):
    """`-log10(max(x, floor))`"""

    inputs: int
    floor: float

    def append_to(self, program: _core.Program32) -> None:
        self._append(program, "absorbance", floor=self.floor)


@dataclass(eq=False)
class Sum(NativeStage, saved_as="Sum"):
    """Adds up what several chains of native stages make of the same spectrum."""

    inputs: int
    branches: list[list[Stage]]

    @property
    def outputs(self) -> int:
        return self.branches[0][-1].outputs

    def append_to(self, program: _core.Program32) -> None:
        chains = [compiled(type(program), self.inputs, branch) for branch in self.branches]
        self._append(program, "sum", branches=chains)


@dataclass(eq=False)
class Softmax(NativeStage, saved_as="Softmax"):
    inputs: int

    def append_to(self, program: _core.Program32) -> None:
        self._append(program, "softmax")
