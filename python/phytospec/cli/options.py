"""The arguments that commands share, and the making of flags from declared options."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from phytospec.options.declaring import Options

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


def _flags(kind: type[Options]) -> list[inspect.Parameter]:
    flags = []
    for field in fields(kind):
        about = kind.about()[field.name]
        if about.flag is not None:
            hint = about.flag if field.default is not None else about.flag | None
            flag = Option(help=about.help, metavar=_PLACEHOLDERS.get(about.flag))
            annotation = Annotated[hint, flag]  # type: ignore[valid-type]
            flags.append(
                inspect.Parameter(
                    field.name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=field.default,
                    annotation=annotation,
                )
            )
    return flags


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a flag for each option, in the place of each parameter that takes `Options`."""
    signature = inspect.signature(command)
    groups: dict[str, type[Options]] = {}
    parameters = []
    for name, parameter in signature.parameters.items():
        kind = parameter.annotation
        if isinstance(kind, type) and issubclass(kind, Options):
            groups[name] = kind
            parameters += _flags(kind)
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, kind in groups.items():
            values[name] = kind(**{key: values.pop(key) for key in kind.about() if key in values})
        command(**values)

    parameters.sort(key=lambda parameter: parameter.kind)
    vars(run)["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
