"""Finding copies of some texts, whole or in part, in plain text."""

import json
import re
from collections.abc import Collection, Iterable, Iterator

from harness.quoting import quoted

MARK = "[purged]"
MINTED = re.compile("[a-z]+_[0-9a-f]{12}")  # The Host's ids, which are nobody's words.

# A shorter text occurs by chance.
DISTINCTIVE = 12
# A longer text is known by windows that overlap, so any 27 characters of it hold a whole one.
_WINDOW, _STEP = 24, 4
# A window with fewer letters and digits is mostly an indent or a ruled line, which any text has.
_LETTERS = 8
# Below this, as with "ok" or "?", a text counts only where it stands alone. So does one emoji.
_WORD_BYTES = 4
_CODE_CHARACTERS = 6
_CONTEXT = 50
_FEW = 150

_TOKEN = re.compile(r"[A-Za-z0-9][\w!#$%&*+@^~.-]*(?<![.!*_-])", re.ASCII)
_CODE = re.compile(r"[\d!#$%&*+@^]")
_DATE = re.compile(r"(19|20)\d\d(-\d\d-\d\d(T\d\d)?)?")
_NAMED = re.compile(
    r"""["“「`]([^"“”「」`\n]{1,23})["”」`]"""
    r"|(?:\b(?:pass(?:word|phrase|code)|pin|key|token|secret|code)(?: is:?| ?[:=])|密码[是:\uff1a])"
    r"\s*([!#-~]+(?<![.,;!?]))",
    re.IGNORECASE,
)


class Passages:
    """What is unlikely by chance: long runs, and words that look like a key or an address.

    With `ordinary`, also what anybody might write: a short text, a short number, and a word that
    the text puts in quotes or calls a password.
    """

    def __init__(self, texts: Iterable[str], *, ordinary: bool = False) -> None:
        self._runs: set[str] = set()
        self._words: set[str] = set()  # These count only where they stand apart.
        # The lengths of both, by how they begin: with so many characters, or else with two.
        self._lengths: dict[int, dict[str, set[int]]] = {DISTINCTIVE: {}, 2: {}}
        # What an earlier purge left is no part of this one.
        for text in {part.strip() for whole in texts for part in whole.split(MARK)} - {""}:
            for form in _forms(text) if len(text) >= DISTINCTIVE else ():
                self._learn(_runs_of(form), self._runs)
            for word in codes(text, ordinary=ordinary):
                if word not in MARK and not MINTED.fullmatch(word):
                    self._words.add(word)
                    if len(word) > 1 and len(word.encode()) >= _WORD_BYTES:
                        self._learn(_forms(word), self._words)

    def sought(self) -> set[str]:
        """Every copy holds one of these."""
        return self._words | self._runs

    def scrub(self, text: str) -> str:
        kept: list[str] = []
        end = 0
        for start, stop in self._spans(text):
            if start > end or not kept:
                kept += [text[end:start], MARK]
            end = max(end, stop)
        return "".join([*kept, text[end:]])

    def are_in(self, text: str) -> bool:
        return bool(self._spans(text))

    def excerpt(self, text: str) -> str:
        """The first copy, with what stands around it."""
        start = max(next(iter(self._spans(text)), (0, 0))[0] - _CONTEXT, 0)
        end = start + 3 * _CONTEXT
        return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))

    def _spans(self, text: str) -> list[tuple[int, int]]:
        if text in self._words:
            return [(0, len(text))]
        return sorted(
            (at, at + length)
            for width, starts in self._lengths.items()
            for at in _places(text, starts, width)
            for length in starts[text[at : at + width]]
            if (found := text[at : at + length]) in self._runs
            or (found in self._words and stands_apart(text, at, at + length))
        )

    def _learn(self, sought: set[str], among: set[str]) -> None:
        among |= sought
        for each in sought:
            width = DISTINCTIVE if len(each) >= DISTINCTIVE else 2
            self._lengths[width].setdefault(each[:width], set()).add(len(each))


def _runs_of(text: str) -> set[str]:
    last = max(len(text) - _WINDOW, 0)
    windows = (text[at : at + _WINDOW] for at in (*range(0, last, _STEP), last))
    return {text, *(each for each in windows if sum(map(str.isalnum, each)) >= _LETTERS)}


def _places(text: str, starts: Collection[str], width: int) -> list[int]:
    """A few starts are each searched for, in C. With many, each place is looked up."""
    if len(starts) > min(len(text), _FEW):
        return [at for at in range(len(text)) if text[at : at + width] in starts]
    places = []
    for start in starts:
        at = -1
        while (at := text.find(start, at + 1)) >= 0:
            places.append(at)
    return places


def codes(text: str, *, ordinary: bool = False) -> Iterator[str]:
    shortest = _WORD_BYTES if ordinary else _CODE_CHARACTERS
    for token in _TOKEN.findall(text):
        if len(token) >= shortest and _CODE.search(token) and not _DATE.fullmatch(token):
            yield token
    if ordinary:
        named = (in_quotes or called for in_quotes, called in _NAMED.findall(text))
        yield from (word for word in named if len(word.strip().encode()) >= _WORD_BYTES)
        if len(text) < DISTINCTIVE:
            yield text


def stands_apart(text: str, start: int, end: int) -> bool:
    """Not the middle of a longer word. The `n` of an escaped line break is no letter."""

    def joins(at: int) -> bool:
        pair = text[at - 1 : at + 1] if at else ""
        return len(pair) > 1 and pair.isascii() and pair.isalnum()

    return (not joins(start) or text.endswith(("\\n", "\\t"), 0, start)) and not joins(end)


def _forms(text: str) -> set[str]:
    """JSON that was cut short cannot be decoded, so its escapes are looked for as they are."""
    escaped = quoted(text)[1:-1]
    return {text, escaped, quoted(escaped)[1:-1], json.dumps(text)[1:-1]}
