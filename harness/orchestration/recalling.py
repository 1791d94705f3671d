"""One ranked search over an audience's notes and the conversations that it may see."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec import structs

from harness import times
from harness.access.records import Reach
from harness.attention import inbox
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.ids import BotId, ChannelId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import AuthorKind, ChannelKind
from harness.orchestration.items import ItemWriter
from harness.providers import places, reading
from harness.search import ranking
from harness.search.ranking import Word
from harness.search.records import Recalled, Recollection
from harness.store.transaction import Db
from harness.workspace import searching

_SHOWN_CHARACTERS = 400
_RANKED_CHARACTERS = 20_000
_NOTE_BYTES = 40_000  # Of matching lines, for each word and folder.

Candidate = tuple[str, Recalled]


def in_notes(reach: Reach, folders: Sequence[str], wanted: Sequence[Word]) -> list[Candidate]:
    """For a worker process."""
    found: dict[tuple[str, int], str] = {}
    for folder in folders:
        for word in wanted:
            start = "(^|[^a-z])" * word.is_latin
            query = searching.TextQuery(start + re.escape(word.stem), ignore_case=True)
            with suppress(Refusal):  # It has no such folder yet.
                result = searching.grep(reach, folder, query, _NOTE_BYTES)
                assert isinstance(result, searching.Matches)
                for file, lines in result.matches.items():
                    for number, _, text in (line.partition(":") for line in lines):
                        found[file, int(number)] = text
    return [
        (text, Recalled(file=file, line=line, text=text)) for (file, line), text in found.items()
    ]


def find(
    db: Db,
    audience: Audience,
    now: float,
    wanted: Sequence[Word],
    notes: list[Candidate],
    limit: int,
) -> Recollection:
    """A query for a thread. What the open turn is about would only find itself."""
    own = _places(db, audience)
    joined = [
        channel.channel_id
        for kind in ChannelKind
        for channel in channels.joined(db, channels.as_reader(audience), kind)
    ]
    ids = {*ranking.in_channels(db, wanted, [*joined, *own])}
    ids -= {each.source_event_id for each in inbox.observed(db, audience)}
    events = sources.excerpts(db, sorted(ids, reverse=True), _RANKED_CHARACTERS)
    where = {event_id: _where(db, audience, each, joined, own) for event_id, each in events.items()}
    texts: list[tuple[str, Recalled | sources.SourceEvent]] = [
        *notes,
        *((each.text, each) for event_id, each in events.items() if where[event_id]),
    ]
    writer, found = ItemWriter(db, audience, now), []
    for each in ranking.best(wanted, texts, limit):
        if not isinstance(each, Recalled):
            (item,) = writer.items([each])
            channel_id = where[each.source_event_id]
            if channel_id in own and each.author_kind is AuthorKind.BOT:
                item.sender = "you"  # Relayed only in the eyes of other audiences.
            each = Recalled(
                channel_id=channel_id,
                message_id=item.message_id,
                source_event_id=item.id,
                sender=f"{item.sender} {item.name}" if item.name else item.sender,
                at=times.moment(each.created_at, writer.zone),
                text=each.text,
            )
        found.append(
            structs.replace(each, text=ranking.around(each.text, wanted, _SHOWN_CHARACTERS))
        )
    return Recollection(found)


def _places(db: Db, audience: Audience) -> set[ChannelId]:
    """The conversations on other platforms that are this audience's own."""
    if not audience.is_home:
        return {audiences.get(db, audience.audience_id).place_id}
    return reading.at_home(db, audience.bot_id)


def _where(
    db: Db,
    audience: Audience,
    event: sources.SourceEvent,
    joined: Sequence[ChannelId],
    own: set[ChannelId],
) -> ChannelId | None:
    """None if it may not see it. The index only narrows the search: this alone decides."""
    if shown := next((each for each in timeline.showing(db, event) if each in joined), None):
        return shown
    if event.author_kind is AuthorKind.BOT and event.channel_id in own:
        via = timeline.decode_posted(event.about).via
        speaker = Audience(BotId(event.author_id), *([via.audience_id] if via else []))
        return event.channel_id if speaker == audience else None
    is_bridged = event.author_kind is AuthorKind.BRIDGED
    stored = places.message_of(db, event.source_event_id) if is_bridged else None
    if stored and stored.place_id in own and stored.head_id == event.source_event_id:
        return stored.place_id if places.may_read(db, audience, stored) else None
    return None
