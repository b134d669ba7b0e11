"""Which classes count as disease."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array

# One class, or several: as a list, or as text with commas.
type ClassNames = str | int | float | Iterable[str | int | float] | None

_HEALTHY_NAMES: tuple[str, ...] = ("healthy", "control", "0", "0.0")
_NOT_BLADE = "background", "glare", "panel", "pot", "shade", "shadow", "soil", "stem", "vein"


def is_not_blade(name: str) -> bool:
    return name.casefold().removesuffix("s") in _NOT_BLADE


def named_healthy(classes: Array) -> tuple[int, ...]:
    """The position of the class called healthy, control or 0, if there is just one."""
    named = [i for i, name in enumerate(classes) if str(name).casefold() in _HEALTHY_NAMES]
    return tuple(named) if len(named) == 1 else ()


class Severity(NamedTuple):
    """Severity is the share of a leaf that is not `healthy`, leaving out `ignore`."""

    healthy: tuple[int, ...]  # Positions among the classes. Empty if there is no severity.
    ignore: tuple[int, ...]

    @classmethod
    def of_training(
        cls,
        classes: Array | None,
        healthy: ClassNames,
        ignore: ClassNames,
        roles: Mapping[str, str] = {},
    ) -> "Severity":
        """What is not given goes by the classes' `roles`, and else by their names."""
        by_name = cls._by_names(classes, healthy, ignore)
        if classes is None or not roles:
            return by_name
        found = {place: roles.get(str(name).casefold()) for place, name in enumerate(classes)}
        found = {place: "ignored" if own == "background" else own for place, own in found.items()}

        def having(role: str, otherwise: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(
                i for i, own in found.items() if own == role or (not own and i in otherwise)
            )

        well = having("healthy", by_name.healthy) if healthy is None else by_name.healthy
        if ignore is not None:
            return cls(tuple(i for i in well if i not in by_name.ignore), by_name.ignore)
        return cls(well, tuple(i for i in having("ignored", by_name.ignore) if i not in well))

    @classmethod
    def _by_names(
        cls, classes: Array | None, healthy: ClassNames, ignore: ClassNames
    ) -> "Severity":
        chosen = cls((), ()).choose(classes, healthy, ignore)
        if classes is None:
            return chosen
        free = {
            place: str(name).casefold()
            for place, name in enumerate(classes)
            if place not in chosen.healthy + chosen.ignore
        }
        # Whoever names the healthy class has also thought of shadows and veins.
        is_left_out = is_not_blade if healthy is None else "background".__eq__
        left_out = tuple(place for place, name in free.items() if is_left_out(name))
        if ignore is not None or len(classes) - len(left_out) < 2:
            left_out = ()
        rest = {place: name for place, name in free.items() if place not in left_out}
        names = _HEALTHY_NAMES if 2 in (len(rest), len(classes)) else ("healthy",)
        if len(rest) == 2 and not any(map(is_not_blade, rest.values())):
            names += ("leaf",)
        named = tuple(place for place, name in rest.items() if name in names)
        is_settled = healthy is not None or len(named) != 1
        return cls(chosen.healthy if is_settled else named, chosen.ignore + left_out)

    def choose(self, classes: Array | None, healthy: ClassNames, ignore: ClassNames) -> "Severity":
        """Replace whichever of the two is given."""
        well = self.healthy if healthy is None else _positions("healthy", healthy, classes)
        still_ignored = tuple(place for place in self.ignore if place not in well)
        chosen = Severity(
            well, still_ignored if ignore is None else _positions("ignore", ignore, classes)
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
