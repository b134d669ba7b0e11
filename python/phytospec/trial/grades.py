"""Scales that turn percentages into grades."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats

TOP_COTTON_GRADE = 3
_USUAL_THRESHOLDS = 3, 10, 25, 50  # A pixel classifier calls 1 or 2% of a healthy leaf diseased.
_MOST_THRESHOLDS = 20


class Scale(NamedTuple):
    """A leaf's grade rises by one for each threshold that its severity exceeds."""

    thresholds: tuple[float, ...]
    first: int

    @classmethod
    def of(cls, thresholds: str | Iterable[float] | None, first: int = 0) -> "Scale":
        listed = _USUAL_THRESHOLDS if thresholds is None else thresholds
        try:
            words = listed.replace("%", "").split(",") if isinstance(listed, str) else listed
            numbers = tuple(map(float, words))
        except (TypeError, ValueError):
            numbers = ()
        rises = all(low < high for low, high in pairwise((*numbers, 100)))
        if not (0 < len(numbers) <= _MOST_THRESHOLDS and numbers[0] >= 0 and rises):
            raise ValueError(
                f"grades must be up to {_MOST_THRESHOLDS} rising percentages from 0 to below 100, "
                f"such as 5,25,50, not {thresholds!r}."
            )
        return cls(numbers, first)

    @property
    def steps(self) -> int:
        return len(self.thresholds)

    def grade(self, severity: ArrayLike) -> Floats:
        severity = np.asarray(severity, np.float64)
        return np.where(
            np.isnan(severity), np.nan, np.searchsorted(self.thresholds, severity) + self.first
        )

    def describe(self) -> str:
        limits = (f"{self.first + at} up to {top:g}%" for at, top in enumerate(self.thresholds))
        return (
            f"Severity grades are {', '.join(limits)} and {self.first + self.steps} above that. "
            f"A leaf has symptoms if its severity is over {self.thresholds[0]:g}%."
        )


def cotton_grade(with_symptoms: ArrayLike, leaves: ArrayLike) -> Floats:
    """0 for no leaves with symptoms, 1 for under 25% of them, 2 for 25 to 50%, and 3 for more."""
    sick, total = np.asarray(with_symptoms), np.asarray(leaves)
    return np.where(total > 0, 1 * (sick > 0) + (4 * sick >= total) + (2 * sick > total), np.nan)
