"""The layout of `--help`: commands by task, and each command's example and usual options."""

from collections.abc import Callable
from typing import Any, NamedTuple

from typer.core import TyperCommand, TyperGroup

from phytospec.options.cubes import CubeOptions


class Command(NamedTuple):
    function: Callable[..., None]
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


def command_layout(command: Command) -> type[TyperCommand]:
    """Typer's own panels would need rich, which is slow to import."""

    class Layout(TyperCommand):
        def collect_usage_pieces(self, ctx: Any) -> list[str]:
            arguments = [each for each in self.params if each.param_type_name == "argument"]
            return [*(_row(each)[0] for each in arguments), "[OPTIONS]"]

        def format_help(self, ctx: Any, formatter: Any) -> None:
            formatter.write_text(" ".join((self.help or "").split()))
            with formatter.section("Example"):
                formatter.write(f"  {ctx.command_path} {command.example}\n")
            formatter.write_paragraph()
            self.format_usage(ctx, formatter)
            arguments = [each for each in self.params if each.param_type_name == "argument"]
            _write_section(formatter, "Arguments", [_row(each) for each in arguments])
            rows = {each.name: _row(each) for each in self.params if each not in arguments}
            usual = [rows.pop(name) for name in command.usual.split()]
            of_cubes = [rows.pop(name) for name in CubeOptions.about() if name in rows]
            _write_section(formatter, "Usual options", usual)
            _write_section(formatter, "Options that describe the cubes", of_cubes)
            _write_section(formatter, "Other options", list(rows.values()))

    return Layout


def program_layout(tasks: dict[str, dict[str, Command]]) -> type[TyperGroup]:
    class Layout(TyperGroup):
        def format_commands(self, ctx: Any, formatter: Any) -> None:
            width = max(len(name) for commands in tasks.values() for name in commands)
            for task, commands in tasks.items():
                rows = [(name.ljust(width), each.purpose) for name, each in commands.items()]
                _write_section(formatter, task, rows)

    return Layout
