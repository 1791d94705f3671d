"""Which of one book's keys have been seen so far, in the chat and in entries that fired."""

from collections.abc import Sequence

from harness.roleplay.lore.compiling import CompiledBook
from harness.roleplay.lore.keys import CpuBudget
from harness.roleplay.lore.macros import Macros


class SeenKeys:
    def __init__(
        self, book: CompiledBook, macros: Macros, lines: Sequence[str], allowance: CpuBudget
    ) -> None:
        """`lines` are the messages, newest first."""
        self._indexes = book.indexes(macros, allowance)
        self._lines, self._allowance = lines, allowance
        self._searched: dict[tuple[int, int], bool] = {}
        self.ages: dict[int, int] = {}  # How many messages back each key last occurs, or may.
        self.recursed: set[int] = set()
        self.slow: set[int] = set()
        for age in range(len(lines), 0, -1):
            for index in self._indexes:
                self.ages |= dict.fromkeys(index.scan(lines[age - 1], allowance), age)

    def add(self, text: str) -> set[int]:
        """Scan an entry's text. Returns the keys of which there is news."""
        news = set()
        for index in self._indexes:
            for key in index.scan(text, self._allowance) - self.recursed:
                if key not in index.patterns or self._search(key, text):
                    self.recursed.add(key)
                    news.add(key)
                elif key in self.slow:
                    news.add(key)
        return news

    def in_chat(self, key: int, depth: int) -> bool:
        if self.ages.get(key, depth + 1) > depth:
            return False
        if not any(key in index.patterns for index in self._indexes):
            return True
        if (key, depth) not in self._searched:
            self._searched[key, depth] = self._search(key, "\n".join(self._lines[:depth]))
        return self._searched[key, depth]

    def _search(self, key: int, text: str) -> bool:
        if key in self.slow:
            return False
        pattern = next(index.patterns[key] for index in self._indexes if key in index.patterns)
        found = self._allowance.search(pattern, text)
        if found is None:
            self.slow.add(key)
        return bool(found)
