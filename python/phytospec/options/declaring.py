"""How an option is declared, and how a function comes to take it as a keyword."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import wraps
from typing import Any, Concatenate, NamedTuple, Protocol, Self, overload

from phytospec.options.documenting import documented


class About(NamedTuple):
    help: str
    flag: Any  # Its type on the command line, or None if it is for Python alone.
    choices: tuple[str, ...]
    limits: tuple[float, float] | None
    accepts: str  # Its type in a docstring, where Python takes more than the flag does.
    in_python: str  # Help that does not apply to the flag.

    def check(self, name: str, value: Any) -> None:
        if value is None:
            return
        if self.choices and value not in self.choices:
            *others, last = self.choices
            raise ValueError(f"{name} must be {', '.join(others)} or {last}, not {value!r}.")
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            raise ValueError(
                f"{name} must be from {self.limits[0]} to {self.limits[1]}, not {value}."
            )


def option(
    default: Any,
    flag: Any,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    limits: tuple[float, float] | None = None,
    accepts: str = "",
    in_python: str = "",
) -> Any:
    about = About(help, flag, choices, limits, accepts, in_python)
    return field(default=default, metadata={"about": about})


@dataclass(frozen=True)
class Options:
    """A subclass may repeat a field, to change its default or to let it be given by position."""

    def __init_subclass__(cls) -> None:
        # Without one, dataclasses writes a docstring, which delays every command.
        cls.__doc__ = cls.__doc__ or cls.__name__

    @classmethod
    def about(cls) -> dict[str, About]:
        if cls not in _ABOUT:
            declared = (each for base in cls.__mro__[-2::-1] for each in fields(base))
            _ABOUT[cls] = {each.name: each.metadata["about"] for each in declared if each.metadata}
        return _ABOUT[cls]

    def __post_init__(self) -> None:
        for name, about in self.about().items():
            if about.choices or about.limits:
                about.check(name, getattr(self, name))

    def given(self, kind: "type[Options]") -> dict[str, Any]:
        """The options of `kind` that are not None."""
        values = ((name, getattr(self, name, None)) for name in kind.about())
        return {name: value for name, value in values if value is not None}

    @classmethod
    def taken_from(cls, other: "Options") -> Self:
        return cls(**{name: value for name, value in vars(other).items() if name in cls.about()})


_ABOUT: dict[type, dict[str, About]] = {}


class _Expander[**Keywords, Declared: Options](Protocol):
    """For type checkers, which then know each keyword's type."""

    @overload
    def __call__[First, Result](
        self, function: Callable[[First, Declared], Result], /
    ) -> Callable[Concatenate[First, Keywords], Result]: ...
    @overload
    def __call__[First, Second, Result](
        self, function: Callable[[First, Second, Declared], Result], /
    ) -> Callable[Concatenate[First, Second, Keywords], Result]: ...
    @overload
    def __call__[First, Second, Third, Result](
        self, function: Callable[[First, Second, Third, Declared], Result], /
    ) -> Callable[Concatenate[First, Second, Third, Keywords], Result]: ...


def takes[**Keywords, Chosen: Options](
    make_options: Callable[Keywords, Chosen],
) -> _Expander[Keywords, Chosen]:
    """Put the fields of some options in the place of a function's last parameter.

    Callers then see explicit keywords, and the function gets them checked, as one object.
    """
    kind: Any = make_options

    def expand(function: Any) -> Any:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()

        @wraps(function)
        def public(*values: Any, **keywords: Any) -> Any:
            leading = list(values[: len(own)])
            for parameter in own[len(leading) :]:
                if parameter.name not in keywords:
                    raise TypeError(f"{function.__name__}() needs the argument {parameter.name!r}.")
                leading.append(keywords.pop(parameter.name))
            for name in keywords.keys() - kind.about().keys():
                raise TypeError(f"There is no argument {name!r}.")
            return function(*leading, kind(*values[len(own) :], **keywords))

        declared = list(inspect.signature(kind).parameters.values())
        vars(public)["__signature__"] = signature.replace(parameters=[*own, *declared])
        public.__doc__ = documented(function.__doc__ or "", declared, kind.about())
        return public

    return expand
