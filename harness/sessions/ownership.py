"""Each Session has one role, and one audience or none. That is recorded, never inferred."""

from harness import cursors
from harness.audiences import registry as audiences
from harness.audiences.records import HOME, Access, Audience
from harness.errors import Refusal
from harness.ids import AudienceId, BotId, SessionId, mint
from harness.models.records import Route
from harness.quoting import clip
from harness.sessions.records import Role, Session, SessionPage
from harness.store.transaction import Db, Fact, Tx

_COLUMNS = ", ".join(Session.__struct_fields__).replace("bot_id", "coalesce(bot_id, '') AS bot_id")
_SELECT = f"SELECT {_COLUMNS} FROM sessions"
_ORCHESTRATORS = (
    f"{_SELECT} INDEXED BY one_orchestrator WHERE role = 'orchestrator' AND NOT retired"
)


class Interrupted(Fact, frozen=True):
    """A Session should drop the call that it is waiting for, and see whether it may go on."""

    session_id: SessionId
    background_too: bool = True


class JobsStopped(Fact, frozen=True):
    """A Session should end these of its background calls, and go on."""

    session_id: SessionId
    job_ids: tuple[str, ...]


class Unattended(Fact, frozen=True):
    """No actor runs this Session any more, until it is woken again."""

    session_id: SessionId


