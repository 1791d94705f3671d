"""A command's only way out: an HTTP proxy on the sandbox's loopback, which the host serves.

A name is looked up only once the Human has allowed it, since a name can carry data too. The
connection then goes to an address that was vetted, as with `web_fetch`. TLS passes unopened,
except to a host that one of the Session's secrets names.
"""

import re
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from ipaddress import ip_address

import h11
import trio

from actors.net import http, network, streams, tunnels
from actors.net.addresses import Rules
from actors.sandboxes import exchange, stand_ins
from actors.sandboxes.consent import Consent
from actors.sandboxes.exchange import Side
from harness.access.secrets import Secret
from harness.errors import Refusal
from harness.settings.hosts import HostPort

MOST_CONNECTIONS = 100  # More wait their turn, so that no command takes all of the host's files.

_MOST_NOTES = 5
_TLS_HANDSHAKE = b"\x16"
_AUTHORITY = r"(?P<name>[\w-]{1,63}(?:\.[\w-]{1,63}){0,20}\.?|\[[\da-f:.]+])(?::(?P<port>\d{1,5}))?"
_TUNNEL = re.compile(_AUTHORITY, re.ASCII | re.IGNORECASE)
_URL = re.compile(
    rf"http(?P<tls>s)?://(?P<host>{_AUTHORITY})(?P<rest>[/?].*)?", re.ASCII | re.IGNORECASE
)


class Proxy:
    def __init__(
        self,
        consent: Consent,
        rules: Callable[[], Awaitable[Rules]],
        secrets: Callable[[], Mapping[str, Secret]],
    ) -> None:
        self.refusals: dict[str, None] = {}  # For the model: a program seldom passes them on.
        self._consent = consent
        self._rules = rules
        self._secrets = secrets

    async def serve(self, listener: trio.abc.Listener[trio.SocketStream]) -> None:
        """Until the listener is closed, and the last connection has ended."""

        async def serve_one(stream: trio.SocketStream) -> None:
            with suppress(*streams.BROKEN, h11.ProtocolError):
                await self._converse(Side(stream, h11.SERVER))

        await streams.serve(listener, serve_one, MOST_CONNECTIONS)

    async def _converse(self, client: Side, opened: HostPort | None = None) -> None:
        """`opened` is the host of the tunnel that these requests are in, if they are in one."""
        while isinstance(request := await client.receive(), h11.Request):
            try:
                if opened:
                    await self._forward_opened(client, request, opened)
                elif request.method == b"CONNECT":
                    return await self._tunnel(client, request)
                else:
                    await self._forward(client, request)
            except Refusal as refusal:
                if len(self.refusals) < _MOST_NOTES:
                    self.refusals[refusal.message] = None
                status = 502 if refusal.code == "unreachable" else 403
                return await client.refuse(status, refusal.message)
            client.http.start_next_cycle()  # It raises if either side is done with the connection.
        return None

    async def _tunnel(self, client: Side, request: h11.Request) -> None:
        target = _target(_TUNNEL.fullmatch(request.target.decode("latin-1")), 443)
        async with await self._connect(target) as server:
            await client.receive()
            await client.send(h11.Response(status_code=200, reason=b"OK", headers=[]))
            early, has_secrets = client.http.trailing_data[0], self._values(target, encrypted=True)
            if early or not has_secrets or not await _begins_tls(client.stream, server):
                await server.send_all(early)
                return await streams.splice(client.stream, server)
        from actors.sandboxes import certificates  # Slow to import, and seldom needed.

        context = certificates.server_context(target.host)
        inner = trio.SSLStream(client.stream, context, server_side=True, https_compatible=True)
        return await self._converse(Side(inner, h11.SERVER), target)

    async def _forward(self, client: Side, request: h11.Request) -> None:
        url = _URL.fullmatch(request.target.decode("latin-1"))
        target = _target(url, 443 if url and url["tls"] else 80)
        assert url
        request = _addressed(request, url["host"], "/" + (url["rest"] or "").removeprefix("/"))
        if url["tls"]:  # Some clients, such as axios, leave TLS to their proxy.
            await self._forward_opened(client, request, target)
            return
        async with await self._connect(target) as server:
            request = stand_ins.exchanged(request, self._values(target, encrypted=False))
            await exchange.pass_on(request, client, Side(server, h11.CLIENT))

    async def _forward_opened(self, client: Side, request: h11.Request, target: HostPort) -> None:
        """One server may hold many sites, so the request names the secret's host and no other."""
        if not request.target.startswith(b"/") or request.method in (b"TRACE", b"CONNECT"):
            raise Refusal("invalid-url", f"That request is not passed on to {target}.")
        request = _addressed(request, str(target).removesuffix(":443"), request.target.decode())
        context = await trio.to_thread.run_sync(http.tls_context, True)
        async with await self._connect(target) as stream:
            server = trio.SSLStream(
                stream, context, server_hostname=target.host, https_compatible=True
            )
            try:
                await server.do_handshake()
            except trio.BrokenResourceError as error:
                is_untrusted = isinstance(error.__cause__, ssl.SSLCertVerificationError)
                why = "has a certificate that is not trusted" if is_untrusted else "broke off"
                raise Refusal("unreachable", f"{target} {why}.") from None
            request = stand_ins.exchanged(request, self._values(target, encrypted=True))
            await exchange.pass_on(request, client, Side(server, h11.CLIENT))

    def _values(self, target: HostPort, *, encrypted: bool) -> dict[str, str]:
        held = self._secrets().items()
        return {name: s.secret for name, s in held if s.goes_to(target, encrypted=encrypted)}

    async def _connect(self, target: HostPort) -> trio.SocketStream:
        rules = await self._rules()
        with suppress(ValueError):  # Nobody is asked about what would be refused anyway.
            rules.vet(target, [ip_address("::1" if target.host == "localhost" else target.host)])
        await self._consent.require(re.sub(":(80|443)$", "", str(target)))
        try:
            addresses = await network.resolve(target.host)
        except OSError:
            raise Refusal("unreachable", f"The name {target.host} was not found.") from None
        rules.vet(target, addresses)
        if (server := await tunnels.connect(target, addresses)) is None:
            raise Refusal("unreachable", f"{target} did not take the connection.")
        return server


async def _begins_tls(client: trio.abc.Stream, server: trio.SocketStream) -> bool:
    """In TLS the client speaks first."""
    assert isinstance(client, trio.SocketStream)

    async def watch(stream: trio.SocketStream) -> None:
        await trio.lowlevel.wait_readable(stream.socket)
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(watch, client)
        nursery.start_soon(watch, server)
    peek = trio.socket.MSG_PEEK
    return bool(client.socket.is_readable()) and await client.socket.recv(1, peek) == _TLS_HANDSHAKE


def _addressed(request: h11.Request, host: str, path: str) -> h11.Request:
    others = [each for each in request.headers.raw_items() if each[0].lower() != b"host"]
    headers = [(b"Host", host.encode()), *others]
    return h11.Request(method=request.method, target=path, headers=headers)


def _target(found: re.Match[str] | None, usual_port: int) -> HostPort:
    with suppress(ValueError):
        if found and 0 < (port := int(found["port"] or usual_port)) < 2**16:
            name = found["name"]
            return HostPort.of(str(ip_address(name[1:-1])) if name[0] == "[" else name, port)
    raise Refusal("invalid-url", "The sandbox's proxy takes CONNECT host:port, or a whole URL.")
