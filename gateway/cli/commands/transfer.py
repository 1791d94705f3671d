from functools import partial
from pathlib import Path
from typing import Annotated

import trio
import typer

from gateway.cli import hosting
from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Yes
from gateway.cli.terminal.signals import tidy_on_sigterm
from gateway.cli.topics import Topic
from gateway.client import connect
from gateway.protocol import Done
from harness.portability.backup.records import Released
from harness.portability.container.space import refusing_file_errors

commands = Commands(
    "transfer", "Move the profile to another host, so that only one runs it.", topic=Topic.DATA
)

_STATES = {
    "here": "No move is under way.",
    "departed": "This profile has moved to another host, and does not run here.",
    "arrived": "This profile has moved here. Until you activate a bot, you can release it.",
    "released": "This profile was given back. On the old host, run "
    "`botharness transfer cancel {code}`.",
}


@commands.add("out")
def out(
    cli: Invocation, file: Annotated[Path, typer.Argument(metavar="FILE")], yes: Yes = False
) -> None:
    """Stop the host, bar the profile from running here, and write it to a file."""
    from harness.portability.backup import markers, saving, transfer

    with refusing_file_errors():
        saving.check_target(cli.home, file.absolute())
    cli.require_consent("This stops the host, and it will not start again here.", "Move?", yes=yes)
    trio.run(partial(hosting.stop, cli))
    with tidy_on_sigterm(), markers.stopped(cli.home), cli.progress_bar("Packing") as progress:
        summary = transfer.depart(cli.home, file.absolute(), progress)
    cli.show(summary, f"Wrote {file}. On the new host, run `botharness backup import FILE`.")


@commands.add("status")
def status(cli: Invocation) -> None:
    """Show where this profile stands in a move."""
    from harness.portability.backup import transfer

    with refusing_file_errors():
        found = transfer.status(cli.home)
    cli.show(found, _STATES[found.state].format(code=found.code))


@commands.add("release")
async def release(cli: Invocation) -> None:
    """On the new host, before any activation: give the profile up, for a code."""
    from harness.portability.backup import markers, saving, transfer

    saving.require_profile(cli.home)
    if await hosting.probe(cli.home):
        async with connect(cli.home) as client:
            move = markers.arrival(cli.home) or ""
            released = await client.call("transfer.release", Released, transfer_id=move)
    else:
        with markers.stopped(cli.home):
            released = Released(transfer.release(cli.home))
    cli.show(released, _STATES["released"].format(code=released.code))


@commands.add("cancel")
async def cancel(
    cli: Invocation,
    code: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="From `transfer release`.")
    ] = None,
    yes: Yes = False,
) -> None:
    """On the old host: call the move off. If the file was never imported, there is no code."""
    from harness.portability.backup import markers, saving, transfer

    saving.require_profile(cli.home)
    if code is None:
        warning = "If the file is imported anywhere, now or later, two hosts speak as your bots."
        cli.require_consent(warning, "Was it never imported?", yes=yes)
    if await hosting.probe(cli.home):
        async with connect(cli.home) as client:
            await client.call("transfer.cancel", Done, code=code)
    else:
        with markers.stopped(cli.home):
            transfer.cancel(cli.home, code)
    cli.show(Done(), "The profile can run here again. Delete every copy of the transfer's file.")
