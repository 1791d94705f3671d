"""What a purge is aimed at: Source Events, the files that only they carry, and their passages."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from harness import cursors, decoding, times
from harness.attachments import catalog, content
from harness.audiences.records import HOME, Audience
from harness.errors import Refusal, require
from harness.home import Home
from harness.ids import AudienceId, BotId, FileId, SourceEventId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import HUMAN, IMPORT, AuthorKind
from harness.messaging.sources import SourceEvent
from harness.providers import outbox
from harness.purge import forgetting
from harness.purge.ledger import ConversationStamp
from harness.purge.passages import Passages
from harness.purge.records import Selection
from harness.purge.renditions import is_message
from harness.settings import values as settings
from harness.store.tables import AMONG
from harness.store.transaction import Db, as_json
from harness.workspace import documents
from harness.workspace.pages import TextPosition

NO_PASSAGES = Passages(())

_CONTENT_CHARACTERS = 500_000  # Of all its attachments together.

Stamps = tuple[tuple[SourceEventId, float], ...]


@dataclass(frozen=True)
class Target:
    events: list[SourceEvent]
    ids: str  # Of `events`, as JSON.
    files: list[FileId]
    shared_files: int
    texts: list[str]
    writers: dict[float, set[Audience]]  # The commits in which bots wrote `events`.
    conversation: ConversationStamp | None = None  # If one is to be forgotten.

    @cached_property
    def marks(self) -> Passages:
        """What is looked for everywhere."""
        return Passages(self.texts)

    @cached_property
    def words(self) -> Passages:
        """What is looked for where the text was seen."""
        return Passages(self.texts, ordinary=True)

    @property
    def first_id(self) -> SourceEventId:
        return self.events[0].source_event_id

    @property
    def stamps(self) -> Stamps:
        return tuple((event.source_event_id, event.created_at) for event in self.events)

    @property
    def confirmation(self) -> str:
        """That of a conversation holds while its people write on."""
        return cursors.digest(self.conversation.place_id if self.conversation else self.stamps)

    def takes_all_of(self, audience: Audience | None) -> bool:
        forgotten = self.conversation.audiences if self.conversation else ()
        return audience is not None and audience.audience_id in forgotten


def selected(db: Db, home: Home, selection: Selection) -> Target:
    if (named := selection.conversation) is not None:
        is_alone = selection == Selection(conversation=named, thorough=selection.thorough)
        require(is_alone, "A conversation is forgotten whole. Select nothing beside it.")
        conversation = forgetting.stamp(db, forgetting.place_of(db, named).place_id)
        ids = forgetting.messages(db, conversation)
        require(ids, "No message of that conversation is kept.")
        return replace(_with_revisions(db, home, ids), conversation=conversation)
    ids = set(selection.source_event_ids)
    if unknown := ids - {event.source_event_id for event in sources.get_all(db, ids)}:
        raise Refusal("not-found", f"There is no Source Event {min(unknown)}.")
    ranged = selection.whole_channel or selection.since or selection.until
    if selection.message_ids or ranged:
        require(selection.channel_id, "Say which Channel the messages are in.")
        channel_id = channels.get(db, HUMAN, selection.channel_id or "").channel_id
        ids |= {timeline.require(db, channel_id, each)[1] for each in selection.message_ids}
        if ranged:
            ids.update(_in_range(db, channel_id, selection))
    require(ids, "No message is selected. Name some, or a Channel and a time that has some.")
    return _with_revisions(db, home, ids)


def confirmed(
    db: Db, home: Home, selection: Selection, confirmation: str
) -> tuple[Stamps, ConversationStamp | None]:
    target = selected(db, home, selection)
    if confirmation != target.confirmation:
        raise Refusal("conflict", "These are not the messages that were reported. Report again.")
    return target.stamps, target.conversation


def of_conversation(db: Db, home: Home, conversation: ConversationStamp) -> Stamps:
    return _with_revisions(db, home, forgetting.messages(db, conversation)).stamps


def stamped(
    db: Db, home: Home, stamps: Stamps, conversation: ConversationStamp | None = None
) -> Target:
    """Those that this database has."""
    wanted = set(stamps)
    found = sources.excerpts(db, (event_id for event_id, _ in wanted), 1).values()
    ids = {e.source_event_id for e in found if (e.source_event_id, e.created_at) in wanted}
    return replace(_with_revisions(db, home, ids), conversation=conversation)


def files_in(events: Iterable[SourceEvent]) -> dict[FileId, str]:
    """Their names, by id."""
    posts = (timeline.decode_posted(event.about) for event in events if is_message(event))
    return {file.file_id: file.name for post in posts for file in post.attachments}


def original_of(db: Db, event: SourceEvent) -> SourceEvent:
    """Itself, unless it was imported from an export of this very profile."""
    external = (
        event.author_id.startswith(f"{IMPORT}:") and timeline.decode_posted(event.about).external
    )
    if external and (stamp := external.imported):
        for found in sources.get_all(db, [SourceEventId(stamp.event)]):
            if found.created_at == stamp.at and found.source_event_id < event.source_event_id:
                return original_of(db, found)
    return event


def audiences_of(db: Db, event: SourceEvent) -> list[Audience]:
    """Those that an event of the Host's is for or about."""
    rows = db.rows(
        """SELECT bot_id, audience_id FROM bots CROSS JOIN admissions USING (bot_id)
           WHERE source_event_id = ?1
           UNION SELECT bot_id, audience_id FROM unadmitted_events WHERE source_event_id = ?1
           UNION SELECT id, ?3 FROM members WHERE channel_id = ?2 AND kind = 'bot'""",
        event.source_event_id,
        event.channel_id,
        _said_for(event),
    )
    return [Audience(*row) for row in rows]


