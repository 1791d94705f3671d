"""The MCP servers at work: one actor each, from its first call until it has long been idle.

An actor owns the connection and lends it out, so calls run side by side in their callers' tasks.
It ends with its connection. The next call then starts it again, and no call is ever repeated
that the server may have begun.
"""

import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import trio
from msgspec.structs import replace

from actors.kernel.actor import Context, Policy, Supervisor
from actors.kernel.lending import Lender, Loan
from actors.kernel.pool import Pool
from actors.kernel.reply import ActorGone
from actors.mcp.launching import Launcher, OpenOnMachine
from actors.mcp.sign_ins import SignIns
from actors.processes.sandbox import Sandbox
from actors.processes.workers import Workers
from actors.store.database import Database
from harness import cursors
from harness.errors import Refusal
from harness.home import Home
from harness.mcp import declarations, registry, secrets
from harness.mcp.answers import Answer
from harness.mcp.records import SIGN_IN_NEEDED, McpServer
from harness.mcp.secrets import Secrets

if TYPE_CHECKING:
    from actors.mcp.connection import Connection

T = TypeVar("T")

IDLE_SECONDS = 600
RELIST_SECONDS = 1.0  # Between two listings that a server sets off by itself.

_POLICY = Policy(passivate_after=IDLE_SECONDS, grace=2)


@dataclass(frozen=True)
class _Running:
    server_id: str
    connection: "Connection"
    listing: trio.Lock = field(default_factory=trio.Lock)


async def _in_a_known_session(attempt: Callable[[], Awaitable[T]]) -> T:
    try:
        return await attempt()
    except Refusal as refusal:
        if refusal.code != "mcp-session-lost":
            raise
    return await attempt()  # A server does nothing for a session that it does not know.


class McpServers:
    def __init__(
        self,
        home: Home,
        database: Database,
        workers: Workers,
        sandbox: Sandbox,
        supervisor: Supervisor,
        open_on_machine: OpenOnMachine,
    ) -> None:
        self.home = home
        self.launcher = Launcher(database, workers, sandbox, open_on_machine)
        self._database = database
        self._workers = workers
        self._supervisor = supervisor
        self.sign_ins = SignIns(home, database, self.refresh)
        self._pool = Pool(supervisor, "mcp", self._serve, _POLICY)

    async def try_out(self, server: McpServer, its_secrets: Secrets) -> McpServer:
        """Connect once to a server that is not stored yet. Returns it with its tools, if it may."""
        try:
            connection = await self._connection(server, its_secrets)
            async with connection.opened():
                listing = await connection.list_tools(server.only)
        except Refusal as refusal:
            if refusal.code != SIGN_IN_NEEDED:
                raise
            await self.sign_ins.require_offered(server)
            return replace(server, sign_in="needed")
        finally:
            self.sign_ins.drop(server)
        offer = await self._workers.run(declarations.offer, server.plain_name, listing)
        return replace(server, offer=offer)

    async def refresh(self, server: McpServer) -> McpServer:
        async def attempt() -> McpServer:
            async with self._borrow(server) as running, running.listing:
                return await self._store_tools(running, even_unchanged=True)

        return await _in_a_known_session(attempt)

    async def call(
        self,
        server: McpServer,
        tool: str,
        arguments: dict[str, object],
        tell: Callable[[str], None],
    ) -> Answer:
        async def attempt() -> Answer:
            async with self._borrow(server) as running:
                answer = await running.connection.call(
                    tool, arguments, server.timeout_seconds, tell
                )
                await self._catch_up(running)  # A tool may have switched others on.
                return answer

        return await _in_a_known_session(attempt)

    async def forget(self, server: McpServer, revoke: bool = True) -> None:
        """Once no row refers to it: stop it, delete its secrets and revoke its tokens."""
        await self.stop(server)
        await self.sign_ins.forget(server, revoke)

    async def stop(self, server: McpServer) -> None:
        if actor := self._supervisor.children.get(f"mcp {server.server_id}"):
            await actor.stop()
        self.sign_ins.drop(server)

    async def stop_all(self) -> None:
        for name, actor in [*self._supervisor.children.items()]:
            if name.startswith("mcp "):
                await actor.stop()

    @asynccontextmanager
    async def _borrow(self, server: McpServer) -> AsyncIterator[_Running]:
        returned = trio.Event()
        try:
            async with self.sign_ins.asking(server):
                yield await self._pool.activate(server.server_id).ask(partial(Loan, returned))
        except ActorGone:
            raise Refusal("mcp-unavailable", f"The MCP server {server.name} was stopped.") from None
        finally:
            returned.set()

    async def _serve(self, server_id: str, context: Context[Loan[_Running]]) -> None:
        lender = Lender(context)
        try:
            server = self._database.peek(partial(registry.get, server_id=server_id))
            connection = await self._connection(server, secrets.load(self.home, server))
            running = _Running(server_id, connection)
            async with connection.opened(), trio.open_nursery() as nursery:
                await self._store_tools(running)
                nursery.start_soon(self._follow_changes, running)
                await lender.lend(running)
                nursery.cancel_scope.cancel()
        except Refusal as refusal:
            lender.refuse(refusal)

    async def _connection(self, server: McpServer, its_secrets: Secrets) -> "Connection":
        # In a thread, the SDK's import lets the loop run every few milliseconds.
        await trio.to_thread.run_sync(importlib.import_module, "actors.mcp.connection")
        from actors.mcp.connection import Connection

        authorization = await self.sign_ins.authorization(server, its_secrets)
        return Connection(self.launcher, server, its_secrets, authorization)

    async def _follow_changes(self, running: _Running) -> None:
        while True:
            await running.connection.went_stale.until(lambda: running.connection.stale)
            await self._catch_up(running)
            await trio.sleep(RELIST_SECONDS)

    async def _catch_up(self, running: _Running) -> None:
        """If that fails, the tools stay as they are until the server's next start."""
        async with running.listing:
            if running.connection.stale:
                with suppress(Refusal):
                    await self._store_tools(running)

    async def _store_tools(self, running: _Running, even_unchanged: bool = False) -> McpServer:
        server = self._database.peek(partial(registry.get, server_id=running.server_id))
        listing = await running.connection.list_tools(server.only)
        if cursors.digest(listing) == server.offer.digest and not even_unchanged:
            return server
        offer = await self._workers.run(declarations.offer, server.plain_name, listing)
        return await self._database.write(
            lambda tx: registry.set_offer(tx, running.server_id, offer)
        )
