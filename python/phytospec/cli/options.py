"""The arguments that commands share, and the making of flags from a command's signature."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import click

from phytospec.options.declaring import Options


class Argument(NamedTuple):
    """Annotates a parameter that is given by its position."""

    help: str
    metavar: str | None = None


class Option(NamedTuple):
    """Annotates a parameter that is given by its name. The limits are for whole numbers."""

    help: str
    metavar: str | None = None
    min: int | None = None
    max: int | None = None


Data = Annotated[
    list[Path],
    Argument(
        metavar="DATA...",
        help="Tables of spectra, spectrometer files, or cubes, folders of cubes and study sheets.",
    ),
]
ModelFile = Annotated[Path, Argument(help="A model file that train wrote.")]
OutFile = Annotated[Path, Option(metavar="FILE", help="The file to write.")]
OutFolder = Annotated[Path, Option(metavar="FOLDER", help="The folder to write to.")]

_PLACEHOLDERS = {Path: "FILE", int: "N", float: "NUMBER", str: "TEXT", list[str]: "NAMES"}


class _DescribedArgument(click.Argument):
    help: str


def _as_list(_: click.Context, __: click.Parameter, values: tuple[Any, ...]) -> list[Any] | None:
    return list(values) or None


def _parameter(name: str, hint: Any, about: Argument | Option, default: Any) -> click.Parameter:
    if isinstance(hint, UnionType):  # With None.
        hint = get_args(hint)[0]
    is_list = get_origin(hint) is list
    kind = get_args(hint)[0] if is_list else hint
    settings: dict[str, Any] = {"metavar": about.metavar, "callback": _as_list if is_list else None}
    settings["type"] = click.Path(path_type=Path, readable=False) if kind is Path else kind
    if default is inspect.Parameter.empty:
        settings["required"] = True
    else:
        settings["default"] = default
    if isinstance(about, Argument):
        argument = _DescribedArgument([name], nargs=-1 if is_list else 1, **settings)
        argument.help = about.help
        return argument
    if about.min is not None or about.max is not None:
        settings["type"] = click.IntRange(about.min, about.max)
    words = name.replace("_", "-")
    flag = f"--{words}/--no-{words}" if kind is bool else f"--{words}"
    return click.Option([flag, name], help=about.help, multiple=is_list, **settings)


def _flags(kind: type[Options]) -> Iterator[click.Parameter]:
    for field in fields(kind):
        about = kind.about()[field.name]
        if about.flag is not None:
            option = Option(about.help, _PLACEHOLDERS.get(about.flag))
            yield _parameter(field.name, about.flag, option, field.default)


def with_flags(command: Callable[..., None]) -> tuple[list[click.Parameter], Callable[..., None]]:
    """A command's parameters, and a function that runs it with their values.

    A parameter that takes `Options` gives a flag for each of them.
    """
    groups: dict[str, type[Options]] = {}
    own: list[click.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        hint = parameter.annotation
        if isinstance(hint, type) and issubclass(hint, Options):
            groups[name] = hint
        else:
            kind, about = get_args(hint)
            own.append(_parameter(name, kind, about, parameter.default))

    def run(**values: Any) -> None:
        for name, kind in groups.items():
            values[name] = kind(**{key: values.pop(key) for key in kind.about() if key in values})
        command(**values)

    return [*own, *(flag for kind in groups.values() for flag in _flags(kind))], run
