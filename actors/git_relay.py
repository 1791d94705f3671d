"""Git's way to a repository whose address a stranger chose.

Git would look the name up by itself, after any check of ours. So it speaks plain HTTP to a port on
loopback, and the host passes each request on to an address that it has vetted. A proxy would not
do: libgit2 goes around one for `http://`, and behind one it hangs on a bad certificate.
"""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from urllib.parse import urljoin, urlsplit

import h11
import trio

from actors.net import http, network, streams, tunnels
from actors.net.addresses import Address, Rules
from actors.sandboxes import exchange
from harness.errors import Refusal
from harness.settings import hosts

_AT_ONCE = 8


@asynccontextmanager
async def open_relay(url: str, rules: Rules) -> AsyncIterator[str]:
    """Yields what Git is to use in place of the URL's scheme, host and port."""
    target = hosts.of_url(url)
    try:
        addresses = await network.resolve(target.host)
    except OSError:
        raise Refusal("remote-failed", f"The name {target.host} was not found.") from None
    rules.vet(target, addresses)
    (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
    relay, failure = _Relay(url, addresses, listener.socket.getsockname()[1]), None
    async with listener, trio.open_nursery() as nursery:
        nursery.start_soon(streams.serve, listener, relay.serve, _AT_ONCE)
        try:
            yield relay.address
        except Exception as error:  # The nursery would make a group of it.
            failure = relay.refusal or error
        nursery.cancel_scope.cancel()
    if failure:
        raise failure


class _Relay:
    def __init__(self, url: str, addresses: Sequence[Address], port: int) -> None:
        self._url, self._target, self._addresses = urlsplit(url), hosts.of_url(url), addresses
        self._key = f"/{secrets.token_hex(16)}"  # Other users of the machine reach the port too.
        self.address = f"http://127.0.0.1:{port}{self._key}"
        self.refusal: Refusal | None = None  # Git would tell only that the connection ended.

    async def serve(self, stream: trio.SocketStream) -> None:
        git = _Git(stream, f"{self._url.scheme}://{self._url.netloc}/", self.address)
        with suppress(*streams.BROKEN, h11.ProtocolError):
            while isinstance(request := await git.receive(), h11.Request):
                if not (path := request.target.partition(f"{self._key}/".encode())[2]):
                    return
                headers = [each for each in request.headers if each[0] != b"host"]
                headers.append((b"host", self._url.netloc.encode()))
                passed = h11.Request(method=request.method, target=b"/" + path, headers=headers)
                try:
                    await self._pass_on(passed, git)
                except Refusal as refusal:
                    self.refusal = refusal
                    return
                git.http.start_next_cycle()

    async def _pass_on(self, request: h11.Request, git: exchange.Side) -> None:
        if (plain := await tunnels.connect(self._target, self._addresses)) is None:
            raise Refusal("remote-failed", f"{self._target} did not take the connection.")
        async with plain:
            server = await self._secured(plain) if self._url.scheme == "https" else plain
            await exchange.pass_on(request, git, exchange.Side(server, h11.CLIENT))

    async def _secured(self, plain: trio.SocketStream) -> trio.abc.Stream:
        context = await trio.to_thread.run_sync(http.tls_context, True)
        name = self._target.host
        server = trio.SSLStream(plain, context, server_hostname=name, https_compatible=True)
        try:
            await server.do_handshake()
        except trio.BrokenResourceError as error:
            why = "has an untrusted certificate" if http.is_untrusted(error) else "broke off"
            raise Refusal("remote-failed", f"{name} {why}.") from None
        return server


class _Git(exchange.Side):
    """It is told of a redirect within the site by way of the relay. No other is followed."""

    def __init__(self, stream: trio.SocketStream, site: str, relay: str) -> None:
        super().__init__(stream, h11.SERVER)
        self._site, self._relay = site, relay

    async def send(self, *events: h11.Event) -> None:
        await super().send(*map(self._redirected, events))

    def _redirected(self, event: h11.Event) -> h11.Event:
        if not isinstance(event, h11.Response):
            return event
        headers = [each for each in event.headers if each[0] != b"location"]
        with suppress(KeyError, ValueError):
            place = urljoin(self._site, dict(event.headers)[b"location"].decode("ascii"))
            if place.startswith(self._site):
                here = f"{self._relay}/{place.removeprefix(self._site)}"
                headers.append((b"location", here.encode()))
        return h11.Response(status_code=event.status_code, reason=event.reason, headers=headers)
