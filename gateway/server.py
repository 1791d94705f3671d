"""The Gateway actor, and a host with one."""

import importlib
import os
import secrets
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial

import msgspec
import trio

from actors.kernel.actor import Context, Policy
from actors.runtime import Runtime
from gateway import endpoint_file, methods
from gateway.http import transport, websockets
from gateway.http.asgi import Application, Receive, Scope, Send
from gateway.http.guard import Guard, hostname, metrics_token
from gateway.http.senders import Senders
from gateway.protocol import Endpoint
from gateway.rpc.peer import Hub
from gateway.rpc.streams import Streams
from gateway.signin import SignIns
from harness import decoding
from harness.errors import Refusal
from harness.files import NO_ROOM, write_private
from harness.home import Home

_GOODBYE_SECONDS = 1


@asynccontextmanager
async def open_gateway(
    runtime: Runtime, host: str = "127.0.0.1", port: int = 0, public_names: Iterable[str] = ()
) -> AsyncIterator[Endpoint]:
    """Listen during the block, with `gateway.json` saying where."""
    home = runtime.home
    guard = Guard(_token(home), host.lower(), frozenset(map(_public_name, public_names)))
    runtime.secrets.hold(guard.token, metrics_token(guard.token))
    with _listen(host, port) as listening:
        endpoint = Endpoint(_url(listening), guard.token, os.getpid(), tuple(guard.public_names))
        policy = Policy(grace=_GOODBYE_SECONDS, essential=True)
        actor = runtime.supervisor.spawn(
            "gateway", partial(_run, runtime, guard, listening), policy
        )
        with endpoint_file.published(home.endpoint, msgspec.json.encode(endpoint)):
            yield endpoint
        await actor.stop()


async def _run(
    runtime: Runtime, guard: Guard, listening: socket.socket, context: Context[None]
) -> None:
    sign_ins = SignIns(guard.token, runtime.now, runtime.home.signed_out, _url(listening))
    hub = Hub(runtime, methods.every(), Streams(runtime), sign_ins)
    closing = trio.Event()
    with hub.streams.listening():
        async with trio.open_nursery() as nursery:
            app = _application(hub, Senders(guard, sign_ins), closing)
            nursery.start_soon(transport.serve, app, listening)
            await anext(context, None)
            # Clients get the answers that they are owed, until the actor's grace is up.
            closing.set()
            await hub.left.until(lambda: not hub.peers)
            nursery.cancel_scope.cancel()


def _application(hub: Hub, senders: Senders, closing: trio.Event) -> Application:
    """Quart and `/v1` are each loaded for their first request, so a launch waits for neither."""
    routes: dict[str, Application] = {}
    loading = trio.Lock()

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and scope["path"] == "/extension":
            relay = await trio.to_thread.run_sync(importlib.import_module, "gateway.http.extension")
            await relay.answer(hub, senders, scope, send)
            return None
        if scope["type"] == "websocket":
            return await websockets.answer(hub, senders, closing, scope, send)
        is_api = scope["path"].startswith("/v1/")
        name = "gateway.http.chat_api.routes" if is_api else "gateway.http.app"
        async with loading:
            if name not in routes:
                module = await trio.to_thread.run_sync(importlib.import_module, name)
                routes[name] = module.create_app(hub, senders)
        return await routes[name](scope, receive, send)

    return application


def _token(home: Home) -> str:
    """It outlives restarts, so that remote clients can reconnect. Delete its file to change it."""
    token = decoding.as_text(home.token.read_bytes()).strip() if home.token.exists() else ""
    if not (token.isascii() and token.isprintable()):
        raise Refusal(
            "home-unusable",
            f"{home.token} must hold one line of plain ASCII. Delete it to get a new token.",
        )
    if not token:
        token = secrets.token_urlsafe(32)
        try:
            write_private(home.token, token.encode())
        except OSError as error:
            if error.errno not in NO_ROOM:  # Then it lasts only as long as this host.
                raise
    return token


def _public_name(given: str) -> str:
    if name := hostname(given if "//" in given else f"//{given}"):
        return name
    raise Refusal("invalid-params", f"{given!r} is not a host name, such as bots.example.com.")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise Refusal(
            "address-unavailable",
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port; 0 picks a "
            "free one.",
        ) from None


def _url(listening: socket.socket) -> str:
    address, port = listening.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"ws://[{address}]:{port}/ws" if ":" in address else f"ws://{address}:{port}/ws"
