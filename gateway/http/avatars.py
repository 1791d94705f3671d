"""Serves the bots' uploaded avatars."""

from quart import Blueprint, Response, ResponseReturnValue, abort

from actors.runtime import Runtime
from gateway.http.files import INERT
from harness.bots import avatars


def routes(runtime: Runtime) -> Blueprint:
    pictures = Blueprint("avatars", __name__)

    @pictures.get("/avatars/<bot_id>/<name>")
    async def avatar(bot_id: str, name: str) -> ResponseReturnValue:
        picture = runtime.database.peek(lambda db: avatars.find(db, bot_id, name))
        return lasting(picture or abort(404))

    return pictures


def lasting(picture: bytes) -> Response:
    """A name stands for one content, so a browser may keep it for ever."""
    kept = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(picture, headers=INERT | kept, mimetype="image/webp")
