"""The Human's sign-ins to remote servers: asking for one, and seeing it through.

A sign-in ends when the browser comes back to the gateway, or when the Human pastes the address at
which it could not. Either is known by its `state`, which only the Human's link held.
"""

import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

import trio

from actors.store.database import Database
from harness.errors import Refusal, require
from harness.home import Home
from harness.mcp import registry, secrets
from harness.mcp.records import SIGN_IN_NEEDED, McpServer
from harness.mcp.secrets import Secrets
from harness.models import keys

if TYPE_CHECKING:
    from actors.mcp.oauth import Authorization

CALLBACK = "/mcp/{issuer_hash}/callback"  # The SDK gives each issuer a path of its own.
LINK_SECONDS = 1800  # As long as the SDK takes its code.


@dataclass
class _Attempt:
    server: McpServer
    authorization: "Authorization"
    state: str = field(repr=False)
    over: trio.Event = field(default_factory=trio.Event)
    failure: Refusal | None = None

    def end(self, failure: Refusal | None) -> None:
        if not self.over.is_set():
            self.failure = failure
            self.over.set()


class SignIns:
    def __init__(
        self, home: Home, database: Database, list_tools: Callable[[McpServer], Awaitable[object]]
    ) -> None:
        self._home = home
        self._database = database
        self._list_tools = list_tools
        self._files = trio.Lock()  # Held to change or delete a private file.
        self._authorizations: dict[str, Authorization] = {}
        self._attempts: dict[str, _Attempt] = {}  # The latest of each server.

    async def authorization(self, server: McpServer, private: Secrets) -> "Authorization | None":
        """None for a command, and for a server to which the Human gave a header in its place."""
        if server.command or "authorization" in map(str.lower, private.headers):
            return None
        await trio.to_thread.run_sync(importlib.import_module, "actors.mcp.oauth")
        from actors.mcp.oauth import Authorization

        if server.server_id not in self._authorizations:
            new = Authorization(self._home, server, private, self._files)
            self._authorizations[server.server_id] = new
        return self._authorizations[server.server_id]

    async def require_offered(self, server: McpServer) -> None:
        """After it has refused a request for want of a token."""
        known = self._authorizations.get(server.server_id)
        if not (server.sign_in or (known and await known.is_offered())):
            message = f"The MCP server {server.name} refused access (HTTP 401); check its headers."
            raise Refusal("mcp-unavailable", message)

    @asynccontextmanager
    async def asking(self, server: McpServer) -> AsyncIterator[None]:
        """If the block fails for want of a sign-in, the Human is asked for one."""
        try:
            yield
        except Refusal as refusal:
            if refusal.code == SIGN_IN_NEEDED:
                await self.require_offered(server)
                ask = partial(registry.ask_for_sign_in, server_id=server.server_id)
                await self._database.write(ask)
            raise

    async def start(
        self, server: McpServer, origin: str, client_id: str, client_secret: str
    ) -> str:
        """Returns the link for the Human's browser, which will come back to `origin`."""
        authorization = await self.authorization(server, secrets.load(self._home, server))
        if authorization is None:
            raise Refusal(
                "invalid-params",
                f"There is no signing in to {server.name}, which has a command or an Authorization "
                "header. Add it again with only its URL.",
            )
        if client_id:
            await authorization.use_client(client_id, client_secret)
        request = await authorization.start(origin + CALLBACK)
        self._abandon(server, "Another sign-in was started. Use its link.")
        self._attempts[server.server_id] = _Attempt(server, authorization, request.state)
        return request.url

    async def finish(self, address: str, server: McpServer | None = None) -> None:
        """An address that belongs to no sign-in, or not to `server`'s, changes nothing."""
        address = "".join(address.split()).strip("\"'<>")  # A terminal may have wrapped it.
        states = parse_qs(address.partition("?")[2].partition("#")[0]).get("state", [])
        attempt = next((each for each in self._attempts.values() if each.state in states), None)
        require(
            attempt and (server is None or server.server_id == attempt.server.server_id),
            "That is not the address of the latest sign-in. Copy all of the address at which your "
            "browser ended up, or sign in again.",
        )
        assert attempt
        if not attempt.over.is_set():
            with trio.CancelScope(shield=True):  # The code works once.
                attempt.end(await self._redeem(attempt, address))
        if attempt.failure:
            raise attempt.failure

    async def wait(self, server: McpServer) -> None:
        if (attempt := self._attempts.get(server.server_id)) is None:
            raise Refusal("not-found", f"No sign-in to {server.name} has been started.")
        with trio.move_on_after(LINK_SECONDS):
            await attempt.over.wait()
        if not attempt.over.is_set():
            raise Refusal("mcp-sign-in-failed", "The link has expired. Sign in again.")
        if attempt.failure:
            raise attempt.failure

    def drop(self, server: McpServer) -> None:
        self._authorizations.pop(server.server_id, None)
        self._abandon(server, f"{server.name} was stopped.")

    async def forget(self, server: McpServer, revoke: bool) -> None:
        """Delete its private file, and then revoke the tokens that were in it."""
        private = Secrets()
        async with self._files:
            with suppress(Refusal):
                private = secrets.load(self._home, server)
            keys.discard(self._home, server.server_id)
        if (
            revoke
            and private.sign_in
            and (authorization := await self.authorization(server, private))
        ):
            self.drop(server)
            await authorization.revoke()

    async def _redeem(self, attempt: _Attempt, address: str) -> Refusal | None:
        server = attempt.server
        try:
            await attempt.authorization.finish(address if "://" in address else f"http://{address}")
            await self._database.write(partial(registry.signed_in, server_id=server.server_id))
            await self._list_tools(server)
        except Refusal as refusal:
            return refusal
        return None

    def _abandon(self, server: McpServer, why: str) -> None:
        if attempt := self._attempts.pop(server.server_id, None):
            attempt.end(Refusal("mcp-sign-in-failed", why))