def create(
    tx: Tx,
    audience: Audience | None,
    role: Role,
    route: Route | None = None,
    parent: Session | None = None,
) -> Session:
    """It gets its parent's access, or else the one that its audience has now."""
    session_id = SessionId(mint("ses"))
    access = audiences.access_of(tx, audience) if audience else Access.HOME
    tx.run(
        """INSERT INTO sessions (session_id, bot_id, audience_id, access, role, created_at, root_id,
                                 depth, model, effort)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        session_id,
        *(audience or (None, HOME)),
        parent.access if parent else access,
        role,
        tx.now,
        *((parent.root_id, parent.depth + 1) if parent else (session_id, 0)),
        *((route.model, route.effort) if route else (None, None)),
    )
    return get(tx, session_id)


def set_route(tx: Tx, session_id: SessionId, route: Route) -> None:
    sql = "UPDATE sessions SET model = ?, effort = ? WHERE session_id = ?"
    tx.run(sql, route.model, route.effort, session_id)


def subagents(db: Db, root_id: SessionId, since: float = 0) -> list[Session]:
    return db.all(
        Session,
        f"{_SELECT} INDEXED BY subagents WHERE depth > 0 AND root_id = ? AND created_at >= ?",
        root_id,
        since,
    )


def get(db: Db, session_id: str) -> Session:
    if session := db.one(Session, f"{_SELECT} WHERE session_id = ?", session_id):
        return session
    raise Refusal("not-found", f"There is no Session {clip(session_id, 80)!r}.")


def exists(db: Db, session_id: SessionId) -> bool:
    return bool(db.value("SELECT 1 FROM sessions WHERE session_id = ?", session_id))


def unowned(db: Db, role: Role) -> list[SessionId]:
    return db.column("SELECT session_id FROM sessions WHERE bot_id IS NULL AND role = ?", role)


def erase(tx: Tx, session_id: SessionId) -> None:
    for table in ("session_events", "session_packs", "sessions"):
        tx.run(f"DELETE FROM {table} WHERE session_id = ?", session_id)


def orchestrator(db: Db, audience: Audience) -> Session:
    session = find_orchestrator(db, audience)
    assert session is not None, "every open audience has an Orchestrator Session"
    return session


def find_orchestrator(db: Db, audience: Audience) -> Session | None:
    """None if the audience is closed."""
    return db.one(Session, f"{_ORCHESTRATORS} AND bot_id = ? AND audience_id = ?", *audience)


def orchestrators(db: Db, bot_id: BotId) -> list[Session]:
    return db.all(Session, f"{_ORCHESTRATORS} AND bot_id = ?", bot_id)


def latest_of_visitors(db: Db, audience_id: AudienceId) -> Session:
    """The newest Orchestrator Session of an audience other than `home`, open or closed."""
    (session,) = db.all(
        Session,
        f"""{_SELECT} WHERE audience_id = ? AND audience_id != 'home' AND role = 'orchestrator'
            ORDER BY retired, created_at DESC LIMIT 1""",
        audience_id,
    )
    return session


def page(
    db: Db,
    bot_id: BotId,
    role: Role | None,
    audience_id: str | None,
    limit: int,
    cursor: str | None,
) -> SessionPage:
    query = f"sessions {bot_id} {role} {audience_id}"
    before = cursors.decode(cursor, query, tuple[float, str]) if cursor else (cursors.END, "")
    sessions = db.all(
        Session,
        f"""{_SELECT} WHERE bot_id = ? AND role = coalesce(?, role)
            AND audience_id = coalesce(?, audience_id)
            AND (created_at, session_id) < (?, ?)
            ORDER BY created_at DESC, session_id DESC LIMIT ?""",
        bot_id,
        role,
        audience_id,
        *before,
        limit + 1,
    )
    return SessionPage(*cursors.cut(sessions, limit, query, lambda s: (s.created_at, s.session_id)))


def retire(tx: Tx, session_id: SessionId) -> None:
    tx.run("UPDATE sessions SET retired = 1 WHERE session_id = ?", session_id)
    request_cancel(tx, session_id)


def is_retired(db: Db, session_id: SessionId) -> bool:
    return bool(db.value("SELECT retired FROM sessions WHERE session_id = ?", session_id))


def request_cancel(tx: Tx, session_id: SessionId, *, background_too: bool = True) -> None:
    """A fence: once this commits, the open turn starts no tool and makes no further model call."""
    tx.run("UPDATE sessions SET cancel_requested = 1 WHERE session_id = ?", session_id)
    tx.publish(Interrupted(session_id, background_too))


def cancel_requested(db: Db, session_id: SessionId) -> bool:
    return bool(db.value("SELECT cancel_requested FROM sessions WHERE session_id = ?", session_id))


def withdraw_cancel(tx: Tx, session_id: SessionId) -> None:
    tx.run(
        "UPDATE sessions SET cancel_requested = 0 WHERE session_id = ? AND cancel_requested",
        session_id,
    )


def toolsets(db: Db, session_id: SessionId) -> list[str]:
    loaded: str = db.value("SELECT toolsets FROM sessions WHERE session_id = ?", session_id)
    return loaded.split()


def load_toolset(tx: Tx, session_id: SessionId, name: str) -> None:
    loaded = " ".join(sorted({*toolsets(tx, session_id), name}))
    tx.run("UPDATE sessions SET toolsets = ? WHERE session_id = ?", loaded, session_id)


def hand_toolsets(tx: Tx, audience: Audience, *names: str) -> None:
    """To an Orchestrator that will want them. This saves the model call that would ask."""
    if names and (session := find_orchestrator(tx, audience)):
        for name in set(names).difference(toolsets(tx, session.session_id)):
            load_toolset(tx, session.session_id, name)


def count_failure(tx: Tx, session_id: SessionId, code: str) -> int:
    """Returns how many turns in a row have now failed this way."""
    count: int = tx.value(
        """UPDATE sessions SET failed_turns = iif(failure IS ?2, failed_turns + 1, 1), failure = ?2
           WHERE session_id = ?1 RETURNING failed_turns""",
        session_id,
        code,
    )
    return count


def last_failure(db: Db, session_id: SessionId) -> str | None:
    """Why its latest turn failed, unless one has completed since."""
    code: str | None = db.value("SELECT failure FROM sessions WHERE session_id = ?", session_id)
    return code


def forget_failures(tx: Tx, session_id: SessionId) -> bool:
    """Returns whether there were any."""
    sql = (
        "UPDATE sessions SET failed_turns = 0, failure = NULL WHERE session_id = ? AND failed_turns"
    )
    return bool(tx.run(sql, session_id))


def forget_all_failures(tx: Tx, bot_id: BotId) -> None:
    tx.run(
        "UPDATE sessions SET failed_turns = 0, failure = NULL WHERE bot_id = ? AND failed_turns",
        bot_id,
    )
