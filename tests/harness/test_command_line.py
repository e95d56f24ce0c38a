import inspect
import os
import subprocess
import sys

import pytest
from helpers import ROOT

import harness
from harness.cli import relboard
from harness.version import VERSION

COMMANDS = relboard.commands | relboard.commands["data"].commands
VERBS = {"list": "available", "run": "compare"}


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"data"}))
def test_a_command_passes_on_only_what_its_verb_takes(name):
    """Commands forward their options by name, which no type checker follows."""
    command = COMMANDS[name]
    forwarded = {parameter.name for parameter in command.params}
    forwarded -= set(inspect.signature(command.callback).parameters)
    assert forwarded <= set(inspect.signature(getattr(harness, VERBS.get(name, name))).parameters)


def test_the_package_runs_as_a_module():
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output(
        [sys.executable, "-m", "harness", "--version"], env=environment, text=True
    )
    assert printed == f"relboard {VERSION}\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Commands:"),
        ("data", "inspect"),
        ("run sample", "Missing argument 'SYSTEM'"),
        ("submit sample crf", "Missing option '--out'"),
        ("run sample crf --sweep c", "'c' has no value. Expected KEY=VALUE."),
        ("check --format tex", "'md'"),
    ],
)
def test_bad_usage_exits_with_2(cli, line, message):
    ran = cli(*line.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_an_interrupt_is_not_taken_for_a_failed_check(cli, monkeypatch):
    def interrupted(**_):
        raise KeyboardInterrupt

    monkeypatch.setattr("harness.commands.check.check", interrupted)
    assert cli("check").status == 130
