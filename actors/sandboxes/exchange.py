"""One HTTP request and its response, passed between a command and a server."""

from contextlib import suppress

import h11
import trio

from actors.net import streams

_FOR_ONE_HOP = (b"connection", b"keep-alive", b"proxy-authorization", b"proxy-connection")


class Side:
    """A connection that speaks HTTP/1.1."""

    def __init__(self, stream: trio.abc.Stream, role: type[h11.CLIENT | h11.SERVER]) -> None:
        self.stream = stream
        self.http = h11.Connection(role)

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(bytes(await self.stream.receive_some()))
        return event

    async def send(self, *events: h11.Event) -> None:
        await self.stream.send_all(b"".join(self.http.send(each) or b"" for each in events))

    async def refuse(self, status: int, why: str) -> None:
        """For a tunnel, most programs show only the reason phrase."""
        body = f"{why}\n".encode()
        headers = [("Connection", "close"), ("Content-Length", str(len(body)))]
        reason = why.encode("ascii", "replace")
        head = h11.Response(status_code=status, reason=reason, headers=headers)
        await self.send(head, h11.Data(body), h11.EndOfMessage())


async def pass_on(request: h11.Request, client: Side, server: Side) -> None:
    """The body goes up while the response comes down, as `Expect: 100-continue` needs."""
    upgrades = any(name == b"upgrade" for name, _ in request.headers)
    headers = _end_to_end(request, b"upgrade" if upgrades else b"close")
    await server.send(h11.Request(method=request.method, target=request.target, headers=headers))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_upload, client, server)
        with suppress(*streams.BROKEN, h11.ProtocolError):
            await _download(client, server)
        nursery.cancel_scope.cancel()
    if client.http.our_state is h11.SWITCHED_PROTOCOL:
        await client.stream.send_all(server.http.trailing_data[0])
        await server.stream.send_all(client.http.trailing_data[0])
        await streams.splice(client.stream, server.stream)


async def _upload(client: Side, server: Side) -> None:
    with suppress(*streams.BROKEN, h11.ProtocolError):
        await _copy_body(client, server)


async def _download(client: Side, server: Side) -> None:
    while isinstance(head := await server.receive(), h11.InformationalResponse):
        await client.send(head)
        if head.status_code == 101:
            return
    if isinstance(head, h11.Response):
        headers = _end_to_end(head, None)
        await client.send(
            h11.Response(status_code=head.status_code, reason=head.reason, headers=headers)
        )
        await _copy_body(server, client)


async def _copy_body(source: Side, sink: Side) -> None:
    while isinstance(event := await source.receive(), h11.Data):
        await sink.send(event)
    if isinstance(event, h11.EndOfMessage):
        await sink.send(h11.EndOfMessage())


def _end_to_end(
    head: h11.Request | h11.Response, connection: bytes | None
) -> list[tuple[bytes, bytes]]:
    kept = [each for each in head.headers.raw_items() if each[0].lower() not in _FOR_ONE_HOP]
    return [*kept, (b"Connection", connection)] if connection else kept
