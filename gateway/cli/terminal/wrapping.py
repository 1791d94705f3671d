"""Wrapping that also suits scripts written without spaces, which Rich takes for one long word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.text import Text

from gateway.cli.terminal.output import printable

_CJK = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_CLOSING = "\u3001\u3002\u300b\u300d\u300f\u3011\uff01\uff09\uff0c\uff1a\uff1b\uff1f"
# What stays together: one CJK character or one word, with the punctuation that must not lead a row.
_PIECE = re.compile(f" *(?:[{_CJK}]|[^ {_CJK}]+)[{_CLOSING}]*")


@dataclass(frozen=True)
class WrappedText:
    text: str
    style: str = ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows = (row for line in self._lines() for row in _wrap(line, options.max_width))
        yield Text("\n".join(rows), self.style)

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(1, max(map(cell_len, self._lines())))

    def _lines(self) -> list[str]:
        return printable(self.text).rstrip().expandtabs(4).split("\n")


def _wrap(line: str, width: int) -> Iterator[str]:
    row, used = "", 0
    for piece in _PIECE.findall(line):
        if row and used + cell_len(piece) > width:
            yield row
            row, used, piece = "", 0, piece.lstrip(" ")
        if cell_len(piece) > width:
            *full, piece = chop_cells(piece, width)
            yield from full
        row, used = row + piece, used + cell_len(piece)
    yield row
