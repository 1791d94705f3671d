"""A search in which not every word has to match. Rare words count most, and short texts.

Each source gives the newest few texts with each word, so no history makes more to rank.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

from harness import words
from harness.errors import Refusal, require_at_most
from harness.ids import ChannelId, SourceEventId
from harness.messaging import sources
from harness.search import index
from harness.search.finding import MAX_QUERY_CHARACTERS
from harness.store.transaction import Db

T = TypeVar("T")

FOR_EACH_WORD = 60

_MOST_WORDS = 12
_RAREST_PAIRED = 4
_MOST_UNINDEXED = 2000
_ENDING = re.compile(r"(?<=[a-z]{3})(ing|ed|es|e|(?<!s)s)$")
_DOUBLED = re.compile(r"([a-z]{2,}([bdgmnprt]))\2(?:ing|ed)")  # As in `planned`.
_WITH_Y = re.compile(r"([a-z]{2,}[^aeiou])(?:y|ying|ie|ies|ied)")  # As in `policies`.
_COMMON = """
a an and are as at be but by did do does for from had has have how i in is it me my of on or our
that the this to us was we were what when where which who why will with you your
"""


class Word(NamedTuple):
    stem: str  # In small letters, with the accents that it was typed with.
    forms: tuple[str, ...]  # Whole tokens, as `harness.words` makes them.

    @property
    def is_latin(self) -> bool:
        """Whether no ASCII letter can stand before it."""
        return self.stem[0].isascii()


def words_in(query: str) -> list[Word]:
    require_at_most(MAX_QUERY_CHARACTERS, query, "The search text")
    tokens = words.words_of(query).sequence.split()
    if not tokens:
        raise Refusal("invalid-params", "Search for at least one letter or digit.")
    typed = {
        words.words_of(each).sequence.strip(): each
        for each in re.findall(r"[^\W_]+", query.lower())
    }
    found = {}
    for token in [each for each in tokens if each not in _COMMON.split()] or tokens:
        stem, endings = _stemmed(token)
        as_typed = typed.get(token, token)[: len(stem) - len(token) or None]
        found[stem] = Word(as_typed, tuple(stem + ending for ending in endings))
    return list(found.values())[:_MOST_WORDS]


def _stemmed(token: str) -> tuple[str, tuple[str, ...]]:
    """Its stem, and the endings that English may give that."""
    if not (token.isascii() and token.isalpha()):
        return token, ("",)
    if with_y := _WITH_Y.fullmatch(token):
        return with_y[1], ("y", "ying", "ie", "ies", "ied")
    doubled = _DOUBLED.fullmatch(token)
    stem = doubled[1] if doubled else _ENDING.sub("", token)
    return stem, ("", "e", "s", "es", "ed", "ing", f"{stem[-1]}ed", f"{stem[-1]}ing")


def best(wanted: Sequence[Word], texts: Sequence[tuple[str, T]], limit: int) -> list[T]:
    """Of equally good ones, the first given comes first."""
    found = [(_held(wanted, text), len(text), item) for text, item in texts]
    found = [each for each in found if each[0]]
    weights = {
        word: math.log(1 + (len(found) + 1) / (1 + sum(word in held for held, *_ in found)))
        for word in wanted
    }
    scores = [sum(map(weights.__getitem__, held)) / math.log(100 + size) for held, size, _ in found]
    order = sorted(range(len(found)), key=lambda number: -round(scores[number], 2))
    return [found[number][2] for number in order[:limit]]


def around(text: str, wanted: Sequence[Word], characters: int) -> str:
    """The part of a long text where a word first stands."""
    folded = text.lower()
    first = min((at for word in wanted if (at := folded.find(word.stem)) >= 0), default=0)
    start = max(0, min(first - characters // 4, len(text) - characters))
    end = start + characters
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))


def in_channels(
    db: Db, wanted: Sequence[Word], channel_ids: Sequence[ChannelId]
) -> Iterator[SourceEventId]:
    """Candidates. The caller must still check where each is, since the newest are not indexed."""
    unindexed = range(sources.last_id(db), index.indexed_through(db), -1)
    yield from map(SourceEventId, unindexed[:_MOST_UNINDEXED])
    if not channel_ids:
        return
    scope = " OR ".join(map(index.token, channel_ids))

    def newest(*some: Word) -> list[SourceEventId]:
        either = (" OR ".join(f'"{form}"' for form in word.forms) for word in some)
        return db.column(
            "SELECT rowid FROM message_index(?) ORDER BY rowid DESC LIMIT ?",
            " AND ".join(f"({each})" for each in (*either, scope)),
            FOR_EACH_WORD,
        )

    each_word = {word: newest(word) for word in wanted}
    for ids in each_word.values():
        yield from ids
    # An old message with several of the words would drown among newer ones with one.
    frequent = [word for word, ids in each_word.items() if len(ids) == FOR_EACH_WORD]
    frequent.sort(key=lambda word: each_word[word][-1])
    for pair in combinations(frequent[:_RAREST_PAIRED], 2):
        yield from newest(*pair)
    if len(frequent) > 2:
        yield from newest(*frequent)


def _held(wanted: Sequence[Word], text: str) -> list[Word]:
    said = words.words_of(text)
    tokens = {*said.sequence.split(), *said.characters.split()}
    return [word for word in wanted if not tokens.isdisjoint(word.forms)]
