"""Targets: classes or numbers, as columns, and in folds."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Indices
from phytospec.kernels.folds import Folds


class Splitter(Protocol):
    """A scikit-learn splitter, such as `GroupKFold`."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


type Task = Literal["classify", "regress"]

UNSUPERVISED = "unsupervised"  # The task of a model that learns without a target.
_MOST_NUMBERED_CLASSES = 10


def number_classes(names: Array) -> tuple[Array, Indices]:
    """The sorted classes, and each sample's place among them."""
    classes, numbers = np.unique(names, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes[0]}. At least two are needed.")
    return classes, numbers


def indicators(numbers: Indices) -> Floats:
    """One-hot targets. Two classes need only the second column: the first is its mirror image."""
    one_hot = (numbers[:, None] == np.arange(numbers.max() + 1)).astype(np.float64)
    return one_hot[:, 1:] if one_hot.shape[1] == 2 else one_hot


def splits(cv: Folds | Splitter, X: Array, targets: Floats, groups: ArrayLike | None) -> Folds:
    """Let a scikit-learn splitter stand for `cv`. The result can be read more than once."""
    if not hasattr(cv, "split"):
        return list(cv) if isinstance(cv, Iterator) else cv
    y = targets[:, 0] if targets.shape[1] == 1 else targets.argmax(axis=1)
    return list(cv.split(X, y, groups))


def infer_task(targets: Array, task: str | None = None) -> str:
    """Text, and whole numbers with at most 10 distinct values, are classes. `task` overrules."""
    if task not in (None, "classify", "regress"):
        raise ValueError(f"task must be 'classify' or 'regress', not {task!r}.")
    if task is not None:
        return task
    if targets.dtype.kind == "O":
        targets = np.array(targets.tolist())
    if targets.dtype.kind not in "iuf":
        return "classify"
    distinct = np.unique(targets)
    few_whole = len(distinct) <= _MOST_NUMBERED_CLASSES and (distinct % 1 == 0).all()
    return "classify" if few_whole else "regress"
