"""The `phytospec` command: it parses, calls and shows."""

import atexit
import gc
import io
import logging
import sys
import warnings

import typer

from phytospec import __version__
from phytospec.cli.help import command_layout, program_layout
from phytospec.cli.options import with_flags
from phytospec.cli.tasks import COMMANDS, TASKS
from phytospec.diagnostics import in_words


def _show_version(wanted: bool) -> None:
    if wanted:
        from phytospec import _core

        print(f"phytospec {__version__} ({_core.instruction_set()})")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version and the instruction set."
    ),
) -> None:
    """Hyperspectral plant-disease detection, from raw camera counts to a disease map."""


def _app(arguments: list[str]) -> typer.Typer:
    """Making flags takes time, so a command that is named is the only one made."""
    app = typer.Typer(
        cls=program_layout(TASKS),
        epilog="For a command's example and options, run: phytospec COMMAND --help",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        command = COMMANDS[name]
        app.command(name, cls=command_layout(command))(with_flags(command.function))
    return app


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # The collector would search the libraries many times as they load.
    atexit.register(gc.freeze)  # And again as the process ends.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A class name must not fail on a plain terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("phytospec"), logging.StreamHandler(sys.stdout)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            arguments = sys.argv[1:] if arguments is None else arguments
            _app(arguments)(arguments, prog_name="phytospec")
    except Exception as error:  # A user gets a message, never a traceback.
        sys.exit(f"Error: {in_words(error)}")
    finally:
        log.removeHandler(handler)
