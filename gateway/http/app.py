"""The Quart application: the guard, the HTTP routes, the web client and `/ws`."""

import importlib

import trio
from quart import Request, Response, ResponseReturnValue, Websocket, g, jsonify, request, websocket
from quart_trio import QuartTrio

from gateway.http import avatars, backups, files, hooks, library, pages, websockets
from gateway.http.guard import Guard
from gateway.rpc.peer import Hub
from harness.errors import Refusal
from harness.store.faults import DatabaseUnavailable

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

    @app.after_request
    async def wait_for_the_disk(response: Response) -> Response:
        """It may tell of a commit. Only the routes of monitoring answer past a stalled disk."""
        if request.endpoint not in ("healthz", "metrics"):
            try:
                await hub.runtime.database.flusher.mark.wait()
            except DatabaseUnavailable as problem:
                # The cause can name the host's files, and the caller may be anyone.
                message = "The host cannot write to its disk. Try again."
                response = jsonify(code=problem.code, message=message)
                response.status_code = 503
        return response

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
        await websocket.accept()
        await websockets.converse(hub, websocket.scope, g.get("sign_in"), closing)

    return app
