"""Serves the roleplay library's avatars and exports."""

from quart import Blueprint, Response, ResponseReturnValue, abort, request

from actors.runtime import Runtime
from gateway.http import files
from gateway.http.avatars import lasting
from harness.attachments.records import OPAQUE
from harness.errors import Refusal
from harness.roleplay.library import assets
from harness.roleplay.library.records import AssetId

_DOWNLOAD_SECONDS = 3600


def routes(runtime: Runtime) -> Blueprint:
    library = Blueprint("library", __name__)
    library.register_error_handler(Refusal, files.refuse)

    @library.get("/library/<asset_id>/export")
    async def export(asset_id: AssetId) -> ResponseReturnValue:
        from actors.roleplay.library import export

        name, data = await export(runtime, asset_id, request.args.get("format"))
        headers = files.INERT | {"Content-Disposition": files.disposition("attachment", name)}
        response = Response(data, headers=headers, content_type=OPAQUE)
        response.timeout = _DOWNLOAD_SECONDS
        return response

    @library.get("/library/<asset_id>/<avatar>")
    async def picture(asset_id: str, avatar: str) -> ResponseReturnValue:
        from harness.roleplay.library import pictures

        peek = runtime.database.peek
        if peek(lambda db: assets.summary(db, asset_id)).avatar != avatar:
            abort(404)
        return lasting(peek(lambda db: pictures.shown(db, avatar)))

    return library
