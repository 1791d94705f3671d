"""Starting a driver, with its desktop or for the Human's screen."""

import os
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE

import trio
from msgspec.structs import replace

from actors.processes import clean_environment, open_child
from actors.processes.children import Limiter
from actors.processes.environment import desktop_environment
from actors.processes.piped import Child
from actors.processes.sandbox import Launch, Sandbox
from actors.processes.workers import Workers
from harness.computer import confinement
from harness.errors import Refusal
from harness.home import Home
from harness.sandbox.limits import Limits


@asynccontextmanager
async def in_sandbox(
    workers: Workers, sandbox: Sandbox, folder: Path, limits: Limits, granted: Sequence[str]
) -> AsyncIterator[Child]:
    if not sandbox.works and not (status := await sandbox.check()).works:
        why = f"A virtual desktop runs only in the sandbox. {status.problem}"
        raise Refusal("no-sandbox", f"{why} {status.fix}" if sys.platform == "linux" else why)
    await trio.Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    plan, watch = await workers.run(
        confinement.plan, folder, workers.home.real_root, clean_environment(), granted
    )
    limiter = _limiter(limits, folder)
    launch = Launch(_command(is_virtual=True), PIPE, limiter, stdin=PIPE)
    async with sandbox.open(launch, plan, watch, notes=[]) as process:
        yield Child(process, partial(_fate, limiter))


@asynccontextmanager
async def enclosed(home: Home, folder: Path, limits: Limits) -> AsyncIterator[Child]:
    """For a worker whose container is the sandbox."""
    limiter, environment = _limiter(limits, folder), clean_environment() | {"HOME": str(folder)}
    async with open_child(
        home,
        _command(is_virtual=True),
        env=environment,
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limiter=limiter,
    ) as process:
        yield Child(process, partial(_fate, limiter))


@asynccontextmanager
async def on_screen(home: Home) -> AsyncIterator[Child]:
    if sys.platform != "linux" or "DISPLAY" not in os.environ or "WAYLAND_DISPLAY" in os.environ:
        why = "The Human's screen can be used only by a host that was started in an X11 session."
        raise Refusal("no-desktop", why)
    argv, environment = _command(is_virtual=False), desktop_environment()
    async with open_child(home, argv, env=environment, stdin=PIPE, stdout=PIPE) as process:
        yield Child(process, lambda: None)


def _command(*, is_virtual: bool) -> list[str]:
    """Isolated, so that it imports nothing from the desktop's home folder."""
    start = f"from actors.computer.x11.main import main; main(is_virtual={is_virtual})"
    program = f"import sys; sys.path.insert(0, sys.argv[1]); {start}"
    return [sys.executable, "-I", "-c", program, str(confinement.CODE)]


def _limiter(limits: Limits, folder: Path) -> Limiter:
    return Limiter(replace(limits.here(), folders=(str(folder),)))


def _fate(limiter: Limiter) -> str | None:
    return limiter.limits.explain(passed) if (passed := limiter.passed()) else None
