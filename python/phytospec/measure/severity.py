"""Which classes count as disease."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from phytospec.aliases import Array

# One class, or several: as a list, or as text with commas.
ClassNames: TypeAlias = str | int | float | Iterable[str | int | float] | None

SMALLEST_LESION = 4  # Pixels. Smaller specks are mostly noise.
_HEALTHY_NAMES = ("healthy", "control", "0", "0.0")


def named_healthy(classes: Array) -> tuple[int, ...]:
    """The position of the class called healthy, control or 0, if there is just one."""
    named = [i for i, name in enumerate(classes) if str(name).casefold() in _HEALTHY_NAMES]
    return tuple(named) if len(named) == 1 else ()


class Severity(NamedTuple):
    """Severity is the share of a leaf that is not `healthy`, leaving out `ignore`."""

    healthy: tuple[int, ...]  # Positions among the classes. Empty if there is no severity.
    ignore: tuple[int, ...]

    @classmethod
    def default(cls, classes: Array) -> "Severity":
        return cls(named_healthy(classes) if len(classes) == 2 else (), ())

    def choose(self, classes: Array | None, healthy: ClassNames, ignore: ClassNames) -> "Severity":
        """Replace whichever of the two is given."""
        chosen = Severity(
            self.healthy if healthy is None else _positions("healthy", healthy, classes),
            self.ignore if ignore is None else _positions("ignore", ignore, classes),
        )
        if set(chosen.healthy) & set(chosen.ignore):
            raise ValueError("A class cannot be both healthy and ignored.")
        return chosen

    def diseased(self, count: int) -> list[int]:
        return [i for i in range(count) if i not in self.healthy + self.ignore]

    def describe(self, classes: Array) -> str:
        def names(positions: Iterable[int]) -> str:
            return ", ".join(str(classes[i]) for i in positions) or "none"

        if not self.healthy:
            return "No class is named as healthy, so each class's share is given, and no severity."
        ignored = f" Left out: {names(self.ignore)}." if self.ignore else ""
        return (
            "Severity is the diseased share of a leaf's pixels. Counted as diseased: "
            f"{names(self.diseased(len(classes)))}. "
            f"Counted as healthy: {names(self.healthy)}.{ignored}"
        )


def _positions(option: str, given: Any, classes: Array | None) -> tuple[int, ...]:
    if classes is None:
        raise ValueError(f"{option} names classes, but this model predicts a number.")
    names = [str(name) for name in classes]
    found: list[int] = []
    for item in map(str, [given] if np.isscalar(given) else given):
        for name in [item] if item in names else item.split(","):
            matches = [i for i, known in enumerate(names) if known == name] or [
                i for i, known in enumerate(names) if known.casefold() == name.strip().casefold()
            ]
            if len(matches) != 1:
                raise ValueError(
                    f"{option}: {name!r} is not one of the classes {', '.join(names)}."
                )
            found += matches
    return tuple(sorted(set(found)))
