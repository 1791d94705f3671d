"""A stdio server as a process of this machine, which may be the host or a worker's."""

import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE

from actors.processes import clean_environment, open_child
from actors.processes.children import Limiter
from actors.processes.piped import Child
from actors.processes.sandbox import Launch, Sandbox
from actors.processes.workers import Workers
from harness.errors import Refusal
from harness.home import Home
from harness.mcp import confinement
from harness.mcp.records import McpServer
from harness.sandbox.limits import Limits


async def require_sandbox(sandbox: Sandbox, server: McpServer) -> None:
    if not sandbox.works and not (status := await sandbox.check()).works:
        fix = f"{status.fix} Or" if sys.platform == "linux" else "If you trust it,"
        raise Refusal(
            "no-sandbox",
            f"The MCP server {server.name} was not started. {status.problem} {fix} choose "
            "to run it unconfined, with all the rights of your account. Use "
            "`botharness mcp add --unconfined`, or the same with `update`.",
        )


@asynccontextmanager
async def open_unconfined(
    home: Home, argv: Sequence[str], cwd: str | None, variables: Mapping[str, str]
) -> AsyncIterator[Child]:
    environment = {**clean_environment(), **variables}
    async with open_child(
        home, argv, cwd=cwd or Path.home(), env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE
    ) as process:
        yield Child(process, lambda: None)


@asynccontextmanager
async def open_confined(
    workers: Workers,
    sandbox: Sandbox,
    server: McpServer,
    variables: Mapping[str, str],
    granted: Sequence[str],
    limits: Limits,
) -> AsyncIterator[Child]:
    await require_sandbox(sandbox, server)
    environment = clean_environment()
    environment["PATH"] = ":".join(os.get_exec_path({**environment, **variables}))
    its_paths = [value for value in variables.values() if value.startswith("/")]
    plan, watch = await workers.run(
        confinement.plan, workers.home, server, environment, its_paths, granted
    )
    limiter = Limiter(limits.here(watch.reach))

    def fate() -> str | None:
        passed = limiter.passed()
        return passed and f"{limiter.limits.explain(passed)}, and was killed"

    launch = Launch(server.command, PIPE, limiter, stdin=PIPE, variables=variables)
    async with sandbox.open(launch, plan, watch, notes=[]) as process:
        yield Child(process, fate)
