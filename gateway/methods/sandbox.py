from gateway.rpc.peer import Peer
from gateway.rpc.registry import Methods
from harness.sandbox.records import SandboxStatus

methods = Methods()


@methods.add("sandbox.get", background=True)
async def sandbox_get(peer: Peer) -> SandboxStatus:
    """Try the sandbox now. If it does not work, this says why and how to fix that."""
    return await peer.runtime.sandbox.check()
