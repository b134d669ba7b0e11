"""The layout of `--help`: commands by task, and each command's example and usual options."""

import pkgutil
import sys
from typing import Any, NamedTuple

import click

from phytospec.cli.options import with_flags
from phytospec.options.cubes import CubeOptions

_INTERRUPTED = 130  # The exit status that shells give for Ctrl-C.


class Command(NamedTuple):
    function: str  # As module:name within `cli`. It is imported only when it is wanted.
    purpose: str  # Its line in the list of commands.
    example: str  # The words that follow its name.
    usual: str = ""  # The options that most runs need, with spaces between.


def _write_section(formatter: Any, heading: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(heading):
            formatter.write_dl(rows, col_max=22)


def _row(parameter: Any) -> tuple[str, str]:
    """An argument's or an option's name, and its help."""
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper(), parameter.help or ""
    if parameter.is_flag:  # Only the form that changes something is shown.
        if parameter.default is None and parameter.secondary_opts:
            return f"--[no-]{parameter.opts[0].removeprefix('--')}", parameter.help
        if parameter.default and parameter.secondary_opts:
            return parameter.secondary_opts[0], f"On by default: {parameter.help}"
        return parameter.opts[0], parameter.help
    text = parameter.help
    if parameter.required:
        text += " Required."
    elif parameter.default not in (None, ""):
        text += f" Default: {parameter.default}."
    return f"{parameter.opts[0]} {parameter.metavar or 'VALUE'}", text


class _Subcommand(click.Command):
    def __init__(self, name: str, command: Command) -> None:
        function = pkgutil.resolve_name(f"phytospec.cli.{command.function}")
        parameters, run = with_flags(function)
        super().__init__(name, callback=run, params=parameters, help=function.__doc__)
        self._command = command
        self._arguments = [each for each in parameters if isinstance(each, click.Argument)]

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*(_row(each)[0] for each in self._arguments), "[OPTIONS]"]

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_text(" ".join((self.help or "").split()))
        with formatter.section("Example"):
            formatter.write(f"  {ctx.command_path} {self._command.example}\n")
        formatter.write_paragraph()
        self.format_usage(ctx, formatter)
        _write_section(formatter, "Arguments", [_row(each) for each in self._arguments])
        rows = {each.name: _row(each) for each in self.params if each not in self._arguments}
        usual = [rows.pop(name) for name in self._command.usual.split()]
        of_cubes = [rows.pop(name) for name in CubeOptions.about() if name in rows]
        _write_section(formatter, "Usual options", usual)
        _write_section(formatter, "Options that describe the cubes", of_cubes)
        _write_section(formatter, "Other options", list(rows.values()))


class Program(click.Group):
    """Lists its commands by task, and makes only the one that is named."""

    def __init__(self, tasks: dict[str, dict[str, Command]], **settings: Any) -> None:
        self._tasks = tasks
        self._known = {name: command for task in tasks.values() for name, command in task.items()}
        # Click suggests these for a mistyped name.
        super().__init__(commands=[click.Command(name) for name in self._known], **settings)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _Subcommand(cmd_name, self._known[cmd_name]) if cmd_name in self._known else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self._known))
        for task, commands in self._tasks.items():
            rows = [(name.ljust(width), each.purpose) for name, each in commands.items()]
            _write_section(formatter, task, rows)