def speaker_of(db: Db, event: SourceEvent) -> Audience:
    """For a bot's message, or an Assignment's report."""
    if event.channel_id is None and (told := audiences_of(db, event)):
        return told[0]
    return Audience(BotId(event.author_id), _said_for(event))


def _said_for(event: SourceEvent) -> AudienceId:
    via = timeline.decode_posted(event.about).via if event.channel_id else None
    return via.audience_id if via else HOME


def _in_range(db: Db, channel_id: str, selection: Selection) -> list[SourceEventId]:
    zone = settings.zone(db)
    return db.column(
        """SELECT source_event_id FROM placements CROSS JOIN source_events USING (source_event_id)
           WHERE placements.channel_id = ?
           AND coalesce(about ->> '$.external.imported.sent_at', created_at) BETWEEN ? AND ?""",
        channel_id,
        times.parse(selection.since, zone) if selection.since else 0,
        times.parse(selection.until, zone, end_of_day=True) if selection.until else inf,
    )


def writers_of(db: Db, event: SourceEvent) -> list[Audience]:
    """A card, or a notice that names a Session, passes on a bot's words."""
    if event.author_kind is AuthorKind.BOT:
        return [speaker_of(db, event)]
    if event.author_kind is AuthorKind.SYSTEM:
        notice = timeline.decode_posted(event.about).notice if event.channel_id else None
        if notice is None or notice.session_id or notice.item_id:
            return audiences_of(db, event)
    return []


def with_imports(db: Db, chosen: set[SourceEventId]) -> set[SourceEventId]:
    """A bot that was exported and imported in this profile has the same messages again."""
    chosen = set(chosen)
    for copy, original in db.rows(
        """SELECT copy.source_event_id, original.source_event_id
           FROM source_events AS copy INDEXED BY imported_by_time
           CROSS JOIN source_events AS original
           ON original.source_event_id = copy.about ->> '$.external.imported.event'
           WHERE copy.author_id GLOB 'import:*'
           AND abs(original.created_at - (copy.about ->> '$.external.imported.at')) < 1e-6
           ORDER BY copy.source_event_id"""
    ):
        if original in chosen:
            chosen.add(copy)
    return chosen


def _with_revisions(db: Db, home: Home, chosen: set[SourceEventId]) -> Target:
    revisions = db.column(
        f"""SELECT source_event_id FROM source_revisions WHERE message_key IN
            (SELECT message_key FROM source_revisions WHERE source_event_id {AMONG})""",
        as_json(chosen),
    )
    events = sources.get_all(db, sorted(with_imports(db, {*chosen, *revisions})))
    ids = as_json([event.source_event_id for event in events])
    posts = [timeline.decode_posted(event.about) for event in events if is_message(event)]
    names = files_in(events)
    sent = [each.intent_id for each in outbox.carrying(db, events)] if names else []
    files = catalog.only_in(db, names, (event.source_event_id for event in events), sent)
    texts = [
        *(event.text for event in events),
        *(names[file_id] for file_id in files),
        *_contents(home, files),
        *(name for post in posts if post.external for name in post.external.files),
        *(copy for post in posts if post.external for copy in post.external.quoted),
        *filter(None, db.column(f"SELECT spilled FROM reports WHERE report_id {AMONG}", ids)),
    ]
    writers: dict[float, set[Audience]] = {}
    for event in events:
        if found := writers_of(db, event):
            writers.setdefault(event.created_at, set()).update(found)
    sql = f"SELECT count(*) FROM attachments WHERE file_id {AMONG}"
    shared = db.value(sql, as_json(list(names))) - len(files)
    return Target(events, ids, files, shared, texts, writers)


def _contents(home: Home, file_ids: list[FileId]) -> Iterator[str]:
    """What a bot can read in them, as far as there is room."""
    room = _CONTENT_CHARACTERS
    for file_id in file_ids:
        with suppress(OSError, Refusal), content.path_of(home, file_id).open("rb") as file:
            if room <= 0:
                return
            if documents.may_be_one(start := file.read(4 * room)):
                documents.require_small(os.fstat(file.fileno()).st_size)
                text = documents.extract(start + file.read(), TextPosition(1, 0), room).text
            else:
                decoded = decoding.decode(start, whole=not file.read(1))
                text = decoded.text if decoded else ""
            yield text[:room]
            room -= len(text)
