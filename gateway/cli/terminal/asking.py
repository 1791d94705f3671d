"""What the command reads from its user: answers on a terminal, and text from files and pipes."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from getpass import getpass
from pathlib import Path
from typing import TextIO

import typer

from gateway.cli.terminal.output import printable, remark
from harness import decoding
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
def open_stdin() -> Iterator[TextIO]:
    """As UTF-8. A BOM is dropped, and CRLF reads as a newline."""
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as file:
            yield file
    except UnicodeDecodeError as error:
        raise Refusal(
            "invalid-params",
            f"Standard input is not UTF-8 text ({error.reason} "
            f"0x{error.object[error.start]:02x}). Convert it to UTF-8.",
        ) from None


def read_text(path: Path) -> str:
    """A file in any encoding, or standard input for `-`. CRLF reads as a newline."""
    try:
        if path == STDIN:
            with open_stdin() as file:
                return file.read()
        decoded = decoding.decode(path.read_bytes())
    except OSError as error:
        raise Refusal(
            "invalid-params", f"Cannot read {path}: {error.strerror}. Check the path."
        ) from None
    if decoded is None:
        raise Refusal("invalid-params", f"{path} is binary. Save it as plain text.")
    return io.StringIO(decoded.text, newline=None).read()
