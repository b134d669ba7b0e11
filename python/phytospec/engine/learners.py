"""Stages for models that are not linear: activations, kernel machines, neighbours and trees.

Saved names and field names are part of the model file format.
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from phytospec import _core
from phytospec.aliases import Array, Floats
from phytospec.engine.stages import BlockStage, NativeStage

ACTIVATIONS = ("relu", "tanh", "logistic")
MOST_NEIGHBOURS: int = _core.MOST_NEIGHBOURS


@dataclass(eq=False)
class Activation(NativeStage, saved_as="Activation"):
    inputs: int
    function: str

    def append_to(self, program: _core.Program32) -> None:
        if self.function not in ACTIVATIONS:
            raise ValueError(f"There is no activation {self.function!r}.")
        self._append(program, self.function)


@dataclass(eq=False)
class Power(NativeStage, saved_as="Power"):
    inputs: int
    degree: int

    def append_to(self, program: _core.Program32) -> None:
        self._append(program, "power", degree=self.degree)


@dataclass(eq=False)
class _Table(NativeStage):
    """A stage whose outputs are a mix of the rows of `values`."""

    inputs: int
    values: Floats  # (rows, outputs)

    @property
    def outputs(self) -> int:
        return int(self.values.shape[1])


@dataclass(eq=False)
class GaussianKernel(_Table, saved_as="GaussianKernel"):
    """`bias + sum_i exp(-gamma * |x - points[i]|^2) * values[i]`"""

    points: Floats
    gamma: float
    bias: Floats

    def centred(self) -> tuple[float, Floats]:
        """A usual likeness to subtract from each term, and the bias that makes up for it.

        A wide kernel finds every point nearly alike, so its weights are large and cancel. Their
        running sum would lose the answer's last digits in float32.
        """
        level = float(np.float32(np.exp(-2 * self.gamma * self.points.var(axis=0).sum())))
        return level, self.bias + level * self.values.sum(axis=0)

    def append_to(self, program: _core.Program32) -> None:
        level, bias = self.centred()
        self._append(
            program,
            "gaussian_kernel",
            points=self.points,
            values=self.values,
            bias=bias,
            gamma=self.gamma,
            level=level,
        )


@dataclass(eq=False)
class Neighbours(_Table, saved_as="Neighbours"):
    """The mean of the values of the `count` nearest points; `by_distance`, weighted by 1 / d."""

    points: Floats
    count: int
    by_distance: bool

    def append_to(self, program: _core.Program32) -> None:
        self._append(
            program,
            "neighbours",
            points=self.points,
            values=self.values,
            count=self.count,
            by_distance=self.by_distance,
        )


@dataclass(eq=False)
class Forest(_Table, saved_as="Forest"):
    """The mean of the values that decision trees reach. `op::Node` in C++ defines a node."""

    bounds: Array  # Each tree's first leaf and first split, then the end of the last tree.
    thresholds: Floats
    features: Array
    children: Array  # (nodes, 2)

    def append_to(self, program: _core.Program32) -> None:
        words = self.thresholds.astype(np.float32).view(np.uint32), self.features, self.children
        nodes = np.column_stack(words)
        self._append(program, "forest", bounds=self.bounds, nodes=nodes, values=self.values)


def _classes_of(pairs: int) -> int:
    return (1 + isqrt(1 + 8 * pairs)) // 2


@dataclass(eq=False)
class Vote(NativeStage, saved_as="Vote"):
    """From a margin for each pair of classes (i before j, positive for i) to each class's log odds.

    They are sums of the margins' log sigmoids, except that the class with most votes is put ahead.
    """

    inputs: int

    @property
    def outputs(self) -> int:
        return _classes_of(self.inputs)

    def append_to(self, program: _core.Program32) -> None:
        self._append(program, "vote")


@dataclass(eq=False)
class Coupling(BlockStage, saved_as="Coupling"):
    """From each pair's probability of i over j to the classes' (Wu, Lin and Weng, 2004)."""

    inputs: int

    @property
    def outputs(self) -> int:
        return _classes_of(self.inputs)

    def __call__(self, rows: Floats) -> Floats:
        classes = self.outputs
        first, second = np.triu_indices(classes, 1)
        wins = np.zeros((len(rows), classes, classes))
        wins[:, first, second] = rows.clip(1e-7, 1 - 1e-7)
        wins[:, second, first] = 1 - wins[:, first, second]
        quadratic = -wins * wins.swapaxes(1, 2)
        quadratic[:, range(classes), range(classes)] = (wins**2).sum(axis=1)
        # The minimum of p Q p with p adding up to 1. Adding 1 to Q keeps it, and makes Q regular.
        shares = np.linalg.solve(quadratic + 1, np.ones((len(rows), classes, 1)))[..., 0].clip(0)
        return shares / shares.sum(axis=1, keepdims=True)
