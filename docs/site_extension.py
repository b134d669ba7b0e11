"""A Sphinx extension: it links the Markdown pages to the generated ones, and tidies those."""

import io
import re
from contextlib import redirect_stdout, suppress

from sphinx.application import Sphinx

from phytospec.cli import main
from phytospec.cli.tasks import COMMANDS

_HELP_MARK = "<!-- The site adds each command's help here. -->"
_PUBLIC_NAME = r"(?<!\[)`(?:ps\.|phytospec\.|(?=(?:kernels|preprocess|select|models)\.))([\w.]+)`"


def _help(command: str) -> str:
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        main([command, "--help"])
    return f"## {command}\n\n```text\n{printed.getvalue()}```\n"


def _adapt(app: Sphinx, page: str, source: list[str]) -> None:
    if app.env.doc2path(page).suffix != ".md":
        return
    text = source[0].replace("(examples/GALLERY_HEADER.rst)", "(gallery/index.rst)")
    text = re.sub(r"examples/(\w+/\w+)\.py\)", r"gallery/\1.rst)", text)
    text = re.sub(r"\.\./(CHANGELOG|CONTRIBUTING)\.md", lambda name: f"{name[1].lower()}.md", text)
    text = re.sub(
        _PUBLIC_NAME, lambda name: f"{{py:obj}}`{name[0].strip('`')} <phytospec.{name[1]}>`", text
    )
    if _HELP_MARK in text:
        text = text.replace(_HELP_MARK, "\n".join(map(_help, COMMANDS)))
    source[0] = text


def _skip_inherited(app: Sphinx, what: str, name: str, member: object, *_: object) -> bool | None:
    """What every scikit-learn estimator and every named tuple has would bury our own members."""
    is_tuple_field = str(member.__doc__).startswith("Alias for field")
    return is_tuple_field or str(getattr(member, "__module__", "")).startswith("sklearn") or None


def _hide_signature(
    app: Sphinx, what: str, name: str, thing: object, *_: object
) -> tuple[str, None] | None:
    """A class that documents no parameters is made for the user, and not by them."""
    return ("", None) if what == "class" and "Parameters\n" not in (thing.__doc__ or "") else None


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _adapt)
    app.connect("autodoc-skip-member", _skip_inherited)
    app.connect("autodoc-process-signature", _hide_signature)
    return {"parallel_read_safe": True}
