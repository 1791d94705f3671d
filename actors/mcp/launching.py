"""Starting a stdio server: in the sandbox and within limits, unless the Human chose otherwise."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial

from actors.mcp import child
from actors.processes.piped import Child
from actors.processes.sandbox import Sandbox
from actors.processes.workers import Workers
from actors.store.database import Database
from harness.access import grants
from harness.mcp.records import McpServer
from harness.mcp.secrets import Secrets, whole
from harness.sandbox import limits

OpenOnMachine = Callable[[McpServer, Mapping[str, str]], AbstractAsyncContextManager[Child]]


@dataclass(frozen=True)
class Launcher:
    database: Database
    workers: Workers
    sandbox: Sandbox
    open_on_machine: OpenOnMachine

    async def require_sandbox(self, server: McpServer) -> None:
        if server.is_confined and not server.machine:
            await child.require_sandbox(self.sandbox, server)

    def open(self, server: McpServer, secrets: Secrets) -> AbstractAsyncContextManager[Child]:
        """Like `open_child`, with a pipe for each stream."""
        server = whole(server, secrets)
        if server.machine:
            return self.open_on_machine(server, secrets.env)
        if server.unconfined:
            return child.open_unconfined(self.workers.home, server.command, server.cwd, secrets.env)
        granted = [each.path for each in self.database.peek(partial(grants.active, bot_id=None))]
        chosen = self.database.peek(limits.chosen)
        return child.open_confined(self.workers, self.sandbox, server, secrets.env, granted, chosen)
