"""What a purge is aimed at: Source Events, the files that only they carry, and their passages."""

from collections.abc import Iterable
from dataclasses import dataclass

from harness import cursors
from harness.errors import Refusal, require
from harness.ids import FileId, SourceEventId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import HUMAN, AuthorKind
from harness.messaging.sources import SourceEvent
from harness.purge.passages import Passages
from harness.purge.records import Selection
from harness.store.transaction import Db, as_json

AMONG = "IN (SELECT value FROM json_each(?1))"


@dataclass(frozen=True)
class Target:
    events: list[SourceEvent]
    ids: str  # Of `events`, as JSON.
    files: list[FileId]
    shared_files: int
    passages: Passages

    @property
    def stamps(self) -> tuple[tuple[SourceEventId, float], ...]:
        return tuple((event.source_event_id, event.created_at) for event in self.events)

    @property
    def confirmation(self) -> str:
        return cursors.digest(self.stamps)


def selected(db: Db, selection: Selection) -> Target:
    ids = set(selection.source_event_ids)
    if unknown := ids - {event.source_event_id for event in sources.get_all(db, ids)}:
        raise Refusal("not-found", f"There is no Source Event {min(unknown)}.")
    if selection.message_ids or selection.whole_channel:
        require(selection.channel_id, "Say which Channel the messages are in.")
        channel_id = channels.get(db, HUMAN, selection.channel_id or "").channel_id
        ids |= {timeline.require(db, channel_id, each)[1] for each in selection.message_ids}
        if selection.whole_channel:
            sql = "SELECT source_event_id FROM placements WHERE channel_id = ?"
            ids.update(db.column(sql, channel_id))
    require(ids, "Nothing is selected. Name some messages, or a whole Channel that has some.")
    return _with_revisions(db, ids)


def stamped(db: Db, stamps: Iterable[tuple[SourceEventId, float]]) -> Target:
    """Those that this database has."""
    wanted = set(stamps)
    found = sources.excerpts(db, (event_id for event_id, _ in wanted), 1).values()
    return _with_revisions(
        db, {e.source_event_id for e in found if (e.source_event_id, e.created_at) in wanted}
    )


def is_message(event: SourceEvent) -> bool:
    return event.channel_id is not None or event.author_kind is AuthorKind.BRIDGED


def _with_revisions(db: Db, chosen: set[SourceEventId]) -> Target:
    revisions = db.column(
        f"""SELECT source_event_id FROM source_revisions WHERE message_key IN
            (SELECT message_key FROM source_revisions WHERE source_event_id {AMONG})""",
        as_json(chosen),
    )
    events = sources.get_all(db, sorted({*chosen, *revisions}))
    ids = as_json([event.source_event_id for event in events])
    posts = [timeline.decode_posted(event.about) for event in events if is_message(event)]
    names = {file.file_id: file.name for post in posts for file in post.attachments}
    shared = db.column(
        f"""SELECT file_id FROM attachment_uses WHERE source_event_id NOT {AMONG}
            UNION SELECT file_id FROM outbox_intents WHERE file_id IS NOT NULL""",
        ids,
    )
    # An id becomes a path, so it is taken from the catalog and not from `about`.
    sql = f"SELECT file_id FROM attachments WHERE file_id {AMONG}"
    files = db.column(sql, as_json(names.keys() - shared))
    texts = [
        *(event.text for event in events),
        *(names[file_id] for file_id in files),
        *(name for post in posts if post.external for name in post.external.files),
        *filter(None, db.column(f"SELECT spilled FROM reports WHERE report_id {AMONG}", ids)),
    ]
    passages = Passages(texts, {post.message_id for post in posts}, set(files))
    return Target(events, ids, files, len(names.keys() & shared), passages)
