"""The entries that declared options add to a function's docstring."""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phytospec.options.declaring import About

_TYPE_NAMES = {Path: "path", list[str]: "str or list of str"}


def _entry(parameter: inspect.Parameter, about: "About") -> str:
    if about.choices:
        kind = f"{{{', '.join(map(repr, about.choices))}}}"
    else:
        kind = about.accepts or _TYPE_NAMES.get(about.flag) or about.flag.__name__
    default = "optional" if parameter.default is None else f"default={parameter.default!r}"
    # A line for each sentence, since proper wrapping would delay every import.
    text = f"{about.help} {about.in_python}".strip().replace(". ", ".\n    ")
    return f"\n{parameter.name} : {kind}, {default}\n    {text}"


def documented(
    docstring: str, parameters: Sequence[inspect.Parameter], about: "Mapping[str, About]"
) -> str:
    """Options with a position join Parameters, which must come just before Returns."""
    usual = others = ""
    for parameter in parameters:
        if parameter.kind is parameter.KEYWORD_ONLY:
            others += _entry(parameter, about[parameter.name])
        else:
            usual += _entry(parameter, about[parameter.name])
    if others:
        others = f"\n\nOther Parameters\n----------------{others}"
    start, returns, rest = inspect.cleandoc(docstring).partition("\n\nReturns\n")
    return f"{start}{usual}{others}{returns}{rest}"
