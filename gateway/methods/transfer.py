from typing import Annotated

import trio

from gateway.methods.backup import Target, progress_to, ready, whole
from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import Methods
from harness.portability.backup.records import Released, Summary, TransferStatus
from harness.signatures import about

methods = Methods()


@methods.add("transfer.status")
async def transfer_status(peer: Peer) -> TransferStatus:
    """Where this profile stands in a move."""
    from harness.portability.backup import transfer

    problem = peer.runtime.database.problem
    if problem and problem.code != "transferred-out":
        raise problem
    return await trio.to_thread.run_sync(transfer.status, peer.runtime.home)


@methods.add("transfer.start", background=True)
async def transfer_start(peer: Peer, *, path: Target) -> Summary:
    """Stop every bot here for good, and write the profile to a file for another host.

    From then on, calls that need the database are refused with `transferred-out`.
    """
    from actors.admin import backups

    runtime = ready(peer)
    return await backups.depart(runtime, None if path is None else whole(path), progress_to(peer))


@methods.add("transfer.release", background=True)
async def transfer_release(
    peer: Peer, *, transfer_id: Annotated[str, about("From `transfer.status`.")]
) -> Released:
    """On the new host, before any activation: give the profile up, for `transfer.cancel`'s code."""
    from actors.admin import backups

    return Released(await backups.release(ready(peer), transfer_id))


@methods.add("transfer.cancel", background=True)
async def transfer_cancel(
    peer: Peer,
    *,
    code: Annotated[
        str | None, about("From `transfer.release`. Null is your word that no host imported it.")
    ],
) -> Done:
    """On the old host: call the move off, and run again."""
    from actors.admin import backups

    await backups.cancel(peer.runtime, code)
    return Done()
