"""All that the command prints. No text is ever taken for markup or for a terminal's commands."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, TextIO

import msgspec

from harness.quoting import clip

if TYPE_CHECKING:
    from rich.console import Console

# Control characters but tab and newline, and those that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPE_COLUMNS = 10_000
_LEAST_WRAPPED_COLUMNS = 20


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str, file: TextIO | None = None) -> None:
    print(printable(text), file=file, flush=True)


def remark(text: str) -> None:
    """For the person and not for the pipe: standard error."""
    say(text, sys.stderr)


def print_json(value: object) -> None:
    text = msgspec.json.format(msgspec.json.encode(value)).decode()
    say(_UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def open_console() -> "Console":
    from rich.console import Console

    # In a pipe, a row stays on one line for `grep`.
    width = None if sys.stdout.isatty() else _PIPE_COLUMNS
    return Console(markup=False, emoji=False, highlight=False, width=width)


@dataclass(frozen=True)
class Table:
    """Without headers it lists the fields of one thing, and leaves out those that are None."""

    rows: Sequence[Sequence[object]]
    headers: Sequence[str] = ()
    if_empty: str = ""
    cursor: str | None = None  # Where the next page starts.

    def print(self) -> None:
        if not self.rows:
            say(self.if_empty)
            return
        console = open_console()
        if not self.headers or self._fits(console.width):
            self._print_grid(console)
        else:
            for row in self.rows:
                Table(list(zip(self.headers, row, strict=True))).print()
                say("")
        if self.cursor:
            say(f"For more, add --cursor={self.cursor}")

    def _fits(self, width: int) -> bool:
        """Only the last column wraps, so that ids and addresses can be copied."""
        from rich.cells import cell_len

        columns = zip(self.headers, *self.rows, strict=True)
        *fixed, last = (max(cell_len(_cell(value)) for value in column) for column in columns)
        return sum(fixed) + 2 * len(fixed) + min(last, _LEAST_WRAPPED_COLUMNS) <= width

    def _print_grid(self, console: "Console") -> None:
        """Rich's own tables take a millisecond a row, which is too long for a large team."""
        from rich.cells import cell_len, set_cell_size
        from rich.text import Text

        shown = [row for row in self.rows if self.headers or row[-1] is not None]
        grid = [list(map(_cell, row)) for row in filter(None, [self.headers, *shown])]
        widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)][:-1]
        indent = sum(widths) + 2 * len(widths)
        room, lines = max(1, console.width - indent), []
        for *fixed, last in grid:
            start = "".join(
                set_cell_size(text.replace("\n", " "), width + 2)
                for text, width in zip(fixed, widths, strict=True)
            )
            if cell_len(last) > room or not last.isprintable():
                wrapped = Text(last).wrap(console, room, overflow="fold")
                last = f"\n{' ' * indent}".join(line.plain for line in wrapped)
            lines += [line.rstrip(" ") for line in (start + last).split("\n")]
        if self.headers:
            console.print(lines.pop(0), style="bold")
        print(*lines, sep="\n")


def _cell(value: object) -> str:
    return "" if value is None else printable(str(value))


def excerpt(text: str, limit: int = 60) -> str:
    return clip(" ".join(text.split()), limit)


def when(seconds: float, zone: tzinfo | None = None) -> str:
    """By this machine's clock, or else in `zone`, which it then names."""
    moment = datetime.fromtimestamp(seconds, zone)
    day = "" if moment.date() == datetime.now(zone).date() else f"{moment:%Y-%m-%d} "
    return f"{day}{moment:%H:%M %Z}".rstrip()


def listed(names: Iterable[str], limit: int = 8, *, total: int = 0) -> str:
    """As in "Ada, Bo and Cy", or "Ada, Bo and 98 more". With `total`, `names` are the first."""
    words = list(names)
    if (total := total or len(words)) > limit:
        words[limit - 1 :] = [f"{total - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def are(names: Sequence[str]) -> str:
    """As in "Ada is" or "Ada and Bo are"."""
    return f"{listed(names, 3)} {'is' if len(names) == 1 else 'are'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
