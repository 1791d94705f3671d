"""Reading a Channel's messages."""

from collections.abc import Sequence

import msgspec

from harness import cursors
from harness.attachments.records import Attachment
from harness.audiences.records import Via
from harness.errors import Refusal
from harness.ids import BotId, ChannelId, MessageId, SourceEventId
from harness.messaging.records import (
    Author,
    AuthorKind,
    External,
    Links,
    Message,
    Notice,
    Placed,
    Quote,
    SentToBot,
    SentToBots,
    TimelinePage,
)
from harness.messaging.sources import GIST, SourceEvent
from harness.quoting import clip
from harness.store.transaction import Db

_EXCERPT_CHARACTERS = 160
_PLACED = "placements JOIN source_events USING (source_event_id) WHERE placements.channel_id = ?"


class Posted(msgspec.Struct, frozen=True, omit_defaults=True):
    """The `about` of a message's Source Event."""

    message_id: MessageId
    links: Links = Links()
    notice: Notice | None = None
    attachments: tuple[Attachment, ...] = ()
    external: External | None = None
    via: Via | None = None


decode_posted = msgspec.json.Decoder(Posted).decode


def external_of(event: SourceEvent) -> External | None:
    """The Human too can write from another platform."""
    from_person = event.author_kind in (AuthorKind.BRIDGED, AuthorKind.HUMAN)
    return decode_posted(event.about).external if from_person else None


def via_of(event: SourceEvent) -> Via | None:
    return decode_posted(event.about).via if event.channel_id else None


def head(db: Db, channel_id: ChannelId) -> int:
    """The newest revision; 0 while the Channel is empty."""
    revision: int = db.value(
        "SELECT coalesce(max(revision), 0) FROM placements WHERE channel_id = ?", channel_id
    )
    return revision


def locate(db: Db, channel_id: ChannelId, message_id: str) -> tuple[int, SourceEventId] | None:
    """The revision and the Source Event of a message."""
    rows = db.rows(
        "SELECT revision, source_event_id FROM placements WHERE channel_id = ? AND message_id = ?",
        channel_id,
        message_id,
    )
    return rows[0] if rows else None


def require(db: Db, channel_id: ChannelId, message_id: str) -> tuple[int, SourceEventId]:
    if located := locate(db, channel_id, message_id):
        return located
    raise Refusal(
        "not-found", f"This Channel has no message {clip(message_id, 80)!r}. Check the id."
    )


def quote(db: Db, channel_id: ChannelId, message_id: MessageId) -> Quote | None:
    rows = db.rows(
        f"""SELECT author_kind, author_id, substr({GIST}, 1, ?), about -> '$.via' IS NOT NULL
            FROM {_PLACED} AND message_id = ?""",
        _EXCERPT_CHARACTERS + 1,
        channel_id,
        message_id,
    )
    for kind, author_id, start, has_via in rows:
        author = Author(AuthorKind(kind), author_id)
        return Quote(author, clip(start, _EXCERPT_CHARACTERS), bool(has_via))
    return None


def as_message(
    db: Db,
    channel_id: ChannelId,
    posted: Posted,
    revision: int,
    author: Author,
    text: str,
    sent_at: float,
) -> Message:
    reply_to = posted.links.reply_to
    if posted.external and posted.external.imported:
        sent_at = posted.external.imported.sent_at
    return Message(
        message_id=posted.message_id,
        revision=revision,
        author=author,
        text=text,
        sent_at=sent_at,
        quote=quote(db, channel_id, reply_to) if reply_to else None,
        notice=posted.notice,
        attachments=posted.attachments,
        external=posted.external,
        via=posted.via,
        **msgspec.structs.asdict(posted.links),
    )


def placed(db: Db, event: SourceEvent) -> Placed:
    """The message that a Source Event is."""
    assert event.channel_id is not None, "this Source Event is in no Channel"
    posted = decode_posted(event.about)
    revision, _ = require(db, event.channel_id, posted.message_id)
    message = as_message(
        db, event.channel_id, posted, revision, event.author, event.text, event.created_at
    )
    return Placed(event.channel_id, event.source_event_id, message)


def channels_with(db: Db, message_id: str) -> list[ChannelId]:
    return db.column("SELECT channel_id FROM placements WHERE message_id = ? LIMIT 50", message_id)


def showing(db: Db, event: SourceEvent) -> list[ChannelId]:
    """The Channels that a Source Event is in, its first one first. A bridged one can be in many."""
    first = [event.channel_id] if event.channel_id else []
    if external_of(event) is None:
        return first
    every = db.column(
        "SELECT channel_id FROM placements WHERE message_id = ? AND source_event_id = ? LIMIT 50",
        decode_posted(event.about).message_id,
        event.source_event_id,
    )
    return list(dict.fromkeys([*first, *every]))


