"""What a Session may touch. It is worked out afresh for every call, so revocation is immediate."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from harness import cursors
from harness.access import exposure, grants, skill_folders
from harness.access.records import Grant, MemoryAccess, Reach, Root, RootKind
from harness.audiences.records import Access, Audience
from harness.home import Home
from harness.ids import SessionId
from harness.sessions.records import Role, Session
from harness.store.transaction import Db, Tx

SHARED = "shared"


class AssignmentAccess(Struct, frozen=True):
    grant_id: str | None = None
    memory: MemoryAccess = MemoryAccess.NONE
    full_access: bool = False
    machine_id: str | None = None
    machine_folder: str | None = None  # A path or an address to clone, in place of scratch.


def fix(tx: Tx, assignment_id: SessionId, access: AssignmentAccess) -> None:
    tx.insert(
        "assignment_access",
        session_id=assignment_id,
        grant_id=access.grant_id,
        memory=access.memory,
        full_access=access.full_access,
        machine_id=access.machine_id,
        machine_folder=access.machine_folder,
    )
    if access.grant_id or access.machine_id:  # Its first request tells what is in the folder.
        exposure.note(tx, assignment_id)


def fixed(db: Db, assignment_id: SessionId) -> AssignmentAccess:
    sql = "SELECT * FROM assignment_access WHERE session_id = ?"
    return db.one(AssignmentAccess, sql, assignment_id) or AssignmentAccess()


def using(db: Db, grant_id: str) -> list[SessionId]:
    return db.column("SELECT session_id FROM assignment_access WHERE grant_id = ?", grant_id)


def on_machine(db: Db, machine_id: str, bot_id: str) -> list[tuple[SessionId, str | None]]:
    """That bot's Assignments there, each with its folder."""
    sql = """SELECT session_id, machine_folder FROM assignment_access CROSS JOIN sessions
             USING (session_id) WHERE machine_id = ? AND bot_id = ?"""
    return db.rows(sql, machine_id, bot_id)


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


def of(db: Db, home: Home, session: Session, open_skills: Sequence[str] = ()) -> Reach:
    """A Subagent has the reach of its Assignment. Raises if that one's Grant is gone.

    `home` reads all that is among the bot's skills, and anyone else the folders in `open_skills`.
    """
    given, folders = _given(db, home, session), open_skills
    if session.audience.is_home:
        folders = [*skill_folders.in_memory(home, session.bot_id), *skill_folders.in_profile(home)]
    skills = (Root(f, RootKind.SKILLS, writable=False) for f in folders if not _has(given, f))
    return structs.replace(given, roots=(*given.roots, *skills))


def _has(reach: Reach, folder: str) -> bool:
    """A second root there would take away the right to write."""

    def holds(outer: str, inner: str) -> bool:
        return f"{inner}/".startswith(f"{outer.rstrip('/')}/")

    paths = [root.path for root in reach.roots] + ["/"] * reach.full_access
    is_closed = holds(reach.profile, folder)
    return any(holds(p, folder) and holds(reach.profile, p) == is_closed for p in paths)


def _given(db: Db, home: Home, session: Session) -> Reach:
    audience, profile = session.audience, str(home.real_root)
    roots = [Root(str(home.output(session.root_id)), RootKind.OUTPUT, writable=False)]
    roots += [Root(each, RootKind.SHARED, writable=False) for each in shared(home, audience)]
    if session.role is Role.ORCHESTRATOR:
        own = own_root(home, audience)
        roots += [own, Root(str(scratches(home, audience)), RootKind.SCRATCH, writable=False)]
        for grant in held(db, session):
            roots.append(Root(grant.path, RootKind.GRANT, grant.orchestrator_writes))
        return Reach(own.path, tuple(roots), profile, for_visitors=not audience.is_home)
    access = fixed(db, session.root_id)
    if access.grant_id:
        grants.require_usable(db, access.grant_id)
    if access.memory is not MemoryAccess.NONE:
        writable = access.memory is MemoryAccess.WRITE
        roots.append(structs.replace(own_root(home, audience), writable=writable))
    if access.machine_id:
        return Reach(roots[0].path, tuple(roots), profile, on_machine=True)
    kind = RootKind.GRANT if access.grant_id else RootKind.SCRATCH
    own = Root(folder(db, home, audience, session.root_id), kind, writable=True)
    return Reach(own.path, (*roots, own), profile, access.full_access, not audience.is_home)


def held(db: Db, session: Session) -> list[Grant]:
    """The bot's Grants, as far as they exist for this Session."""
    return grants.usable(db, session.bot_id) if session.access.covers(Access.MEMBER) else []


def own_root(home: Home, audience: Audience) -> Root:
    """Where its notes are: the Memory, or the folder that stands in for that."""
    if audience.is_home:
        return Root(f"{home.memories}/{audience.bot_id}", RootKind.MEMORY, writable=True)
    return Root(str(home.audience(*audience)), RootKind.SCRATCH, writable=True)


def shared(home: Home, audience: Audience) -> list[str]:
    """For a guest or a member, what is published of the Memory's `shared` folder."""
    if audience.is_home:
        return []
    path = f"{home.published(audience.bot_id)}/{SHARED}"
    return [path] * os.path.isdir(path)  # noqa: PTH112 - Never raises.


def scratches(home: Home, audience: Audience) -> Path:
    """Holds a folder for each of its Assignments that has no Grant."""
    if audience.is_home:
        return home.scratches(audience.bot_id)
    return home.visitors_scratches(audience.bot_id) / audience.audience_id


def folder(db: Db, home: Home, audience: Audience, assignment_id: SessionId) -> str:
    """Where an Assignment works or worked. On a Machine, that is `NAME:FOLDER`, and no path."""
    granted: str | None = db.value(
        """SELECT coalesce(path, coalesce(name, machine_id) || ':'
                                 || coalesce(machine_folder, session_id))
           FROM assignment_access LEFT JOIN workspace_grants USING (grant_id)
           LEFT JOIN machines USING (machine_id) WHERE session_id = ?""",
        assignment_id,
    )
    return granted or str(scratches(home, audience) / assignment_id)


def scope(db: Db, session: Session) -> str:
    """Names the access that a saved rule was given under. When that changes, the rule lapses."""
    whose = "" if session.audience.is_home else f", for {session.audience_id}"
    if session.role is Role.ORCHESTRATOR:
        active = grants.active(db, session.bot_id)
        digest = cursors.digest([(each.grant_id, each.orchestrator_writes) for each in active])
        return f"orchestrator{f' with Grants {digest}' if active else ''}{whose}"
    access = fixed(db, session.root_id)
    place = access.grant_id or access.machine_folder or "scratch"
    machine = f" on {access.machine_id}" if access.machine_id else ""
    return f"assignment in {place}{machine}, Memory {access.memory}{whose}"
