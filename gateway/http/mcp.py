"""Where a browser comes back from signing in to an MCP server.

It needs no sign-in of ours: the CLI's link is opened in any browser, and the `state` is the proof.
"""

from quart import Blueprint, ResponseReturnValue, request

from actors.mcp.sign_ins import CALLBACK
from actors.runtime import Runtime
from gateway.http import pages
from harness.errors import Refusal

PUBLIC = {"mcp.callback"}


def routes(runtime: Runtime) -> Blueprint:
    mcp = Blueprint("mcp", __name__)

    @mcp.get(CALLBACK.format(issuer_hash="<issuer>"))
    async def callback(issuer: str) -> ResponseReturnValue:
        query = request.query_string.decode(errors="replace")
        try:
            await runtime.mcp.sign_ins.finish(f"{request.base_url}?{query}")
        except Refusal:
            return pages.page("mcp-not-signed-in.html", status=400)
        return pages.page("mcp-signed-in.html")

    return mcp
