"""The Quart application: the guard, the HTTP routes, the web client and `/ws`."""

import importlib

import msgspec
import trio
from quart import Request, Response, ResponseReturnValue, Websocket, g, jsonify, request, websocket
from quart_trio import QuartTrio

from gateway import proofs
from gateway.http import avatars, backups, files, hooks, library, pages, websockets
from gateway.http.guard import Guard
from gateway.http.tickets import SUBPROTOCOL, Tickets, shown_by
from gateway.rpc.peer import Hub
from gateway.signin import SignIn
from harness.errors import Refusal
from harness.store.faults import DatabaseUnavailable

_PUBLIC = {"healthz", "challenge", *pages.PUBLIC}
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def create_app(hub: Hub, guard: Guard, closing: trio.Event) -> QuartTrio:
    app = QuartTrio("botharness", static_folder=None)
    tickets, sign_ins = Tickets(), hub.sign_ins

    def sign_in_of(asking: Request | Websocket) -> SignIn | None:
        return sign_ins.named_by(asking.cookies.get(sign_ins.cookie_name))

    def key_of(sign_in: SignIn | None) -> str:
        return sign_ins.key(sign_in) if sign_in else guard.token

    def check_sender(asking: Request | Websocket) -> None:
        sign_in = sign_in_of(asking)
        if sign_in and asking.endpoint == pages.INDEX:  # It holds no data, and is what has the key.
            return
        if shown := shown_by(asking):
            tickets.spend(key_of(sign_in), shown)
            g.sign_in, g.greeting = sign_in, proofs.greeting(key_of(sign_in), shown.challenge)
        else:
            for_metrics = asking.endpoint == "metrics"
            guard.check_token(asking.headers.get("Authorization"), for_metrics=for_metrics)

    def admit(asking: Request | Websocket) -> ResponseReturnValue | None:
        headers, server = asking.headers, asking.scope["server"]
        try:
            guard.check_site(
                headers.get("Host"), headers.get("Origin"), server[0] if server else ""
            )
            if asking.endpoint not in _PUBLIC:
                check_sender(asking)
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
        """It may tell of a commit. Routes that never do still answer past a stalled disk."""
        if request.endpoint not in ("healthz", "metrics", "challenge"):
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

    @app.get("/challenge")
    async def challenge() -> ResponseReturnValue:
        ip, port = request.scope["server"] or ("", 0)
        key, nonce = key_of(sign_in_of(request)), request.args.get("nonce", "")
        try:
            told = tickets.challenge(key, nonce, f"{ip} {port}")
        except Refusal as refusal:
            return await files.refuse(refusal)
        return Response(msgspec.json.encode(told), headers=files.INERT, mimetype="application/json")

    @app.get("/metrics")
    async def metrics() -> ResponseReturnValue:
        module = await trio.to_thread.run_sync(importlib.import_module, "gateway.http.metrics")
        return await module.scrape(hub), {"Content-Type": _METRICS_TYPE}

    @app.websocket("/ws")
    async def rpc() -> None:
        offered = SUBPROTOCOL in websocket.requested_subprotocols
        await websocket.accept(subprotocol=SUBPROTOCOL if offered else None)
        if greeting := g.get("greeting"):
            await websocket.send(greeting)
        await websockets.converse(hub, websocket.scope, g.get("sign_in"), closing)

    return app
