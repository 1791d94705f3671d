"""Since when a Session has had outside text before it: a page, a file or a message of another's.

An Orchestrator, its Assignments and their Subagents pass each other words and files, so they are
one *circle*, and what one has read counts for all. Places in different logs compare by row id.
"""

from itertools import islice
from math import inf

from msgspec import Struct

from harness.ids import SessionId
from harness.sessions import ownership, stored
from harness.sessions.records import Role, Session
from harness.store.transaction import Db, Tx, as_json

_WRITERS = as_json([
    "remember", "write_file", "edit_file", "move_file", "shell",
    "memory_branch", "memory_merge", "memory_sync",
    "schedule_create", "inbox_defer", "create_assignment",
])  # fmt: skip

_BEFORE_ANY_LOG = -1


class _Member(Struct, frozen=True):
    session_id: SessionId
    role: Role
    retired: bool
    exposed_at: int | None


def note(tx: Tx, session_id: SessionId) -> None:
    """Outside text comes after the newest event of the log, or of any if this has none yet."""
    sql = "INSERT OR IGNORE INTO exposures (session_id, row_id) VALUES (?, ?)"
    tx.run(sql, session_id, stored.newest_row_id(tx, session_id) or stored.newest_row_id(tx))


def inherit(tx: Tx, session_id: SessionId) -> None:
    """Its audience has notes or files from after outside text, and no log that shows this."""
    sql = "INSERT OR REPLACE INTO exposures (session_id, row_id) VALUES (?, ?)"
    tx.run(sql, session_id, _BEFORE_ANY_LOG)


class Circle:
    """Its queries may read whole logs, so they are not for the event loop."""

    def __init__(self, db: Db, session: Session) -> None:
        self._db = db
        rows = db.all(
            _Member,
            """SELECT session_id, role, retired, row_id AS exposed_at
               FROM sessions LEFT JOIN exposures USING (session_id)
               WHERE bot_id = ? AND audience_id = ?""",
            *session.audience,
        )
        known = {each.session_id: each for each in rows}
        reset_at = (ownership.find_orchestrator(db, session.audience) or session).created_at
        began_at = min(reset_at, ownership.get(db, session.root_id).created_at)
        inside: list[_Member] = []
        earlier: list[_Member] = []
        for session_id, last_at in stored.last_active(db, session.audience):
            each = known[session_id]
            was_reset = each.role is Role.ORCHESTRATOR and each.retired and began_at == reset_at
            (earlier if was_reset or last_at < began_at else inside).append(each)
        self.members = [each.session_id for each in inside]  # The latest at work first.
        self._by_tools, self._earlier_by_tools = _first_exposure(inside), _first_exposure(earlier)
        # Its reports and files outlast a reset.
        self._has_left_work = any(each.exposed_at == _BEFORE_ANY_LOG for each in rows) or (
            _first_exposure([e for e in earlier if e.role is not Role.ORCHESTRATOR]) < inf
        )
        self._present, self._former = _orchestrators(inside), _orchestrators(earlier)
        # A guest knows nothing that its people may not. Whoever writes to a webhook reads nothing.
        sql = """SELECT kind != 'feed' FROM audiences JOIN places USING (place_id)
                 WHERE audience_id = ? AND access = 'guest'"""
        self._is_among_its_own = bool(db.value(sql, session.audience_id))

    def is_exposed(self, at: float = inf) -> bool:
        """Whether it was when the event with this row id was logged."""
        return (
            self._by_tools < at
            or self._has_left_work
            or any(self._heard(each, at) < inf for each in self._present)
            or any(map(self._left_notes, self._former))
        )

    def _heard(self, session_id: SessionId, until: float) -> float:
        """The first input with a message from another platform or another bot, or a relayed one.

        A message that replies to such a one quotes it.
        """
        if self._is_among_its_own:
            return inf
        where = """event GLOB '{"type":"input"*' AND EXISTS (
                   SELECT 1 FROM json_each(event, '$.sources')
                   CROSS JOIN source_events AS said ON said.source_event_id = value
                   LEFT JOIN placements AS quoted ON quoted.channel_id = said.channel_id
                       AND quoted.message_id = said.about ->> '$.links.reply_to'
                   CROSS JOIN source_events AS shown
                       ON shown.source_event_id IN (value, quoted.source_event_id)
                   WHERE shown.author_kind = 'bridged' OR shown.about ->> 'via' IS NOT NULL
                   OR shown.author_kind = 'bot'
                   AND shown.author_id != (SELECT bot_id FROM sessions WHERE session_id = ?1))"""
        found = next(stored.read(self._db, session_id, where, session_id), None)
        return found.row_id if found and found.row_id <= until else inf

    def _left_notes(self, session_id: SessionId) -> bool:
        """Whether a Session that was reset may have left outside text for its successor."""
        since = min(self._earlier_by_tools, self._heard(session_id, self._earlier_by_tools))
        where = """event GLOB '{"type":"response"*' AND EXISTS (
                   SELECT 1 FROM json_each(event, '$.blocks') AS block
                   WHERE block.value ->> 'name' IN (SELECT value FROM json_each(?1)))"""
        writes = stored.read(self._db, session_id, where, _WRITERS, backwards=True)
        return since < inf and any(last.row_id > since for last in islice(writes, 1))


def _first_exposure(members: list[_Member]) -> float:
    return min((each.exposed_at for each in members if each.exposed_at), default=inf)


def _orchestrators(members: list[_Member]) -> list[SessionId]:
    return [each.session_id for each in members if each.role is Role.ORCHESTRATOR]
