"""What every adapter is given to reach its platform."""

import ssl
from contextlib import suppress
from functools import partial

import pytest
import trio
import trustme

from actors.providers.adapter import NotNow
from actors.providers.transport import http_client, open_socket
from tests.kit.waiting import patiently


async def listen(nursery, handler):
    [listener] = await nursery.start(partial(trio.serve_tcp, handler, 0, host="127.0.0.1"))
    return f"127.0.0.1:{listener.socket.getsockname()[1]}"


async def test_a_socket_with_an_untrusted_certificate_fails_at_once_and_is_closed(nursery):
    context, closed = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), trio.Event()
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)

    async def serve(stream):
        with suppress(trio.BrokenResourceError):
            await trio.SSLStream(stream, context, server_side=True).receive_some()
        closed.set()

    with pytest.raises(NotNow, match="BrokenResourceError"):
        async with open_socket(f"wss://{await listen(nursery, serve)}/"):
            pass
    with patiently():
        await closed.wait()


async def test_no_request_waits_for_the_connection_of_another(nursery):
    arrived, all_arrived = [], trio.Event()

    async def serve(stream):
        arrived.append(await stream.receive_some())
        if len(arrived) == 101:  # One more than httpx2 allows by default.
            all_arrived.set()
        await all_arrived.wait()
        await stream.send_all(b"HTTP/1.1 204 No Content\r\n\r\n")

    url = f"http://{await listen(nursery, serve)}"
    async with http_client(url) as http, trio.open_nursery() as requests:
        for _ in range(101):
            requests.start_soon(http.get, url)
    assert len(arrived) == 101
