"""The cases, which are lines of text. A file of `cases/` is played from top to bottom.

    bot.pause bot_id=$new        an RPC method
    read_file path=$file         a tool
    botharness bot show $new     a command
    + group.create … => club=channel_id     not timed; and `$club` is now that field of its answer
    ! approval                   something that the `Scene` does, not timed
    - botharness serve: why      left out

`$name` is one of the `Scene`'s usual values, or else the last field of that name in any answer. A
required parameter that a line does not give is `$` and its name. A query needs no line if the usual
values are enough for it.
"""

import json
import shlex
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

import typer
from msgspec import Struct, structs

from actors.host.root import TOOLS
from gateway import methods
from gateway.cli.main import create_app
from gateway.rpc import registry

PROGRAM = "botharness"
USUAL = ("bot_id", "channel_id", "session_id", "message_id", "message_ids", "model", "text")

_CASES = Path(__file__).with_name("cases")


class Kind(StrEnum):
    METHOD = "method"
    TOOL = "tool"
    COMMAND = "command"
    ACTION = "action"


class Part(StrEnum):
    METHODS = "methods"
    TOOLS = "tools"
    COMMANDS = "commands"
    WHOLE = "whole"  # What reads or writes all of a profile by its nature.


class Case(Struct, frozen=True):
    label: str
    kind: Kind
    name: str
    words: list[str]
    timed: bool
    keeps: dict[str, str]

    def argv(self, values: Mapping[str, Any]) -> list[str]:
        return [*self.name.split()[1:], *(Template(word).substitute(values) for word in self.words)]

    def params(self, values: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: f"${name}" for name in required()[self.name]} | _pairs(self.words)
        return {name: _value(text, values) for name, text in given.items()}


@cache
def required() -> dict[str, list[str]]:
    """Every method, tool and command, with the parameters that a case need not spell out."""
    return {
        **{
            name: [each.name for each in structs.fields(m.signature.parameters) if each.required]
            for name, m in methods.every().items()
        },
        **{
            tool.name: json.loads(tool.spec.parameters).get("required", [])
            for tools in TOOLS.values()
            for tool in tools
        },
        **{name: [] for name in _commands(typer.main.get_command(create_app()), PROGRAM)},
    }


def cases(part: Part) -> list[Case]:
    written = [_parse(line) for line in _lines(part) if not line.startswith("-")]
    if part is not Part.METHODS:
        return written
    unwritten = [
        _parse(name)
        for name, method in methods.every().items()
        if method.kind is registry.Kind.QUERY and set(required()[name]) <= set(USUAL)
        if not any(case.timed and case.label == name for case in written)
    ]
    return [*unwritten, *written]


def left_out() -> dict[str, str]:
    """With the reason for each."""
    lines = [line[2:] for part in Part for line in _lines(part) if line.startswith("-")]
    parted = (line.partition(": ") for line in lines)
    return {name: why for names, _, why in parted for name in names.split(", ")}


def _lines(part: Part) -> list[str]:
    lines = (_CASES / f"{part}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _parse(line: str) -> Case:
    label, _, kept = line.lstrip("+! ").partition(" => ")
    words, length = shlex.split(label), 1
    if line.startswith("!"):
        kind = Kind.ACTION
    elif words[0] == PROGRAM:
        kind = Kind.COMMAND
        length = next((n for n in (4, 3) if " ".join(words[:n]) in required()), 2)
    else:
        kind = Kind.METHOD if "." in words[0] else Kind.TOOL
    name, timed = " ".join(words[:length]), line[0] not in "+!"
    return Case(label, kind, name, words[length:], timed, _pairs(kept.split()))


def _pairs(words: list[str]) -> dict[str, str]:
    return {name: text for name, _, text in (word.partition("=") for word in words)}


def _value(text: str, values: Mapping[str, Any]) -> Any:
    if text.startswith("$") and text[1:].isidentifier():
        return values[text[1:]]
    text = Template(text).substitute(values)
    try:
        return json.loads(text)
    except ValueError:
        return text


def _commands(command: Any, name: str) -> Iterator[str]:
    if not hasattr(command, "commands"):
        yield name
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{name} {word}")
