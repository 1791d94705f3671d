"""A connection on which the host has proved itself. The token is never sent."""

import secrets
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

import msgspec
import trio
from trio_websocket import ConnectionRejected

from actors.net.websocket import CANNOT_OPEN, Connection, dial
from gateway import proofs
from gateway.client.addresses import Address, Remote, Unproven
from gateway.client.exchange import BROKEN, Exchange
from gateway.client.socket_owner import is_another_users
from harness.errors import Refusal

_MAX_CHALLENGE_BYTES = 4096


@dataclass(frozen=True)
class Route:
    """How to reach a host, and how long to keep trying."""

    address: Address
    patience: float
    ping_seconds: float

    @cached_property
    def tls(self) -> ssl.SSLContext:
        """For the WebSocket and for files alike. It is slow to load, so only TLS asks for it."""
        return ssl.create_default_context()


@dataclass(frozen=True)
class Proven:
    """Good for one request."""

    remote: Remote
    stream: Connection
    challenge: str = field(repr=False)

    def authorization(self, method: str, target: str) -> str:
        return f"{proofs.SCHEME} {proofs.ticket(self.remote.token, self.challenge, method, target)}"

    def check_greeting(self, frame: str | bytes) -> None:
        """A proxy may have taken the WebSocket to another program than the challenge."""
        expected = proofs.greeting(self.remote.token, self.challenge)
        if not (isinstance(frame, str) and proofs.same(frame, expected)):
            raise Unproven


@asynccontextmanager
async def open_proven(route: Route) -> AsyncIterator[Proven]:
    """Opening fails only with a Refusal. Leaving the block drops the connection."""
    remote = route.address.locate()
    async with AsyncExitStack() as closing:
        try:
            with trio.fail_after(route.ping_seconds):
                proven = await _prove(route, remote, closing)
        except (*CANNOT_OPEN, *BROKEN, Unproven) as failure:
            raise route.address.explain(failure) from None
        # A host writes `gateway.json` before it answers. If that has changed, the proof may have
        # been fetched from the new host by whoever has the old one's port.
        if route.address.locate() != remote:
            raise Refusal("host-not-running", "The host has just restarted. Try again.")
        yield proven


async def _prove(route: Route, remote: Remote, closing: AsyncExitStack) -> Proven:
    stream = await dial(closing, remote.url, lambda: route.tls)
    nonce, exchange = secrets.token_hex(16), Exchange(stream)
    target = remote.beside(f"/challenge?nonce={nonce}")
    await exchange.ask("GET", target, {"Host": urlsplit(remote.url).netloc})
    if exchange.status == 401:  # The challenge needs no credentials.
        raise Unproven
    if exchange.status != 200:
        raise ConnectionRejected(exchange.status, (), None)
    try:
        told = msgspec.json.decode(await exchange.read(_MAX_CHALLENGE_BYTES), type=proofs.Challenge)
    except ValueError:
        raise Unproven from None
    expected = proofs.host_proof(remote.token, nonce, told.challenge, told.address)
    if not proofs.same(told.proof, expected):
        raise Unproven
    if isinstance(stream, trio.SocketStream):
        _require_no_stranger_between(remote, stream, told.address)
    elif not exchange.leaves_open:  # The certificate shows that this is the same proxy.
        stream = await dial(closing, remote.url, lambda: route.tls)
    return Proven(remote, stream, told.challenge)


def _require_no_stranger_between(remote: Remote, stream: trio.SocketStream, address: str) -> None:
    """A relay gives a true proof, as a tunnel does. Only whose it is tells the two apart."""
    ip, port = stream.socket.getpeername()[:2]
    if address != f"{ip} {port}" and is_another_users(stream):
        raise Refusal(
            "untrusted-relay",
            f"Another user's program listens at {remote.url} and passes connections on to the "
            "host, so nothing was sent. Use the host's own address, a tunnel that you run, or wss.",
        )
