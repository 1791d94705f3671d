"""Starting a stdio server: in the sandbox and within limits, unless the Human chose otherwise."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import PIPE

import trio

from actors.processes import clean_environment, open_child
from actors.processes.children import Limiter
from actors.processes.sandbox import Launch, Sandbox
from actors.processes.workers import Workers
from actors.store.database import Database
from harness.access import grants
from harness.errors import Refusal
from harness.mcp import confinement
from harness.mcp.records import McpServer
from harness.mcp.secrets import Secrets
from harness.sandbox import limits


@dataclass(frozen=True)
class Launcher:
    database: Database
    workers: Workers
    sandbox: Sandbox

    async def require_sandbox(self, server: McpServer) -> None:
        if server.is_confined and not self.sandbox.works:
            status = await self.sandbox.check()
            if not status.works:
                fix = f"{status.fix} Or" if sys.platform == "linux" else "If you trust it,"
                raise Refusal(
                    "no-sandbox",
                    f"The MCP server {server.name} was not started. {status.problem} {fix} choose "
                    "to run it unconfined, with all the rights of your account. Use "
                    "`botharness mcp add --unconfined`, or the same option of `mcp update`.",
                )

    @asynccontextmanager
    async def open(
        self, server: McpServer, secrets: Secrets
    ) -> AsyncIterator[tuple[trio.Process, Limiter | None]]:
        """Like `open_child`, with a pipe for each stream."""
        home, environment = self.workers.home, clean_environment()
        if server.unconfined:
            async with open_child(
                home,
                server.command,
                cwd=server.cwd or Path.home(),
                env=environment | secrets.env,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
            ) as process:
                yield process, None
            return
        await self.require_sandbox(server)
        environment["PATH"] = ":".join(os.get_exec_path(environment | secrets.env))
        granted = [each.path for each in self.database.peek(partial(grants.active, bot_id=None))]
        its_paths = [value for value in secrets.env.values() if value.startswith("/")]
        plan, watch = await self.workers.run(
            confinement.plan, home, server, environment, its_paths, granted
        )
        limiter = Limiter(self.database.peek(limits.chosen).here(watch.reach))
        launch = Launch(server.command, PIPE, limiter, stdin=PIPE, variables=secrets.env)
        async with self.sandbox.open(launch, plan, watch, notes=[]) as process:
            yield process, limiter
