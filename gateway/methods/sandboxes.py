from functools import partial
from typing import Annotated

from msgspec import Meta

from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.bots import registry as bots
from harness.ids import SessionId
from harness.sandbox.records import SandboxLink, SandboxList
from harness.sessions import ownership
from harness.signatures import about

methods = Methods()

_Whose = Annotated[SessionId, about("As `sandbox.list` gives it.")]


@methods.add("sandbox.list")
async def sandbox_list(peer: Peer, *, bot_id: BotRef | None = None) -> SandboxList:
    """The sandboxes in which something runs, with the ports that their servers listen on."""
    bot = peer.runtime.database.peek(lambda db: bots.get(db, bot_id) if bot_id else None)
    return SandboxList(await peer.runtime.sandboxes.running(bot.bot_id if bot else None))


@methods.add("sandbox.open")
async def sandbox_open(
    peer: Peer, *, session_id: _Whose, port: Annotated[int, Meta(ge=1, le=65_535)]
) -> SandboxLink:
    """A private link to a server in a sandbox, for a browser on the host's machine."""
    return SandboxLink(await peer.runtime.sandboxes.get(_known(peer, session_id)).view(port))


@methods.add("sandbox.keep")
async def sandbox_keep(peer: Peer, *, session_id: _Whose, keep: bool = True) -> Done:
    """Let what runs in a sandbox go on after its Session's work, until the host stops."""
    peer.runtime.sandboxes.get(_known(peer, session_id)).keep(keep)
    return Done()


@methods.add("sandbox.stop")
async def sandbox_stop(peer: Peer, *, session_id: _Whose) -> Done:
    """Kill all that runs in a sandbox, and empty its /tmp and HOME."""
    await peer.runtime.sandboxes.get(_known(peer, session_id)).stop()
    return Done()


def _known(peer: Peer, session_id: SessionId) -> SessionId:
    return peer.runtime.database.peek(partial(ownership.get, session_id=session_id)).session_id
