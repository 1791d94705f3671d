from functools import partial
from pathlib import Path
from typing import Annotated

import trio

from actors.runtime import Runtime
from gateway.protocol import BackupProgress, BackupReplaced, Done
from gateway.rpc import frames
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Cursor, Limit, Methods
from harness.access import grants
from harness.bots import registry as bots
from harness.errors import require
from harness.home import Home
from harness.portability.backup import readiness, temporary
from harness.portability.backup.records import BackupSize, Checklist, Progress, Staged, Summary
from harness.portability.container.space import refusing_file_errors
from harness.signatures import about
from harness.store.faults import DatabaseClosed, DatabaseUnavailable
from harness.store.transaction import Db

methods = Methods()

HostPath = Annotated[str, about("A whole path on the host's machine.")]
Target = Annotated[
    str | None,
    about("A whole path on the host's machine. With null, download the result's `url`."),
]

_GOODBYE_SECONDS = 1


@methods.add("backup.size", background=True)
async def backup_size(peer: Peer, *, sessions: bool = True) -> BackupSize:
    """How large a backup would be now, before compression."""
    from harness.portability.backup import saving

    runtime = ready(peer)
    return await runtime.workers.run(saving.measure, runtime.home, sessions)


@methods.add("backup.export", background=True)
async def backup_export(
    peer: Peer, *, path: Target = None, sessions: bool = True, replace: bool = False
) -> Summary:
    """Write a Profile Backup. With `replace`, an earlier backup at `path` gives way to it."""
    from actors.admin import backups

    runtime, target = ready(peer), None if path is None else whole(path)
    return await backups.export(
        runtime, target, progress_to(peer), sessions=sessions, replace=replace
    )


@methods.add("backup.inspect", background=True)
async def backup_inspect(
    peer: Peer, *, path: HostPath, limit: Limit = 200, cursor: Cursor = None
) -> Summary:
    """Check every hash of a backup, and say what it holds. `PUT /backups` gives one a path.

    With the `cursor` of any summary of that file, it gives the next page, and checks no more.
    """
    from actors.admin import backups
    from harness.portability.backup import saving

    job = partial(saving.glance if cursor else saving.inspect, whole(path))
    return await backups.with_progress(peer.runtime, job, progress_to(peer), limit, cursor)


@methods.add("backup.restore", background=True)
async def backup_restore(peer: Peer, *, path: HostPath, home: HostPath) -> Summary:
    """Restore a backup as a new profile in the folder `home`, for another host to serve."""
    from actors.admin import backups
    from harness.portability.backup import restoring

    runtime, folder = peer.runtime, whole(home)
    inside = (await trio.to_thread.run_sync(folder.resolve)).is_relative_to(runtime.home.real_root)
    require(not inside, "Choose a folder outside this profile's own.")
    job = partial(restoring.restore, Home(folder), whole(path))
    return await backups.with_progress(runtime, job, progress_to(peer))


@methods.add("backup.stage", background=True)
async def backup_stage(peer: Peer, *, path: HostPath) -> Staged:
    """Unpack, verify and migrate a backup beside this profile. Nothing changes yet."""
    from actors.admin import backups

    return await backups.stage(replaceable(peer), whole(path), progress_to(peer))


@methods.add("backup.replace", background=True)
async def backup_replace(peer: Peer, *, stage_id: str) -> Done:
    """Delete this profile's bots, messages and files, and put the staged backup in their place.

    Every client hears `backup.replaced`, and the others are disconnected.
    """
    from actors.admin import backups

    await backups.replace(replaceable(peer), stage_id)
    for each in peer.hub.peers:
        each.outgoing.put(frames.notification(BackupReplaced()))
    others = peer.hub.peers - {peer}
    with trio.move_on_after(_GOODBYE_SECONDS, shield=True):
        for each in others:
            await each.outgoing.finish()
    for each in others:
        each.outgoing.cut()
    return Done()


@methods.add("backup.discard", background=True)
async def backup_discard(peer: Peer) -> Done:
    """Remove the uploaded and the staged backup from the host's disk."""
    home = peer.runtime.home
    with refusing_file_errors():
        await trio.to_thread.run_sync(temporary.clear, home, "upload")
        await trio.to_thread.run_sync(temporary.clear, home, "stage")
    return Done()


@methods.add("backup.checklist")
async def backup_checklist(
    peer: Peer, *, bot_id: BotRef | None = None, limit: Limit = 200, cursor: Cursor = None
) -> Checklist:
    """The restored bots that are still cold, by name, and what each relies on."""

    def look(db: Db) -> Checklist:
        only = None if bot_id is None else bots.get(db, bot_id).bot_id
        return readiness.checklist(db, peer.runtime.home, only, limit, cursor)

    return await peer.runtime.database.query(look)


@methods.add("backup.map_workspace")
async def backup_map_workspace(peer: Peer, *, grant_id: str, path: HostPath) -> Done:
    """Say where a granted folder is on this machine."""
    folder = await trio.to_thread.run_sync(grants.real_folder, ready(peer).home, path)
    await peer.runtime.database.write(lambda tx: grants.move(tx, grants.get(tx, grant_id), folder))
    return Done()


@methods.add("backup.activate")
async def backup_activate(peer: Peer, *, bot_id: BotRef) -> Done:
    """Let a restored bot run. Refuses with `not-ready` while its model has no key."""
    home = peer.runtime.home
    await peer.runtime.database.write(lambda tx: readiness.activate(tx, home, bots.get(tx, bot_id)))
    return Done()


def progress_to(peer: Peer) -> Progress:
    return lambda done, total: peer.outgoing.put(frames.notification(BackupProgress(done, total)))


def ready(peer: Peer) -> Runtime:
    """Refuses in recovery mode."""
    peer.runtime.database.peek(lambda _: None)
    return peer.runtime


def replaceable(peer: Peer) -> Runtime:
    """Also in recovery mode, unless the database was closed on purpose."""
    problem = peer.runtime.database.problem
    is_broken = isinstance(problem, DatabaseUnavailable) and not isinstance(problem, DatabaseClosed)
    return peer.runtime if is_broken else ready(peer)


def whole(path: str) -> Path:
    require(path.startswith(("/", "~/")) and "\0" not in path, "Give the whole path, from /.")
    return Path(path).expanduser()
