"""How far the Human has read each Channel."""

from msgspec import Struct

from harness.ids import BotId, ChannelId, SourceEventId
from harness.store.transaction import Db, Fact, Tx

# A few index lookups for each Channel, however many messages it has.
_POSITIONS = """
    SELECT channel_id, head, read AS read_revision, last_event_id,
           (SELECT count(*) FROM placements INDEXED BY mentions_by_channel
            WHERE mentioned_by IS NOT NULL AND channel_id = seen.channel_id AND revision > read
           ) AS unread_mentions
    FROM (SELECT members.channel_id, coalesce(revision, 0) AS head,
                 max(read_revision, coalesce(human_revision, 0)) AS read,
                 source_event_id AS last_event_id
          FROM members LEFT JOIN placements
          ON placements.channel_id = members.channel_id AND revision = (
              SELECT max(revision) FROM placements WHERE channel_id = members.channel_id)
          WHERE kind = 'human' AND id = 'local') AS seen
"""


class ReadMoved(Fact, frozen=True):
    channel_id: ChannelId
    revision: int


class Position(Struct, frozen=True):
    channel_id: ChannelId
    head: int
    read_revision: int
    last_event_id: SourceEventId | None
    unread_mentions: int

    @property
    def unread(self) -> int:
        return self.head - self.read_revision


def position(db: Db, channel_id: ChannelId) -> Position:
    (found,) = db.all(Position, f"{_POSITIONS} WHERE channel_id = ?", channel_id)
    return found


def positions(db: Db) -> dict[ChannelId, Position]:
    return {each.channel_id: each for each in db.all(Position, _POSITIONS)}


def mark_read(tx: Tx, channel_id: ChannelId, revision: int | None = None) -> None:
    """A position only ever moves forward, so two clients cannot undo each other."""
    before = position(tx, channel_id)
    revision = before.head if revision is None else min(revision, before.head)
    if revision > before.read_revision:
        tx.run(
            "UPDATE members SET read_revision = ? WHERE channel_id = ? AND kind = 'human'",
            *(revision, channel_id),
        )
        tx.publish(ReadMoved(channel_id, revision))


def mentions(
    db: Db, before: int, channel_id: ChannelId | None, bot_id: BotId | None, limit: int
) -> list[SourceEventId]:
    """Messages that mention or answer the Human, in Channels that still exist, newest first."""
    index = "channel" if channel_id else "author" if bot_id else "time"
    return db.column(
        f"""SELECT source_event_id FROM placements AS p INDEXED BY mentions_by_{index}
            WHERE mentioned_by IS NOT NULL AND source_event_id < ?1
            AND {"channel_id = ?2" if channel_id else "?2 IS NULL"}
            AND {"mentioned_by = ?3" if bot_id else "?3 IS NULL"}
            AND EXISTS (SELECT 1 FROM members WHERE channel_id = p.channel_id AND kind = 'human')
            ORDER BY {"revision" if channel_id else "source_event_id"} DESC LIMIT ?4""",
        *(before, channel_id, bot_id, limit),
    )
