"""The `phytospec` command: it parses, calls and shows."""

import atexit
import gc
import io
import logging
import sys
import warnings

import click

from phytospec import __version__
from phytospec.cli.help import Program
from phytospec.cli.tasks import TASKS
from phytospec.diagnostics import in_words


def _show_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from phytospec import _core

        print(f"phytospec {__version__} ({_core.instruction_set()})")
        context.exit()


def _program() -> Program:
    version = click.Option(
        ["--version"],
        is_flag=True,
        expose_value=False,
        callback=_show_version,
        help="Show the version and the instruction set.",
    )
    return Program(
        TASKS,
        params=[version],
        help="Hyperspectral plant-disease detection, from raw camera counts to a disease map.",
        epilog="For a command's example and options, run: phytospec COMMAND --help",
    )


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(200_000)  # The collector would search the libraries many times as they load.
    atexit.register(gc.freeze)  # And again as the process ends.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A class name must not fail on a plain terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("phytospec"), logging.StreamHandler(sys.stdout)
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            _program().main(sys.argv[1:] if arguments is None else arguments, "phytospec")
    except Exception as error:  # A user gets a message, never a traceback.
        sys.exit(f"Error: {in_words(error)}")
    finally:
        log.removeHandler(handler)
