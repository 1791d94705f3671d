"""A server made with the official SDK, on the listening socket whose descriptor it is given.

It wants a bearer token. Under `/old` it refuses protocol 2026-07-28, and so keeps sessions.
"""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from starlette.responses import Response

server = MCPServer("sums")
lost_sessions = []


@server.tool()
def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


@server.tool()
async def grow(context: Context) -> str:
    """Switches another tool on."""
    server.add_tool(lambda: "new", name="grown")
    await context.notify_tools_changed()
    return "grown"


@server.tool()
def whoami(context: Context) -> str:
    request = context.request_context.request
    return f"{request.headers['authorization']} at {request.url.query}"


@server.tool()
def forget(context: Context) -> str:
    lost_sessions.append(context.request_context.request.headers["mcp-session-id"].encode())
    return "forgotten"


sums = server.streamable_http_app()


async def app(scope, receive, send):
    headers, handle = dict(scope.get("headers", ())), sums
    if scope["type"] != "http":
        pass
    elif headers.get(b"authorization") != b"Bearer token-of-sums":
        handle = Response(status_code=401)
    elif headers.get(b"mcp-session-id") in lost_sessions:
        handle = Response(status_code=404)
    elif scope["path"] == "/huge":
        handle = Response(b" " * 17_000_000, media_type="application/json")
    elif scope["path"] == "/sse":  # It has moved to streamable HTTP, and kept its address.
        scope["path"] = "/mcp"
    elif scope["path"] == "/old":
        scope["path"] = "/mcp"
        if headers.get(b"mcp-protocol-version", b"") >= b"2026":
            handle = Response(status_code=400)
    await handle(scope, receive, send)


uvicorn.Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=int(sys.argv[1]))])
