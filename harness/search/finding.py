"""Searching the index, and directly the newest messages that it does not hold yet."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from math import inf

from msgspec import Struct, structs

from harness import cursors, times, words
from harness.bots import registry as bots
from harness.errors import Refusal, require_at_most
from harness.ids import ChannelId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import HUMAN, Author, AuthorKind
from harness.messaging.sources import SourceEvent
from harness.search import index
from harness.search.records import SearchPage
from harness.settings import values as settings
from harness.store.transaction import Db
from harness.words import Term

MAX_QUERY_CHARACTERS = 200

_PHRASE = re.compile(r'"([^"]*)"|(\S+)')
_CHUNK = 256
_TRIED_FOR_A_PREFIX = 256


class Query(Struct, frozen=True, kw_only=True):
    """A message must meet every condition that is given, in a Channel that `reader` is in."""

    reader: Author
    channel_id: ChannelId | None = None
    text: str | None = None  # Words, "exact phrases" and prefixes*.
    author_kind: AuthorKind | None = None
    author_bot_id: str | None = None
    since: str | None = None
    until: str | None = None
    places: tuple[ChannelId, ...] = ()  # Conversations on platforms that a bot searches too.


def find(
    db: Db,
    query: Query,
    limit: int,
    cursor: str | None,
    may_read: Callable[[SourceEvent], bool] | None = None,
) -> SearchPage:
    """`may_read` has the last word on each message."""
    before = cursors.decode(cursor, _digest(query), cursors.RowId) if cursor else cursors.END
    matching = _matching(db, query, before, min(limit + 1, _CHUNK))
    events = list(islice(filter(may_read, matching), limit + 1))
    events, more = cursors.cut(events, limit, _digest(query), lambda e: e.source_event_id)
    return SearchPage([timeline.placed(db, event) for event in events], more)


def cursor_before(query: Query, source_event_id: int) -> str:
    return cursors.encode(_digest(query), source_event_id)


def _digest(query: Query) -> str:
    """A cursor outlasts the first message of a new conversation."""
    return cursors.digest(structs.replace(query, places=()))


def _matching(db: Db, query: Query, before: int, chunk: int) -> Iterator[SourceEvent]:
    if not query.since and not query.until:
        yield from _among(db, query, 0, before, chunk)
        return
    since, until = _period(db, query)
    ranges = [(sources.first_id_since(db, since) - 1, sources.first_id_since(db, until))]
    if imported := sources.imported_between(db, since, until):
        ranges.append((imported[0] - 1, imported[1] + 1))
    if backdated := sources.backdated_between(db, since, until):
        ranges.append((backdated.start - 1, backdated.stop))
    for after, end in sorted(ranges, key=lambda each: -each[1]):
        for event in _among(db, query, after, min(before, end), chunk):
            if since <= _sent_at(event) < until:
                yield event
        before = min(before, after + 1)


def _sent_at(event: SourceEvent) -> float:
    external = timeline.decode_posted(event.about).external
    return external.imported.sent_at if external and external.imported else event.created_at


def _among(db: Db, query: Query, after: int, before: int, chunk: int) -> Iterator[SourceEvent]:
    """Both bounds are exclusive."""
    terms = _terms(query.text)
    author_id = bots.get(db, query.author_bot_id).bot_id if query.author_bot_id else None
    indexed = index.indexed_through(db)

    @cache
    def readable(channel_id: ChannelId) -> bool:
        wanted = query.channel_id in (None, channel_id)
        return wanted and (
            channel_id in query.places or bool(channels.find(db, query.reader, channel_id))
        )

    def visible(events: Iterable[SourceEvent]) -> Iterator[SourceEvent]:
        """Each once, as it is in the first Channel that will do."""
        for event in events:
            if where := next(filter(readable, timeline.showing(db, event)), None):
                yield structs.replace(event, channel_id=where)

    def has_terms(event: SourceEvent) -> bool:
        return not terms or words.contains(words.words_of(index.searchable(event)), terms)

    def look_up(some: list[Term], before: int) -> Iterator[SourceEvent]:
        return _indexed(db, _expression(db, query, some, author_id), after, before, chunk)

    while tail := sources.between(db, max(after, indexed), before, _CHUNK, newest=True):
        before = tail[-1].source_event_id
        yield from (
            event
            for event in visible(tail)
            if query.author_kind in (None, event.author_kind)
            and author_id in (None, event.author_id)
            and has_terms(event)
        )
    if any(term.prefix for term in terms):
        # FTS5 gathers every match of a prefix before it yields one. That is slow only where matches
        # are many, and then the newest messages that meet the other conditions fill the page.
        whole_words = [term for term in terms if not term.prefix]
        for event in islice(look_up(whole_words, before), _TRIED_FOR_A_PREFIX):
            before = event.source_event_id
            yield from filter(has_terms, visible([event]))
        if next(look_up(whole_words, before), None) is None:
            return
    yield from visible(look_up(terms, before))


def _indexed(db: Db, expression: str, after: int, before: int, chunk: int) -> Iterator[SourceEvent]:
    while ids := db.column(
        """SELECT rowid FROM message_index(?) WHERE rowid > ? AND rowid < ?
           ORDER BY rowid DESC LIMIT ?""",
        expression,
        after,
        before,
        chunk,
    ):
        yield from sources.get_all(db, ids)
        if len(ids) < chunk:
            return
        before, chunk = ids[-1], _CHUNK


def _terms(text: str | None) -> list[Term]:
    if not text:
        return []
    require_at_most(MAX_QUERY_CHARACTERS, text, "The search text")
    terms = [t for quoted, bare in _PHRASE.findall(text) for t in words.terms_of(quoted or bare)]
    if not terms:
        raise Refusal("invalid-params", "Search for at least one letter or digit.")
    return terms


def _period(db: Db, query: Query) -> tuple[float, float]:
    """Its end is exclusive."""
    zone = settings.zone(db)
    since = times.parse(query.since, zone) if query.since else 0
    until = times.parse(query.until, zone, end_of_day=True) if query.until else inf
    if since > until:
        raise Refusal("invalid-params", "`since` is after `until`.")
    return since, until + 1e-6


def _expression(db: Db, query: Query, terms: list[Term], author_id: str | None) -> str:
    """Tokens hold letters and digits only, so no text can become FTS5 syntax.

    No token means one thing in one column and another in the next, so none needs a column filter.
    """
    parts = [f'"{term.tokens}"{"*" if term.prefix else ""}' for term in terms]
    alternatives: list[list[str]] = [
        [each] for each in (query.channel_id, query.author_kind, author_id) if each
    ]
    if query.channel_id is None and query.reader != HUMAN and len(query.places) < _CHUNK:
        joined = (each.channel_id for each in channels.joined(db, query.reader))
        alternatives.append([*joined, *query.places])
    if not parts and not alternatives:
        alternatives.append(list(AuthorKind))
    parts += [f"({' OR '.join(map(index.token, names))})" for names in alternatives]
    return " AND ".join(parts)
