import shlex
import subprocess
import sys

import click
import pytest

from phytospec.cli import _program
from phytospec.cli.tasks import COMMANDS, TASKS


@pytest.fixture
def help_of(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def printed(*words):
        with pytest.raises(SystemExit, match="0"):
            _program().main([*words, "--help"], "phytospec")
        text = capsys.readouterr().out
        assert max(map(len, text.splitlines())) <= 80
        return text

    return printed


def test_commands_are_listed_by_task(help_of):
    sections = {part.split(":")[0]: part for part in help_of().split("\n\n")}
    for task, commands in TASKS.items():
        assert [line.split()[0] for line in sections[task].splitlines()[1:]] == list(commands)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_leads_with_an_example_that_parses_and_has_every_option(name, help_of):
    text = help_of(name)
    assert text.split("\n\n")[1].startswith(f"Example:\n  phytospec {name}")
    command = _program().get_command(click.Context(_program()), name)
    command.make_context(name, shlex.split(COMMANDS[name].example.split(">")[0]))
    shown = {line.split()[0].replace("[no-]", "") for line in text.splitlines() if line.strip()}
    for each in command.params:
        if each.param_type_name == "option":
            assert shown & {*each.opts, *each.secondary_opts}


def test_usual_options_stand_apart(help_of):
    usual, rest = help_of("train").split("Usual options:")[1].split("\n\n", 1)
    assert "--group" in usual
    assert "--patience" in rest


def test_a_command_loads_no_library_for_its_help():
    command = sys.executable, "-X", "importtime", "-m", "phytospec", "map", "--help"
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "click" in imports
    assert not {"rich", "pydantic", "numpy"}.intersection(imports)
