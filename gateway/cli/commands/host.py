import time
from datetime import timedelta
from typing import Annotated

import typer
from msgspec import json, structs

from gateway import log_files
from gateway.cli import hosting
from gateway.cli.hosting import Listening
from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.terminal.output import Table, say
from gateway.cli.topics import Topic
from gateway.client import connect
from gateway.client.addresses import Local
from gateway.http.guard import metrics_token
from gateway.log_files import LogLevel
from gateway.protocol import HostStatus
from harness.errors import Refusal

commands = Commands(topic=Topic.HOST)


@commands.add("serve", json=False)
def serve(
    cli: Invocation,
    listening: Listening,
    quiet: Annotated[bool, typer.Option("--quiet", help="Log only to the file.")] = False,
) -> None:
    """Run the host in the foreground."""
    hint = f"This profile has no bots yet. Create the first with `{cli.command('init')}`."
    hosting.serve(cli, listening, hint, quiet=quiet)


@commands.add("start")
async def start(cli: Invocation, listening: Listening) -> None:
    """Start the host in the background, unless it is running."""
    status, started = await hosting.start(cli, listening)
    _require_ready(status)
    url = Local(cli.home).locate().url
    cli.show(
        {**structs.asdict(status), "url": url, "started": started},
        f"The host is {'now' if started else 'already'} running at {url} (process {status.pid}).",
    )


@commands.add("stop")
async def stop(cli: Invocation) -> None:
    """Stop the host, and wait until it has exited."""
    pid = await hosting.stop(cli)
    cli.show(
        {"stopped": pid is not None, "pid": pid},
        "The host has stopped." if pid else "The host was not running.",
    )


@commands.add("status")
async def status(cli: Invocation) -> None:
    """Show the host, or fail if it is down or in recovery mode."""
    status = await hosting.probe(cli.home)
    if status is None:
        hosting.require_no_silent_host(cli)
        raise Local(cli.home).not_running()
    _require_ready(status)
    url = Local(cli.home).locate().url
    async with connect(cli.home) as client:
        paused = {b.name: b.paused for b in await client.bots(only_paused=True) if b.paused}
    fields = [
        ("Profile", status.home),
        ("Address", url),
        ("Process", status.pid),
        ("Up for", timedelta(seconds=round(time.time() - status.started_at))),
        ("Version", status.version),
        *(("Paused", f"{name}: {pause.reason}") for name, pause in paused.items()),
    ]
    data = {**structs.asdict(status), "url": url, "paused": paused}
    cli.show(data, "The host is running.", Table(fields))


@commands.add("logs")
def logs(
    cli: Invocation,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing.")] = False,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many to show.")] = 50,
    level: Annotated[LogLevel, typer.Option(help="Leave out what is less severe.")] = LogLevel.INFO,
) -> None:
    """Print the end of the host's log. With --json, one object a line."""
    try:
        for record in log_files.read(cli.home, lines, level, follow=follow):
            say(json.encode(record).decode() if cli.json else record.as_text())
    except FileNotFoundError:
        raise Refusal(
            "not-found",
            f"There is no {cli.home.log} yet. Start the host with `{cli.command('start')}`.",
        ) from None
    except (PermissionError, NotADirectoryError) as error:
        raise Local(cli.home).home_unusable(error) from None


def _require_ready(status: HostStatus) -> None:
    if status.problem:
        raise Refusal(
            "database-unavailable",
            f"The host is running in recovery mode. {status.problem}",
            pid=status.pid,
        )


@commands.add("metrics-token")
def show_metrics_token(cli: Invocation) -> None:
    """Print a token for Prometheus, which opens /metrics and nothing else."""
    token = metrics_token(Local(cli.home).locate().token)
    cli.show({"token": token}, token)
