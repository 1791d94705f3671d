"""Deleting all rows of a bot or of an audience, a few at a time."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from harness.ids import AudienceId, BotId, SessionId
from harness.messaging import sources
from harness.purge import steps
from harness.purge.passages import MARK
from harness.purge.steps import Command
from harness.store import tables
from harness.store.transaction import Db, Tx

_ROWS_AT_ONCE = 100
_LOG_ROWS_AT_ONCE = 10  # One may be a whole pack.


def sessions_of(db: Db, bot_id: BotId, audience_id: AudienceId | None) -> list[SessionId]:
    return [session_id for session_id, _, _ in _sessions(db, bot_id, audience_id)]


def _sessions(
    db: Db, bot_id: BotId, audience_id: AudienceId | None
) -> list[tuple[SessionId, SessionId, bool]]:
    own = "audience_id = ? AND audience_id != 'home'" if audience_id else "bot_id = ?"
    sql = f"SELECT session_id, root_id, role = 'orchestrator' FROM sessions WHERE {own}"
    return db.rows(sql, audience_id or bot_id)


def most_of(db: Db, bot_id: BotId, audience_id: AudienceId | None = None) -> Iterator[Command]:
    """All that grows with its life. `the_rest` then fits one command."""
    for ids in steps.batches(sources.told(db, bot_id, audience_id), _ROWS_AT_ONCE):
        yield partial(sources.blank_told, ids=ids, mark=MARK)
    session_ids = sessions_of(db, bot_id, audience_id)
    for name, keys in tables.unreferenced_rows(db, bot_id, audience_id, session_ids):
        size = _LOG_ROWS_AT_ONCE if tables.declared()[name].with_sessions else _ROWS_AT_ONCE
        for some in steps.batches(keys, size):
            yield partial(tables.erase_rows, name=name, keys=some)
    families = defaultdict(list)
    for session_id, root_id, is_orchestrator in _sessions(db, bot_id, audience_id):
        if not is_orchestrator:
            families[root_id].append(session_id)
    yield from (partial(tables.erase_sessions, session_ids=each) for each in families.values())


def the_rest(tx: Tx, bot_id: BotId, audience_id: AudienceId | None = None) -> None:
    sources.blank_told(tx, sources.told(tx, bot_id, audience_id), MARK)
    tables.erase_all(tx, bot_id, audience_id, sessions_of(tx, bot_id, audience_id))
