"""The sweep leaves nothing out without saying why. `test_query_plans.py` plays its cases."""

import typer

from benchmarks.sweep import script
from benchmarks.sweep.script import Kind, Part
from gateway.cli.main import create_app

CASES = [case for part in Part for case in script.cases(part)]


def test_every_method_tool_and_command_has_a_case_or_a_reason():
    """Add a line to a file of benchmarks/sweep/cases/."""
    timed = {case.name for case in CASES if case.timed} - {"botharness --help"}
    assert sorted(script.required().keys() ^ (timed | script.left_out().keys())) == []
    assert timed & script.left_out().keys() == set()


def test_every_command_of_the_sweep_exists_with_those_options():
    root = typer.main.get_command(create_app())
    for case in CASES:
        if case.kind is Kind.COMMAND and case.name in script.required():
            command = root
            for word in case.name.split()[1:]:
                command = command.commands[word]
            known = {
                flag for param in command.params for flag in param.opts + param.secondary_opts
            } | {"--"}
            assert {word for word in case.words if word.startswith("--")} <= known, case.label
