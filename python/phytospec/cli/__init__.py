"""The `phytospec` command: it parses, calls and shows."""

import gc
import io
import logging
import sys
import warnings
from typing import Any

import typer

from phytospec import __version__
from phytospec.cli import commands, files, mapping, studying
from phytospec.cli.demo import demo, simulate
from phytospec.diagnostics import in_words

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    simulate,
    files.info,
    files.convert,
    commands.extract,
    commands.train,
    commands.evaluate,
    commands.predict,
):
    app.command()(command)
app.command("map")(mapping.map_cubes)
for command in (mapping.view, studying.compare, studying.explain, studying.recipe, studying.grid):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from phytospec import _core

        print(f"phytospec {__version__} ({_core.instruction_set()})")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version and the instruction set."
    ),
) -> None:
    """Hyperspectral plant-disease detection, from raw camera counts to a disease map."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # The collector would search the libraries many times as they load.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A class name must not fail on a plain terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("phytospec"), logging.StreamHandler(sys.stdout)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="phytospec")
    except Exception as error:  # A user gets a message, never a traceback.
        sys.exit(f"Error: {in_words(error)}")
    finally:
        log.removeHandler(handler)
