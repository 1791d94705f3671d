"""What a Session may touch. It is worked out afresh for every call, so revocation is immediate."""

from msgspec import Struct

from harness import cursors
from harness.access import grants
from harness.access.records import MemoryAccess, Reach, Root, RootKind
from harness.home import Home
from harness.ids import BotId, SessionId
from harness.sessions.records import Role, Session
from harness.store.transaction import Db, Tx


class AssignmentAccess(Struct, frozen=True):
    grant_id: str | None = None
    memory: MemoryAccess = MemoryAccess.NONE
    full_access: bool = False
    for_outsider: bool = False


def fix(tx: Tx, assignment_id: SessionId, access: AssignmentAccess) -> None:
    tx.insert(
        "assignment_access",
        session_id=assignment_id,
        grant_id=access.grant_id,
        memory=access.memory,
        full_access=access.full_access,
        for_outsider=0,
    )


def fixed(db: Db, assignment_id: SessionId) -> AssignmentAccess:
    sql = "SELECT * FROM assignment_access WHERE session_id = ?"
    return db.one(AssignmentAccess, sql, assignment_id) or AssignmentAccess()


def using(db: Db, grant_id: str) -> list[SessionId]:
    return db.column("SELECT session_id FROM assignment_access WHERE grant_id = ?", grant_id)


def is_revoked(db: Db, assignment_id: SessionId) -> bool:
    sql = """SELECT revoked_at FROM assignment_access JOIN workspace_grants USING (grant_id)
             WHERE session_id = ?"""
    return db.value(sql, assignment_id) is not None


def withdraw_full_access(tx: Tx, bot_id: str) -> None:
    tx.run(
        """UPDATE assignment_access SET full_access = 0
           WHERE session_id IN (SELECT session_id FROM sessions WHERE bot_id = ?)""",
        bot_id,
    )


def of(db: Db, home: Home, session: Session) -> Reach:
    """A Subagent has the reach of its Assignment. Raises if that one's Grant is gone."""
    memory, profile = str(home.memory(session.bot_id)), str(home.real_root)
    roots = [Root(str(home.output(session.root_id)), RootKind.OUTPUT, writable=False)]
    if session.role is Role.ORCHESTRATOR:
        roots.append(Root(memory, RootKind.MEMORY, writable=True))
        roots.append(Root(str(home.scratches(session.bot_id)), RootKind.SCRATCH, writable=False))
        for grant in grants.usable(db, session.bot_id):
            roots.append(Root(grant.path, RootKind.GRANT, grant.orchestrator_writes))
        return Reach(memory, tuple(roots), profile)
    access = fixed(db, session.root_id)
    if access.grant_id:
        grants.require_usable(db, access.grant_id)
    kind = RootKind.GRANT if access.grant_id else RootKind.SCRATCH
    own = Root(folder(db, home, session.bot_id, session.root_id), kind, writable=True)
    if access.memory is not MemoryAccess.NONE:
        roots.append(Root(memory, RootKind.MEMORY, access.memory is MemoryAccess.WRITE))
    return Reach(own.path, (*roots, own), profile, access.full_access)


def folder(db: Db, home: Home, bot_id: BotId, assignment_id: SessionId) -> str:
    """Where an Assignment works or worked, whether or not it still may."""
    granted: str | None = db.value(
        """SELECT path FROM assignment_access JOIN workspace_grants USING (grant_id)
           WHERE session_id = ?""",
        assignment_id,
    )
    return granted or str(home.scratches(bot_id) / assignment_id)


def scope(db: Db, session: Session) -> str:
    """Names the access that a saved rule was given under. When that changes, the rule lapses."""
    if session.role is Role.ORCHESTRATOR:
        held = [
            (each.grant_id, each.orchestrator_writes) for each in grants.active(db, session.bot_id)
        ]
        return f"orchestrator with Grants {cursors.digest(held)}" if held else "orchestrator"
    access = fixed(db, session.root_id)
    return f"assignment in {access.grant_id or 'scratch'}, Memory {access.memory}"
