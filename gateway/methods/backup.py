from pathlib import Path
from typing import Annotated

import trio

from actors.runtime import Runtime
from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.access import grants
from harness.backup import readiness
from harness.backup.records import Checklist, Summary
from harness.bots import registry as bots
from harness.errors import require
from harness.home import Home
from harness.signatures import about

methods = Methods()

HostPath = Annotated[str, about("A whole path on the host's machine.")]


@methods.add("backup.export", background=True)
async def backup_export(
    peer: Peer, *, path: HostPath, sessions: bool = True, replace: bool = False
) -> Summary:
    """Write a Profile Backup. With `replace`, an earlier backup at `path` gives way to it."""
    from harness.backup import saving

    runtime = _ready(peer)
    return await runtime.workers.run(
        saving.save, runtime.home, _whole(path), sessions, None, None, replace
    )


@methods.add("backup.inspect", background=True)
async def backup_inspect(peer: Peer, *, path: HostPath) -> Summary:
    """Check every hash of a backup, and say what it holds."""
    from harness.backup import saving

    return await _ready(peer).workers.run(saving.inspect, _whole(path))


@methods.add("backup.restore", background=True)
async def backup_restore(peer: Peer, *, path: HostPath, home: HostPath) -> Summary:
    """Restore a backup as a new profile in the folder `home`, for another host to serve."""
    from harness.backup import restoring

    return await _ready(peer).workers.run(restoring.restore, Home(_whole(home)), _whole(path))


@methods.add("backup.checklist")
async def backup_checklist(peer: Peer) -> Checklist:
    """The restored bots that are still cold, and what each relies on."""
    return await peer.runtime.database.query(lambda db: readiness.checklist(db, peer.runtime.home))


@methods.add("backup.map_workspace")
async def backup_map_workspace(peer: Peer, *, grant_id: str, path: HostPath) -> Done:
    """Point a Workspace Grant at the place that its folder has on this machine."""
    folder = await trio.to_thread.run_sync(grants.real_folder, _ready(peer).home, path)
    await peer.runtime.database.write(lambda tx: grants.move(tx, grants.get(tx, grant_id), folder))
    return Done()


@methods.add("backup.activate")
async def backup_activate(peer: Peer, *, bot_id: BotRef) -> Done:
    """Let a restored bot run. Refuses with `not-ready` while its model has no key."""
    home = peer.runtime.home
    await peer.runtime.database.write(lambda tx: readiness.activate(tx, home, bots.get(tx, bot_id)))
    return Done()


def _ready(peer: Peer) -> Runtime:
    """Refuses in recovery mode."""
    peer.runtime.database.peek(lambda _: None)
    return peer.runtime


def _whole(path: str) -> Path:
    require(path.startswith(("/", "~/")) and "\0" not in path, "Give the whole path, from /.")
    return Path(path).expanduser()
