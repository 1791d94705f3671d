"""A book is compiled once for each revision, so that a turn costs what fires, not what exists."""

import threading
from collections.abc import Iterable, Sequence

from cachetools import LRUCache
from msgspec import Struct, structs

from harness.roleplay.library import assets, entries
from harness.roleplay.library.records import AssetId, Book, LoreEntry, NumberedEntry
from harness.roleplay.lore import decorators, patterns
from harness.roleplay.lore.keys import MAX_PLAIN_KEY, CpuBudget, Index, Key, normal
from harness.roleplay.lore.macros import Macros, has_macros, only_names
from harness.roleplay.lore.patterns import Pattern
from harness.roleplay.lore.records import MAX_SCAN_DEPTH
from harness.store.transaction import Db

_KEPT_ENTRIES = 100_000


class CompiledEntry(Struct, frozen=True, gc=False):
    """An enabled entry, with its keys as numbers."""

    entry_id: int
    entry: LoreEntry
    primary: tuple[int, ...]
    secondary: tuple[int, ...]
    depth: int | None


class CompiledBook:
    def __init__(
        self, book_id: AssetId, revision: int, book: Book, numbered: Iterable[NumberedEntry]
    ) -> None:
        self.book_id, self.revision, self.book = book_id, revision, book
        self.rules: dict[int, CompiledEntry] = {}
        self._numbers: dict[Key, int] = {}
        self.users: dict[int, list[int]] = {}  # The entries that each key matters to.
        for each in numbered:
            if each.entry.enabled:
                self._add(each.entry_id, decorators.applied(each.entry))
        self.keys = list(self._numbers)
        self.constants = [n for n, rule in self.rules.items() if rule.entry.constant]
        self.reach = min(
            MAX_SCAN_DEPTH, max((r.depth or 0 for r in self.rules.values()), default=0)
        )
        varying = {n for n, key in enumerate(self.keys) if has_macros(key.text)}
        self._named = [n for n in varying if only_names(self.keys[n].text)]
        self._volatile = list(varying.difference(self._named))
        fixed = (n for n in range(len(self.keys)) if n not in varying)
        self._fixed = self._index(fixed, Macros(), None)
        self._by_names: LRUCache[tuple[str | None, str], Index] = LRUCache(16)
        self._lock = threading.Lock()

    def indexes(self, macros: Macros, allowance: CpuBudget) -> list[Index]:
        indexes = [self._fixed]
        if self._named:
            with self._lock:
                names = macros.char, macros.user
                if names not in self._by_names:
                    self._by_names[names] = self._index(self._named, macros, None)
                indexes.append(self._by_names[names])
        if self._volatile:
            indexes.append(self._index(self._volatile, macros, allowance))
        return indexes

    def _add(self, entry_id: int, entry: LoreEntry) -> None:
        def numbers(texts: tuple[str, ...]) -> tuple[int, ...]:
            case, whole = bool(entry.case_sensitive), entry.whole_words is not False
            keys = (Key(text.strip(), case, whole) for text in texts if text.strip())
            return tuple(self._numbers.setdefault(key, len(self._numbers)) for key in keys)

        primary = numbers(entry.keys)
        secondary = numbers(entry.secondary_keys) if entry.selective else ()
        depth = self.book.scan_depth if entry.scan_depth is None else entry.scan_depth
        self.rules[entry_id] = CompiledEntry(entry_id, entry, primary, secondary, depth)
        for number in primary + secondary:
            self.users.setdefault(number, []).append(entry_id)

    def _index(self, numbers: Iterable[int], macros: Macros, allowance: CpuBudget | None) -> Index:
        # A name in a pattern stands for itself, whatever its characters.
        char, user = macros.char and patterns.escape(macros.char), patterns.escape(macros.user)
        escaped = structs.replace(macros, char=char, user=user)

        def expanded(key: Key) -> Key | Pattern:
            if allowance:
                allowance.check()
            delimited = patterns.is_delimited(key.text)
            if delimited and (pattern := patterns.parse(normal(escaped.expand(key.text)))):
                return pattern
            text = normal(macros.expand(key.text)).strip()
            return Key(text if len(text) <= MAX_PLAIN_KEY else "", *key[1:])

        return Index({number: expanded(self.keys[number]) for number in numbers})


_compiled: LRUCache[str, CompiledBook] = LRUCache(_KEPT_ENTRIES, lambda book: len(book.rules) + 100)
_lock = threading.Lock()


def books(db: Db, book_ids: Sequence[str]) -> list[CompiledBook]:
    """Those that exist, in order. For a query: one that has changed is compiled anew."""
    found = []
    for book_id, revision in assets.revisions(db, book_ids).items():
        with _lock:
            book = _compiled.get(book_id)
        if book is None or book.revision != revision:
            if not (bound := assets.find(db, book_id, Book)):
                continue
            book = CompiledBook(book_id, revision, bound.content, entries.of(db, book_id))
            with _lock:
                _compiled[book_id] = book
        found.append(book)
    return found


def reach(compiled: Iterable[CompiledBook], depth: int = 2) -> int:
    """How many of the newest messages a scan of these books reads."""
    return max([depth, *(book.reach for book in compiled)])
