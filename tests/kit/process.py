"""A real host in a process of its own."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import msgspec
import trio

from gateway.protocol import Endpoint
from harness.home import Home
from tests.kit.forking import COMMAND_LINE, Forked, forked

START_SECONDS = 30
POLL_SECONDS = 0.01


@asynccontextmanager
async def child_process(
    command: Sequence[str | Path], **options: Any
) -> AsyncIterator[trio.Process]:
    """Start a process that is dead and reaped once the block is left, even by cancellation.

    It opens no nursery, so an exception in the block is not wrapped in a group.
    """
    process = await trio.lowlevel.open_process(command, **options)
    try:
        yield process
    finally:
        process.kill()
        with trio.CancelScope(shield=True):
            await process.wait()
            if process.stdin:
                await process.stdin.aclose()
            if process.stdout:
                await process.stdout.aclose()


def unused_port(address: str) -> int:
    """For a server that cannot pick its own."""
    with socket.create_server((address, 0)) as unused:
        return int(unused.getsockname()[1])


async def until_listening(address: str, port: int) -> None:
    with trio.fail_after(START_SECONDS):
        while True:
            with suppress(OSError):
                async with await trio.open_tcp_stream(address, port):
                    return
            await trio.sleep(POLL_SECONDS)


class HostDidNotStart(Exception):
    """The host exited, or hung, before it was ready. The message holds all that it printed."""


@dataclass(frozen=True)
class HostProcess:
    url: str
    token: str
    pid: int
    home: Path
    _process: trio.Process | Forked
    _log: IO[bytes]

    def output(self) -> str:
        """All that the host has printed so far, on either stream. Call it inside the block."""
        return _read(self._log)

    async def kill(self) -> None:
        """Send SIGKILL and wait until the host is gone."""
        self._process.kill()
        await self._process.wait()

    async def terminate(self) -> int:
        """Send SIGTERM and return the host's exit status."""
        self._process.terminate()
        return await self._process.wait()


@asynccontextmanager
async def host_process(
    home: Path,
    *extra_args: str,
    env: Mapping[str, str] | None = None,
    program: Sequence[str | Path] | None = (sys.executable, "-m", "gateway"),
    entry: Sequence[str] = (COMMAND_LINE,),
    cwd: Path | None = None,
) -> AsyncIterator[HostProcess]:
    """Serve `home` on a free port until the block is left. `env` adds to this process's own.

    With no `program`, the host is forked: see `tests.kit.forking`. `entry` is then the function to
    run, and its first words.
    """
    serve = ["serve", "--home", str(home), "--port", "0", *extra_args]
    env = {**os.environ, "PYTHONUNBUFFERED": "1", **(env or {})}
    # A file, unlike a pipe, never blocks a host whose output nobody is reading.
    with tempfile.TemporaryFile("a+b") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        async with (
            child_process([*program, *serve], cwd=cwd, env=env, **streams)
            if program
            else forked(
                entry[0], [*entry[1:], *serve], (None, log.fileno(), log.fileno()), env, cwd
            )
        ) as process:
            endpoint = await _await_endpoint(Home(home), process, log)
            yield HostProcess(endpoint.url, endpoint.token, endpoint.pid, home, process, log)


async def _await_endpoint(home: Home, process: trio.Process | Forked, log: IO[bytes]) -> Endpoint:
    with trio.move_on_after(START_SECONDS):
        while process.poll() is None:
            with suppress(FileNotFoundError):
                endpoint = msgspec.json.decode(home.endpoint.read_bytes(), type=Endpoint)
                # A killed host leaves its file behind.
                if endpoint.pid == process.pid:
                    return endpoint
            await trio.sleep(POLL_SECONDS)
        raise HostDidNotStart(f"The host exited with status {process.returncode}:\n{_read(log)}")
    raise HostDidNotStart(f"The host was not ready after {START_SECONDS} s:\n{_read(log)}")


def _read(log: IO[bytes]) -> str:
    descriptor = log.fileno()
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")
