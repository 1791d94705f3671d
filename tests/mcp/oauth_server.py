"""A server behind the SDK's own authorization server, on the listening socket that it is given.

The SDK checks PKCE, redirect URIs, scopes and audience. Codes and refresh tokens work once.
`POST /test/NAME` does what only time or an operator could. `/sse` is an open server on the older
transport.
"""

import secrets
import socket
import sys
import time

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

listener = socket.socket(fileno=int(sys.argv[1]))
ORIGIN = f"http://127.0.0.1:{listener.getsockname()[1]}"
clients, codes, access, refresh, issued, switches = {}, {}, {}, {}, [], set()


def issue(client, grant):
    pair = [secrets.token_urlsafe(24) for _ in range(2)]
    common = {"client_id": client.client_id, "scopes": grant.scopes, "resource": grant.resource}
    access[pair[0]] = AccessToken(token=pair[0], **common)
    refresh[pair[1]] = RefreshToken(token=pair[1], **common)
    issued.extend(pair)
    return OAuthToken(access_token=pair[0], refresh_token=pair[1], expires_in=3600)


class Provider:
    async def get_client(self, client_id):
        return clients.get(client_id)

    async def register_client(self, client_info):
        clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        back = str(params.redirect_uri)
        if "declining" in switches:
            return construct_redirect_uri(back, error="access_denied", state=params.state)
        code = secrets.token_urlsafe(24)
        given = params.model_dump(exclude={"state"})
        codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 600, **given
        )
        return construct_redirect_uri(back, code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return issue(client, codes.pop(authorization_code.code))

    async def load_refresh_token(self, client, refresh_token):
        return refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        return issue(client, refresh.pop(refresh_token.token))

    async def load_access_token(self, token):
        return access.get(token)

    async def revoke_token(self, token):
        access.clear()
        refresh.pop(token.token, None)


settings = AuthSettings(
    issuer_url=ORIGIN,
    resource_server_url=f"{ORIGIN}/mcp",
    validate_token_resource=True,
    required_scopes=["notes:read"],
    client_registration_options=ClientRegistrationOptions(enabled=True),
    revocation_options=RevocationOptions(enabled=True),
)
server, old = MCPServer("notes", auth_server_provider=Provider(), auth=settings), MCPServer("old")
old.add_tool(lambda: "still here", name="ping")


@server.tool()
def whoami() -> str:
    return f"{get_access_token().token} with notes:read by refresh_token"


notes, old_app = server.streamable_http_app(), old.sse_app()


async def operate(request):
    match request.url.path.removeprefix("/test/"):
        case "reset":
            for each in (clients, codes, access, refresh, issued, switches):
                each.clear()
        case "expire":
            access.clear()
        case "narrow":
            for token in access.values():
                token.scopes = []
        case "revoke":
            access.clear()
            refresh.clear()
        case "register":
            client = OAuthClientInformationFull(**await request.json())
            clients[client.client_id] = client
        case switch:
            switches.symmetric_difference_update({switch} - {"look"})
    return JSONResponse({"issued": issued, "refreshable": len(refresh)})


async def app(scope, receive, send):
    path, handle = scope.get("path", ""), notes
    if path.startswith("/test/"):
        handle = await operate(Request(scope, receive))
    elif path.startswith(("/sse", "/messages")):
        handle = old_app
    elif path == "/register" and "closed" in switches:
        handle = Response(status_code=403)
    elif path == "/token" and "down" in switches:
        handle = Response(status_code=503)
    await handle(scope, receive, send)


uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
