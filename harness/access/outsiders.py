"""Which work goes back to somebody whom the Human has not marked as trusted."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import structs

from harness.access import grants, reach
from harness.access.records import ApprovalState, Reach, Root, RootKind
from harness.attention import inbox
from harness.ids import BotId, SessionId, SourceEventId
from harness.messaging import sources
from harness.sessions.records import Role, Session
from harness.store.transaction import Db, Tx

FOLDER_POWER = "outsider folder"

_PROMPT_SHAPING = ("PERSONA.md", "NOTES.md", "skills")


def mark(tx: Tx, source_event_id: SourceEventId) -> None:
    tx.run("INSERT OR IGNORE INTO outsider_events (source_event_id) VALUES (?)", source_event_id)


def is_marked(db: Db, source_event_id: SourceEventId) -> bool:
    sql = "SELECT 1 FROM outsider_events WHERE source_event_id = ?"
    return bool(db.value(sql, source_event_id))


def has_heard_one(db: Db, session: Session) -> bool:
    """Whether any turn of an Orchestrator's Session was for an outsider. It reads every mark."""
    sql = """SELECT 1 FROM outsider_events CROSS JOIN admissions USING (source_event_id)
             WHERE bot_id = ? AND session_id = ? LIMIT 1"""
    return bool(db.value(sql, session.bot_id, session.session_id))


@contextmanager
def passing_on(tx: Tx, session: Session) -> Iterator[None]:
    """Marks what is recorded meanwhile. A root cannot tell, since a turn has only one."""
    before = sources.last_id(tx) if behind(tx, session) else None
    yield
    if before is not None:
        for event_id in range(before + 1, sources.last_id(tx) + 1):
            mark(tx, SourceEventId(event_id))


def in_turn(db: Db, bot_id: BotId) -> bool:
    """Whether the bot's open turn has read an outsider's message, or anything that one caused."""
    return bool(
        db.value(
            f"""SELECT 1 FROM (SELECT source_event_id AS own, root_id FROM {inbox.LIVE}
                               AND bot_id = ? AND state = 'observed')
                CROSS JOIN outsider_events ON source_event_id IN (own, root_id)""",
            bot_id,
        )
    )


def mark_assignment(tx: Tx, assignment_id: SessionId) -> None:
    """From now on it has neither full access nor a way to change the persona."""
    tx.run(
        """UPDATE assignment_access SET for_outsider = 1, full_access = 0,
               memory = iif(memory = 'write', 'read', memory) WHERE session_id = ?""",
        assignment_id,
    )


def behind(db: Db, session: Session) -> bool:
    if session.role is Role.ORCHESTRATOR:
        return in_turn(db, session.bot_id)
    return reach.fixed(db, session.root_id).for_outsider


def folder_to_ask_for(db: Db, session: Session) -> str | None:
    """An Assignment asks once for its granted folder, and not for each call in it."""
    grant_id = reach.fixed(db, session.root_id).grant_id
    if grant_id is None or db.value(
        "SELECT 1 FROM approvals WHERE bot_id = ? AND root_id = ? AND power = ? AND state = ?",
        session.bot_id,
        session.root_id,
        FOLDER_POWER,
        ApprovalState.ALLOWED,
    ):
        return None
    return grants.get(db, grant_id).path


def confined(db: Db, session: Session, whole: Reach) -> Reach:
    """For a call that nobody approved: no granted folder, and nothing that shapes the prompt."""
    if session.role is not Role.ORCHESTRATOR and folder_to_ask_for(db, session) is None:
        return whole
    roots = [root for root in whole.roots if root.kind is not RootKind.GRANT]
    fixed = [
        Root(f"{root.path}/{name}", RootKind.MEMORY, writable=False)
        for root in roots
        if root.kind is RootKind.MEMORY
        for name in _PROMPT_SHAPING
    ]
    return structs.replace(whole, roots=(*roots, *fixed))
