"""Cutting a layout into parts. Each is written on its own, which is why its styles balance."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from actors.providers.markup.dialect import Dialect, Style
from actors.providers.markup.layout import Layout, Run

_JOINER = "\u200d"


def split(layout: Layout, dialect: Dialect) -> list[str]:
    return list(_Splitter(layout, dialect).parts())


class _Splitter:
    def __init__(self, layout: Layout, dialect: Dialect) -> None:
        self._layout = layout
        self._dialect = dialect
        self._text = "".join(run.text for run in layout.runs)
        self._starts = [0, *accumulate(len(run.text) for run in layout.runs)]

    def parts(self) -> Iterator[str]:
        start = 0
        while (start := self._skip_gap(start)) < len(self._text):
            end = self._cut(start, self._furthest(start))
            if self._text[start:end].strip():
                yield self._write(start, end)
            start = end

    def _skip_gap(self, at: int) -> int:
        """Indentation is kept, in code and at the start of a line."""
        text = self._text
        while at < len(text) and text[at] != "\n" and text[at].isspace():
            if self._run_at(at).verbatim:
                break
            at += 1
        while text.startswith("\n", at):
            at += 1
        return at

    def _furthest(self, start: int) -> int:
        """Doubles and then halves, so the work depends on the part and not on the whole text."""

        def overflows(size: int) -> bool:
            return self._dialect.length(self._write(start, start + size)) > self._dialect.limit

        most = min(len(self._text) - start, self._dialect.limit)
        fits, trial = 1, min(256, most)
        while not overflows(trial):
            if trial == most:
                return start + most
            fits, trial = trial, min(2 * trial, most)
        return start + fits + bisect_left(range(fits + 1, trial), True, key=overflows)

    def _cut(self, start: int, end: int) -> int:
        """The best boundary that leaves the part at least a quarter full."""
        text, blocks = self._text, self._layout.block_ends
        if end == len(text):
            return end
        earliest = start + 1 + (end - start) // 4
        before = bisect_right(blocks, end)
        if before and blocks[before - 1] >= earliest:
            return blocks[before - 1]
        for gap, after in (("\n", earliest), (" ", start + 1)):
            at = text.rfind(gap, after, end + 1)
            if at >= earliest or (at > 0 and self._is_short_word(at + 1, end - start)):
                return at
        return next((at for at in range(end, earliest, -1) if self._separable(at)), end)

    def _is_short_word(self, at: int, room: int) -> bool:
        """Whether it could stay whole in the next part, as an address must."""
        following = self._text[at : at + room]
        return len(following) < room or " " in following or "\n" in following

    def _separable(self, at: int) -> bool:
        """An accent stays with its letter, and a composed emoji in one piece."""
        previous, following = self._text[at - 1], self._text[at]
        modifies = unicodedata.category(following) in ("Mn", "Mc", "Me", "Sk", "Cs")
        return not modifies and _JOINER not in (previous, following)

    def _run_at(self, at: int) -> Run:
        return self._layout.runs[bisect_right(self._starts, at) - 1]

    def _write(self, start: int, end: int) -> str:
        if not self._run_at(end - 1).verbatim:
            end = start + len(self._text[start:end].rstrip())
        written: list[str] = []
        current: tuple[Style, ...] = ()
        for index in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)):
            styles = self._layout.runs[index].styles
            text = self._text[max(start, self._starts[index]) : min(end, self._starts[index + 1])]
            escape = next((s.escape for s in reversed(styles) if s.escape), self._dialect.escape)
            written += *_change(current, styles), escape(text)
            current = styles
        return "".join([*written, *_change(current, ())])


def _change(old: tuple[Style, ...], new: tuple[Style, ...]) -> list[str]:
    kept = 0
    while kept < min(len(old), len(new)) and old[kept] == new[kept]:
        kept += 1
    return [style.close for style in reversed(old[kept:])] + [style.open for style in new[kept:]]