def event_ids(db: Db, channel_id: ChannelId, first: int, last: int) -> list[SourceEventId]:
    return db.column(
        """SELECT source_event_id FROM placements
           WHERE channel_id = ? AND revision BETWEEN ? AND ? ORDER BY revision""",
        channel_id,
        first,
        last,
    )


def between(db: Db, channel_id: ChannelId, first: int, last: int) -> list[Message]:
    rows = db.rows(
        f"""SELECT about, revision, author_kind, author_id, text, created_at
            FROM {_PLACED} AND revision BETWEEN ? AND ? ORDER BY revision""",
        channel_id,
        first,
        last,
    )
    return [
        as_message(
            db, channel_id, decode_posted(about), revision, Author(AuthorKind(kind), by), text, at
        )
        for about, revision, kind, by, text, at in rows
    ]


def notices(db: Db, channel_id: ChannelId, first: int, last: int) -> list[Message]:
    """What the Host has said, and what was said on account of a guest or a member."""
    revisions = db.column(
        f"""SELECT revision FROM {_PLACED} AND revision BETWEEN ? AND ?
            AND (author_kind = 'system' OR about -> '$.via' NOT NULL) ORDER BY revision""",
        channel_id,
        first,
        last,
    )
    return [message for each in revisions for message in between(db, channel_id, each, each)]


def by_bots(db: Db, channel_id: ChannelId, first: int, last: int) -> list[int]:
    """The revisions of what bots have said."""
    sql = f"SELECT revision FROM {_PLACED} AND revision BETWEEN ? AND ? AND author_kind = 'bot'"
    return sorted(db.column(sql, channel_id, first, last))


def sent_to_bots(db: Db, bot_id: BotId, since: float, until: float, limit: int) -> SentToBots:
    found = db.all(
        SentToBot,
        """SELECT channel_id, about ->> 'message_id' AS message_id, id AS to_bot_id,
                  created_at AS sent_at
           FROM source_events INDEXED BY sent_to_bots CROSS JOIN members USING (channel_id)
           WHERE source_events.channel_id GLOB 'bdm_*' AND author_id = ?1
           AND created_at BETWEEN ?2 AND ?3 AND kind = 'bot' AND id != ?1
           ORDER BY created_at DESC, source_event_id DESC LIMIT ?4""",
        bot_id,
        since,
        until,
        limit + 1,
    )
    return SentToBots(found[:limit][::-1], len(found) > limit)


def after(db: Db, channel_id: ChannelId, revision: int, limit: int) -> list[Message]:
    return _fitting(db, channel_id, range(revision + 1, revision + 1 + limit))


def page(
    db: Db,
    channel_id: ChannelId,
    limit: int,
    *,
    cursor: str | None = None,
    around: str | None = None,
    before_revision: int | None = None,
    after_revision: int | None = None,
) -> TimelinePage:
    """The newest page, or the one at a cursor, around a message or next to a revision."""
    query, newest = f"timeline {channel_id}", head(db, channel_id)
    if [cursor or None, around or None, before_revision, after_revision].count(None) < 3:
        raise Refusal(
            "invalid-params",
            "Give only one of `cursor`, `around`, `before_revision` and `after_revision`.",
        )
    wanted: Sequence[int]
    if around:
        centre, _ = require(db, channel_id, around)
        nearby = range(max(1, centre - limit), min(newest, centre + limit) + 1)
        wanted = sorted(nearby, key=lambda revision: abs(revision - centre))[:limit]
    else:
        start, forward = newest, False
        if cursor:
            start, forward = cursors.decode(cursor, query, tuple[cursors.RowId, bool])
        elif before_revision is not None:
            start = min(before_revision - 1, newest)
        elif after_revision is not None:
            start, forward = min(after_revision, newest) + 1, True
        wanted = range(start, start + limit) if forward else range(start, start - limit, -1)
    messages = _fitting(db, channel_id, wanted)
    if not messages:
        return TimelinePage([], None, None)
    older, newer = messages[0].revision - 1, messages[-1].revision + 1
    return TimelinePage(
        messages,
        older_cursor=cursors.encode(query, (older, False)) if older else None,
        newer_cursor=cursors.encode(query, (newer, True)) if newer <= newest else None,
    )


def _fitting(db: Db, channel_id: ChannelId, wanted: Sequence[int]) -> list[Message]:
    """As many of the revisions as fit a page, the first of them by preference; oldest first."""
    rows = db.rows(
        f"SELECT revision, octet_length(text) FROM {_PLACED} AND revision BETWEEN ? AND ?",
        channel_id,
        min(wanted),
        max(wanted),
    )
    # The stored sizes bound what is read. Escapes can make a text six times as long on the wire.
    stored = dict(rows)
    likely = cursors.within_budget((r, stored[r]) for r in wanted if r in stored)
    if not likely:
        return []
    messages = {m.revision: m for m in between(db, channel_id, min(likely), max(likely))}
    fitting = cursors.within_budget((r, len(msgspec.json.encode(messages[r]))) for r in likely)
    return [messages[revision] for revision in sorted(fitting)]
