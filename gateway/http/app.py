"""The Quart application: the guard, the HTTP routes, the web client and `/ws`."""

import importlib

import trio
from quart import Request, ResponseReturnValue, Websocket, g, request, websocket
from quart_trio import QuartTrio

from gateway.http import avatars, backups, files, hooks, library, pages, transport, websockets
from gateway.http.guard import Guard
from gateway.http.signin import SignIn
from gateway.rpc.outgoing import Outgoing
from gateway.rpc.peer import Hub, Peer
from harness.errors import Refusal

_GOING_AWAY = 1001
_PUBLIC = {"healthz", *pages.PUBLIC}
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def create_app(hub: Hub, guard: Guard, closing: trio.Event) -> QuartTrio:
    app = QuartTrio("botharness", static_folder=None)

    def signed_in(asking: Request | Websocket) -> bool:
        """A cookie counts for more than a GET only beside an `Origin`, which was just checked."""
        reads = isinstance(asking, Request) and asking.method in ("GET", "HEAD")
        cookie = asking.cookies.get(hub.sign_ins.cookie_name)
        if asking.endpoint == pages.INDEX:  # It holds no data, and is what reads the proof.
            return hub.sign_ins.named_by(cookie) is not None
        if reads or "Origin" in asking.headers:
            g.sign_in = hub.sign_ins.proven(cookie, asking.args.get("proof"))
        return g.get("sign_in") is not None

    def admit(asking: Request | Websocket) -> ResponseReturnValue | None:
        headers, server = asking.headers, asking.scope["server"]
        try:
            guard.check_site(
                headers.get("Host"), headers.get("Origin"), server[0] if server else ""
            )
            if asking.endpoint not in _PUBLIC and not signed_in(asking):
                for_metrics = asking.endpoint == "metrics"
                guard.check_token(headers.get("Authorization"), for_metrics=for_metrics)
        except Refusal as refusal:
            body = {"code": refusal.code, "message": refusal.message}
            if refusal.code == "unauthorized" and "text/html" in headers.get("Accept", ""):
                return pages.signed_out()
            if refusal.code == "unauthorized":
                return body, 401, {"WWW-Authenticate": "Bearer"}
            return body, 403
        return None

    @app.before_request
    async def guard_request() -> ResponseReturnValue | None:
        # A delivery is signed, and comes through a proxy under any name.
        return None if request.blueprint == hooks.NAME else admit(request)

    @app.before_websocket
    async def guard_websocket() -> ResponseReturnValue | None:
        return admit(websocket)

    app.register_blueprint(avatars.routes(hub.runtime))
    app.register_blueprint(backups.routes(hub.runtime))
    app.register_blueprint(files.routes(hub.runtime))
    app.register_blueprint(hooks.routes(hub.runtime))
    app.register_blueprint(library.routes(hub.runtime))
    app.register_blueprint(pages.routes(hub.sign_ins))

    @app.get("/healthz")
    async def healthz() -> ResponseReturnValue:
        """Needs no token, so it tells nothing but this."""
        if problem := hub.runtime.database.problem:
            return {"status": "recovery", "code": problem.code}, 503
        return {"status": "ok"}

    @app.get("/metrics")
    async def metrics() -> ResponseReturnValue:
        module = await trio.to_thread.run_sync(importlib.import_module, "gateway.http.metrics")
        return await module.scrape(hub), {"Content-Type": _METRICS_TYPE}

    @app.websocket("/ws")
    async def rpc() -> None:
        connection: Websocket = websocket._get_current_object()  # type: ignore[attr-defined]
        lifetime = transport.lifetime(connection.scope)
        async with trio.open_nursery() as nursery:
            if sign_in := g.get("sign_in"):
                nursery.start_soon(_cut_off_when_over, hub, sign_in, lifetime)
            await connection.accept()
            await _converse(hub, connection, closing)

    return app


async def _cut_off_when_over(hub: Hub, sign_in: SignIn, lifetime: trio.CancelScope) -> None:
    await hub.sign_ins.until_over(sign_in)
    lifetime.cancel()


async def _converse(hub: Hub, connection: Websocket, closing: trio.Event) -> None:
    """Ends by cancellation: the client has left, was cut off, or has answered the goodbye."""
    outgoing = Outgoing(transport.lifetime(connection.scope).cancel)
    frames = websockets.frames_of(connection.scope)
    async with trio.open_nursery() as nursery:
        peer = Peer(hub, outgoing, nursery)
        hub.peers.add(peer)
        try:
            nursery.start_soon(outgoing.pump, frames.send)
            nursery.start_soon(outgoing.watch)
            async with trio.open_nursery() as reading:
                reading.start_soon(peer.serve, frames.receive)
                await closing.wait()
                reading.cancel_scope.cancel()
            await peer.settled()
            await outgoing.finish()
            await connection.close(_GOING_AWAY)
            # A socket closed with requests unread is reset, which can destroy answers on their way.
            while True:
                await frames.receive()
        finally:
            hub.peers.remove(peer)
            hub.left.fire()
            hub.streams.unwatch_activity(outgoing)
