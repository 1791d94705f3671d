"""The one way out of the run's network namespace: a Unix socket that leads to the model server.

No contestant can see the socket. They reach the server only through the proxy.
"""

import os
import socket
import sys
import tempfile
from contextlib import suppress
from functools import partial

import httpx2
import trio

from benchmarks.kit.isolation import isolated_command

KEY_VARIABLE = "BENCHMARK_API_KEY"
_SOCKET_VARIABLE = "BOTHARNESS_BENCHMARK_RELAY"


async def run_isolated(url: str) -> int:
    """Run this program again inside the namespace, relay for it, and return its exit status."""
    server = httpx2.URL(url)
    port = server.port or (443 if server.scheme == "https" else 80)
    try:
        await (await trio.open_tcp_stream(server.host, port)).aclose()
    except OSError:
        sys.exit(f"Nothing answers at {url}. Start a model server, or name one with --url.")
    with tempfile.TemporaryDirectory() as folder, trio.socket.socket(socket.AF_UNIX) as listening:
        await listening.bind(path := f"{folder}/relay")
        listening.listen()
        async with trio.open_nursery() as nursery:
            relay = partial(_relay, server.host, port)
            nursery.start_soon(trio.serve_listeners, relay, [trio.SocketListener(listening)])
            command, env = isolated_command()
            run = await trio.run_process(command, env=env | {_SOCKET_VARIABLE: path}, check=False)
            nursery.cancel_scope.cancel()
    return run.returncode


def relayed_client(url: str) -> httpx2.AsyncClient:
    """A client of the server, for the program that `run_isolated` started."""
    key = os.environ.get(KEY_VARIABLE)
    return httpx2.AsyncClient(
        base_url=url,
        headers={"content-type": "application/json"}
        | ({"authorization": f"Bearer {key}"} if key else {}),
        transport=httpx2.AsyncHTTPTransport(
            uds=os.environ[_SOCKET_VARIABLE], limits=httpx2.Limits(max_keepalive_connections=0)
        ),
        timeout=None,
        trust_env=False,
    )


async def _relay(host: str, port: int, inside: trio.SocketStream) -> None:
    async def copy(source: trio.SocketStream, sink: trio.SocketStream) -> None:
        with suppress(trio.BrokenResourceError):
            async for data in source:
                await sink.send_all(data)
        nursery.cancel_scope.cancel()

    with suppress(OSError):
        async with (
            await trio.open_tcp_stream(host, port) as outside,
            trio.open_nursery() as nursery,
        ):
            nursery.start_soon(copy, inside, outside)
            nursery.start_soon(copy, outside, inside)
