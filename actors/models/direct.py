"""One HTTP/1.1 connection straight to a server.

httpx2's own transport takes a request through a pool, two locks and two writes, letting every other
task run in between. This one writes it at once, in one piece. httpx2's is used behind a proxy.
"""

import re
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

import h11
import httpx2
import trio

_READ_BYTES = 64 * 1024
_LONGEST_HEAD_BYTES = 100 * 1024
_CONTROL = re.compile(rb"[\x00-\x1f\x7f]")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class DirectTransport(httpx2.AsyncBaseTransport):
    """Serves one request at a time, to one server. Raises httpx2's errors.

    It connects when it must. An exchange that fails, is cancelled or is left unread closes it.
    """

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        self._tls = tls
        self._link: _Link | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        timeouts = request.extensions["timeout"]
        if self._link is None or not self._link.is_reusable:
            await self.aclose()
            with _limited(timeouts["connect"], httpx2.ConnectTimeout, httpx2.ConnectError):
                self._link = await self._connect(request.url)
        try:
            return await self._link.exchange(request, timeouts["read"])
        except BaseException:
            await self.aclose()
            raise

    async def aclose(self) -> None:
        if self._link is not None:
            self._link.close()

    async def _connect(self, url: httpx2.URL) -> "_Link":
        host = url.raw_host.decode()
        tcp = await trio.open_tcp_stream(host, url.port or _DEFAULT_PORTS[url.scheme])
        if self._tls is None:
            return _Link(tcp, tcp)
        secured = trio.SSLStream(tcp, self._tls, server_hostname=host, https_compatible=True)
        try:
            await secured.do_handshake()
        except BaseException:
            tcp.socket.close()
            raise
        return _Link(tcp, secured)


class _Link(httpx2.AsyncByteStream):
    """An open connection. As a stream, it is the body of its latest response."""

    def __init__(self, tcp: trio.SocketStream, stream: trio.abc.Stream) -> None:
        self._socket = tcp.socket
        self._stream = stream
        self._http = h11.Connection(h11.CLIENT, max_incomplete_event_size=_LONGEST_HEAD_BYTES)
        self._idle = False
        self._patience = 0.0

    @property
    def is_reusable(self) -> bool:
        """All that a server can have to say on an idle connection is goodbye."""
        return self._idle and not self._socket.is_readable()

    async def exchange(self, request: httpx2.Request, patience: float) -> httpx2.Response:
        self._idle, self._patience = False, patience
        head = _head(request)
        # A server may answer with an error and hang up before it has read the whole request.
        with (
            suppress(httpx2.WriteError),
            _limited(patience, httpx2.WriteTimeout, httpx2.WriteError),
        ):
            await self._stream.send_all(head + await request.aread())
        # h11 only reads. Told of the request now, it costs the wake nothing.
        self._http.send(h11.Request(method=request.method, target="/", headers=[("host", "")]))
        self._http.send(h11.EndOfMessage())
        while not isinstance(event := self._next_event(), h11.Response):
            if event is h11.NEED_DATA:
                await self._receive()
        return httpx2.Response(event.status_code, headers=event.headers.raw_items(), stream=self)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """What arrived together is passed on together."""
        while True:
            arrived = []
            while isinstance(event := self._next_event(), h11.Data):
                arrived.append(event.data)
            yield b"".join(arrived)
            if event is not h11.NEED_DATA:
                return
            await self._receive()

    async def aclose(self) -> None:
        """The response is done with."""
        http = self._http
        if http.our_state is http.their_state is h11.DONE and not any(http.trailing_data):
            http.start_next_cycle()
            self._idle = True
        else:
            self.close()

    def close(self) -> None:
        self._idle = False
        self._socket.close()

    def _next_event(self) -> object:
        try:
            return self._http.next_event()
        except h11.RemoteProtocolError as error:
            raise httpx2.RemoteProtocolError(str(error)) from error

    async def _receive(self) -> None:
        with _limited(self._patience, httpx2.ReadTimeout, httpx2.ReadError):
            self._http.receive_data(bytes(await self._stream.receive_some(_READ_BYTES)))


def _head(request: httpx2.Request) -> bytes:
    """For a request that states its length."""
    start = b"%b %b HTTP/1.1" % (request.method.encode(), request.url.raw_path)
    lines = [start, *map(b": ".join, request.headers.raw)]
    if _CONTROL.search(b"".join(lines)):
        raise httpx2.LocalProtocolError("a header is not valid")
    return b"\r\n".join([*lines, b"", b""])


@contextmanager
def _limited(
    seconds: float, timeout: type[httpx2.TimeoutException], failure: type[httpx2.NetworkError]
) -> Iterator[None]:
    with trio.move_on_after(seconds) as scope:
        try:
            yield
        except (OSError, trio.BrokenResourceError) as error:
            raise failure(str(error)) from error
    if scope.cancelled_caught:
        raise timeout("timed out")
