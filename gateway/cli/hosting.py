"""Running the host: in this process, or in a detached one that is started and stopped from here."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import trio
import typer

from gateway.cli.invocation import Invocation
from gateway.cli.showing.links import invitation
from gateway.cli.terminal.output import remark
from gateway.client import connect
from gateway.client.addresses import Local
from gateway.importing import never_collected
from gateway.protocol import DEFAULT_PORT, HostStatus
from harness.errors import Refusal
from harness.home import Home
from harness.store import lease

START_SECONDS = 120  # An upgrade copies the whole database.
STOP_SECONDS = 60
_ANSWER_SECONDS = 10
_EXIT_SECONDS = 1
_POLL_SECONDS = 0.02
_REPORTED = re.compile(r"Error: (?P<message>.*) \((?P<code>[a-z-]+)\)")


@dataclass(frozen=True)
class Listening:
    host: Annotated[str, typer.Option(help="The address for the host to listen on.")] = "127.0.0.1"
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = DEFAULT_PORT
    public_name: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name that a proxy serves it under. Repeatable."),
    ] = None


def serve(
    cli: Invocation,
    listening: Listening,
    first_steps: str,
    *,
    link: bool = False,
    quiet: bool = False,
) -> None:
    """Be the host until SIGTERM or SIGINT. A profile with no bot is told its `first_steps`."""
    with never_collected():
        from gateway import daemon, logs

    async def on_ready(is_empty: bool) -> None:
        if is_empty:
            remark(first_steps)
        if link:
            remark(await invitation(cli))

    logs.configure(cli.home, echo=not quiet)
    daemon.run(cli.home, listening.host, listening.port, listening.public_name or [], on_ready)


async def probe(home: Home) -> HostStatus | None:
    """The status of this profile's own host, if it answers."""
    with trio.move_on_after(_ANSWER_SECONDS):
        try:
            async with connect(home, patience=0) as client:
                status = await client.status()
        except Refusal as refusal:
            if refusal.code not in ("host-not-running", "connection-lost"):
                raise
        else:
            return status if _serves(status, home) else None
    return None


async def start(cli: Invocation, listening: Listening) -> tuple[HostStatus, bool]:
    """The status of the host once it answers, and whether it had to be started."""
    if status := await probe(cli.home):
        return status, False
    process = _spawn(cli.home, listening)
    with trio.move_on_after(START_SECONDS):
        while not (status := await probe(cli.home)):
            if process.poll() is not None:
                raise cause_of_exit(cli, process.returncode)
            await trio.sleep(_POLL_SECONDS)
        return status, status.pid == process.pid
    raise Refusal(
        "timed-out",
        f"The host (process {process.pid}) is still not ready after {START_SECONDS} s. "
        f"See `{cli.command('logs')}`.",
    )


async def stop(cli: Invocation) -> int | None:
    """The id of the process that was stopped. Only a host's own word for its id is believed."""
    status = await probe(cli.home)
    if status is None:
        require_no_silent_host(cli)
        return None
    try:
        os.kill(status.pid, signal.SIGTERM)
    except OSError as error:
        raise Refusal(
            "cannot-stop",
            f"Cannot signal the host (process {status.pid}): {error.strerror}. Stop it as the "
            "user, and on the machine, that started it.",
        ) from None
    if not await _until(lambda: not lease.is_held(cli.home), STOP_SECONDS):
        raise Refusal(
            "timed-out",
            f"The host is still stopping after {STOP_SECONDS} s. `kill -9 {status.pid}` ends it "
            "and loses no message.",
        )
    # The lease goes just before the process, whose id then lingers until its parent notices.
    await _until(lambda: not _exists(status.pid), _EXIT_SECONDS)
    return status.pid


def require_no_silent_host(cli: Invocation) -> None:
    """For when no host has answered."""
    if lease.is_held(cli.home):
        raise Refusal(
            "host-not-answering",
            f"A host holds this profile but does not answer. If it is starting, try again; if it "
            f"is stuck, end the process that has {cli.home.lease} open.",
        )


def _serves(status: HostStatus, home: Home) -> bool:
    """A copied folder has the `gateway.json` of the original."""
    return Path(status.home).resolve() == home.root.resolve()


def command_line(home: Home, listening: Listening) -> list[str]:
    """Of a host that nobody watches."""
    # -P keeps the working folder off the module path, where it could shadow our packages.
    command = [sys.executable, "-P", "-m", "gateway", "serve", "--quiet", f"--home={home.root}"]
    command += [f"--host={listening.host}", f"--port={listening.port}"]
    return command + [f"--public-name={name}" for name in listening.public_name or []]


def clear_printed(home: Home) -> None:
    home.create()
    home.printed.touch(mode=0o600)
    os.truncate(home.printed, 0)


def _spawn(home: Home, listening: Listening) -> subprocess.Popen[bytes]:
    try:
        clear_printed(home)
        with home.printed.open("ab") as printed:
            return subprocess.Popen(
                command_line(home, listening),
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                cwd=home.root,
                start_new_session=True,
            )
    except OSError as error:
        raise Local(home).home_unusable(error) from None


def cause_of_exit(cli: Invocation, status: int | None = None) -> Refusal:
    last = cli.home.printed.read_text("utf-8", "replace").strip().rpartition("\n")[2]
    if status in (1, None) and (reported := _REPORTED.fullmatch(last)):
        return Refusal(reported["code"], reported["message"])
    how = "" if status is None else f" with status {status}"
    return Refusal(
        "host-exited",
        f"The host exited{how} before it was ready. See `{cli.command('logs')}` "
        f"and {cli.home.printed}. {last}".strip(),
    )


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


async def _until(condition: Callable[[], bool], seconds: float) -> bool:
    with trio.move_on_after(seconds) as waiting:
        while not condition():  # noqa: ASYNC110 - Another process offers nothing to wait on.
            await trio.sleep(_POLL_SECONDS)
    return not waiting.cancelled_caught
