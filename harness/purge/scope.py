"""Whose logs, messages and rows a purge reads: of those who could read what it removes.

It grows with each message that passes the text on, and with each log that has its words. Anyone
else can have them only from outside, so theirs are searched only as far as a budget goes, unless
the Human asks for all.
"""

from collections.abc import Collection, Sequence
from math import inf

from harness.audiences.records import Access, Audience
from harness.ids import AudienceId, BotId, SessionId
from harness.messaging import sources, timeline
from harness.messaging.sources import SourceEvent
from harness.purge.targets import audiences_of, writers_of
from harness.search import index
from harness.store.tables import AMONG
from harness.store.transaction import Db, as_json

OTHERS_LOG_BYTES = 32 * 2**20
OTHERS_EVENTS = 20_000


class Scope:
    def __init__(self, db: Db, events: Sequence[SourceEvent], *, thorough: bool) -> None:
        self.is_thorough = thorough
        self.audiences: set[Audience] = set()
        self.room: float = inf if thorough else OTHERS_LOG_BYTES  # For the logs of others.
        self.first_id = events[0].source_event_id
        self.has_all_events = thorough or sources.last_id(db) - self.first_id < OTHERS_EVENTS
        self._channels: set[str] = set()
        self._holders: set[Audience] = set()
        self.widen(db, events)

    @property
    def has_all_logs(self) -> bool:
        return self.room > 0

    @property
    def bots(self) -> set[BotId]:
        return {each.bot_id for each in self.audiences}

    def widen(self, db: Db, events: Sequence[SourceEvent], *holders: Audience) -> set[BotId]:
        """To all who could read these, or the files of those. Returns the new bots."""
        if not events and self._holders.issuperset(holders):
            return set()
        known = self.bots
        channels = {each for event in events for each in timeline.showing(db, event)}
        found: list[tuple[BotId, AudienceId]] = []
        for holder in set(holders) - self._holders:
            self._holders.add(holder)
            found += [holder, *_sharing_files(db, holder)]
        for event in events:
            found += [*audiences_of(db, event), *writers_of(db, event)]
        # Its members, those who have come or gone since, and for a place all who can fetch it.
        # Nobody knows who was in a deleted group.
        found += db.rows(
            f"""SELECT id, 'home' FROM members WHERE channel_id {AMONG} AND kind = 'bot'
                UNION SELECT about ->> '$.notice.bot_id', 'home'
                FROM placements CROSS JOIN source_events USING (source_event_id)
                WHERE placements.channel_id {AMONG} AND placements.source_event_id > ?2
                AND author_kind = 'system'
                UNION SELECT bot_id, 'home' FROM bots, channels AS c WHERE channel_id {AMONG}
                AND kind = 'group' AND NOT EXISTS (
                    SELECT 1 FROM members WHERE members.channel_id = c.channel_id)
                UNION SELECT bot_id, audience_id FROM audiences WHERE place_id {AMONG}
                UNION SELECT bot_id, 'home' FROM places CROSS JOIN provider_accounts AS a
                WHERE place_id {AMONG} AND places.realm IN (a.realm, a.account_id)""",
            as_json(channels - self._channels),
            self.first_id,
        )
        self._channels |= channels
        for bot_id, audience_id in found:
            if bot_id:  # Its `home` can look into its other audiences.
                self.audiences |= {Audience(bot_id, audience_id), Audience(bot_id)}
        return self.bots - known

    def sessions(self, db: Db) -> list[SessionId] | None:
        """None stands for all."""
        sql = """SELECT session_id FROM json_each(?) CROSS JOIN sessions
                 ON bot_id = value ->> 0 AND audience_id = value ->> 1"""
        return None if self.has_all_logs else db.column(sql, as_json(self.audiences))

    def events(self, db: Db, bots: Collection[BotId], after: int) -> Sequence[int]:
        """The later Source Events that those bots wrote, were told or have in their Channels."""
        every = range(after + 1, sources.last_id(db) + 1)
        if self.has_all_events:
            return every
        sql = f"SELECT channel_id FROM members WHERE kind = 'bot' AND id {AMONG}"
        shown = index.of_any(db, {*bots, *self._channels, *db.column(sql, as_json(bots))}, after)
        told = db.column(
            f"""SELECT source_event_id FROM admissions WHERE bot_id {AMONG} AND source_event_id > ?2
                UNION SELECT source_event_id FROM unadmitted_events
                WHERE bot_id {AMONG} AND source_event_id > ?2
                UNION SELECT report_id FROM assignments CROSS JOIN reports USING (assignment_id)
                WHERE bot_id {AMONG} AND report_id > ?2""",
            as_json(bots),
            after,
        )
        unindexed = range(max(after, index.indexed_through(db)) + 1, every.stop)
        return sorted({*shown, *told, *unindexed})


def _sharing_files(db: Db, holder: Audience) -> list[tuple[BotId, AudienceId]]:
    """Its bot's audiences, and those of each bot that has ever had a folder or Machine in common.

    A guest writes only where `home` alone can look.
    """
    sql = "SELECT access FROM audiences WHERE audience_id = ?"
    if db.value(sql, holder.audience_id) == Access.GUEST:
        return []
    return db.rows(
        """WITH reached (bot_id, place) AS (
               SELECT bot_id, rtrim(path, '/') || '/' FROM workspace_grants
               UNION SELECT bot_id, coalesce(machine_id, '/')
               FROM assignment_access CROSS JOIN sessions USING (session_id)
               WHERE machine_id NOT NULL OR full_access),
           near (bot_id) AS (
               SELECT ?1 UNION SELECT other.bot_id FROM reached AS own, reached AS other
               WHERE own.bot_id = ?1
               AND 1 IN (instr(own.place, other.place), instr(other.place, own.place)))
           SELECT bot_id, 'home' FROM near
           UNION SELECT bot_id, audience_id FROM near CROSS JOIN audiences USING (bot_id)""",
        holder.bot_id,
    )
