"""The Quart application: the HTTP routes and the web client, behind the guard."""

import importlib
from functools import partial

import msgspec
import trio
from quart import Response, ResponseReturnValue, g, jsonify, request
from quart_trio import QuartTrio

from gateway.http import avatars, backups, bodies, files, hooks, library, mcp, pages
from gateway.http.asgi import Application
from gateway.http.senders import Senders, turned_away
from gateway.rpc.peer import Hub
from harness.errors import Refusal
from harness.store.faults import DatabaseUnavailable

_PUBLIC = {"healthz", "challenge", *pages.PUBLIC, *mcp.PUBLIC}
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def create_app(hub: Hub, senders: Senders) -> Application:
    app = QuartTrio("botharness", static_folder=None)

    @app.before_request
    async def guard() -> ResponseReturnValue | None:
        if request.blueprint == hooks.NAME:
            return None  # A delivery is signed, and comes through a proxy under any name.
        scope, endpoint = request.scope, request.endpoint
        try:
            senders.check_site(scope)
            if endpoint == pages.INDEX and senders.sign_in_named(scope):
                return None  # It holds no data, and is what has the key.
            if endpoint not in _PUBLIC:
                g.sign_in, g.greeting = senders.identify(scope, for_metrics=endpoint == "metrics")
        except Refusal as refusal:
            if refusal.code == "unauthorized" and "text/html" in request.headers.get("Accept", ""):
                return pages.signed_out()
            return turned_away(refusal)
        return None

    @app.after_request
    async def wait_for_the_disk(response: Response) -> Response:
        """It may tell of a commit. Routes that never do still answer past a stalled disk."""
        if request.endpoint not in ("healthz", "metrics", "challenge", pages.RESUME):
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
    app.register_blueprint(mcp.routes(hub.runtime))
    app.register_blueprint(pages.routes(hub.sign_ins))

    @app.get("/healthz")
    async def healthz() -> ResponseReturnValue:
        """Needs no token, so it tells nothing but this."""
        if problem := hub.runtime.database.problem:
            return {"status": "recovery", "code": problem.code}, 503
        return {"status": "ok"}

    @app.get("/challenge")
    async def challenge() -> ResponseReturnValue:
        try:
            told = senders.challenge(request.scope, request.args.get("nonce", ""))
        except Refusal as refusal:
            return await files.refuse(refusal)
        return Response(msgspec.json.encode(told), headers=files.INERT, mimetype="application/json")

    @app.get("/metrics")
    async def metrics() -> ResponseReturnValue:
        module = await trio.to_thread.run_sync(importlib.import_module, "gateway.http.metrics")
        return await module.scrape(hub), {"Content-Type": _METRICS_TYPE}

    return partial(bodies.unbuffered, app)
