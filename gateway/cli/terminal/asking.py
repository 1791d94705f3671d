"""What the command reads from its user: answers on a terminal, and text from files and pipes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from getpass import getpass
from pathlib import Path
from typing import TextIO

import typer

from gateway.cli.terminal.output import printable, remark
from harness.errors import Refusal

STDIN = Path("-")


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(question: str, default: str | None = None) -> str:
    """Without a default, it asks until there is an answer."""
    shown = printable(f"{question} [{default}]" if default else question)
    return str(typer.prompt(shown, default, show_default=False, err=True)).strip()


def ask_secret(question: str) -> str:
    """The answer may be empty. Unlike Typer's prompt, this turns echo off before it asks."""
    return getpass(f"{question}: ").strip()


def confirm(question: str, *, default: bool | None = True) -> bool:
    """Without a default, it asks until there is an answer."""
    return typer.confirm(printable(question), default=default, err=True)


def choose(question: str, choices: Sequence[str], default: int) -> int:
    """The index of the choice."""
    numbers = [str(number) for number in range(1, len(choices) + 1)]
    for number, choice in zip(numbers, choices, strict=True):
        remark(f"  {number}. {choice}")
    while (answer := ask(question, numbers[default])) not in numbers:
        remark(f"Type a number from 1 to {len(choices)}.")
    return numbers.index(answer)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file, or standard input for `-`. A BOM is dropped, and CRLF reads as a newline."""
    name = "Standard input" if path == STDIN else str(path)
    source = sys.stdin.fileno() if path == STDIN else path
    try:
        with open(source, encoding="utf-8-sig", closefd=path != STDIN) as file:
            yield file
    except UnicodeDecodeError as error:
        raise Refusal(
            "invalid-params",
            f"{name} is not UTF-8 text ({error.reason} 0x{error.object[error.start]:02x}). "
            "Save it as UTF-8, not as UTF-16 or a legacy encoding.",
        ) from None


def read_text(path: Path) -> str:
    try:
        with open_text(path) as file:
            return file.read()
    except OSError as error:
        raise Refusal(
            "invalid-params", f"Cannot read {path}: {error.strerror}. Check the path."
        ) from None
