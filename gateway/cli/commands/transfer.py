from functools import partial
from pathlib import Path
from typing import Annotated

import trio
import typer

from gateway.cli import hosting
from gateway.cli.invocation import Invocation
from gateway.cli.progress import progress_bar
from gateway.cli.registry import Commands, Yes
from gateway.protocol import Done
from harness.container.space import refusing_file_errors

commands = Commands("transfer", "Move the profile to another host, so that only one runs it.")


@commands.add("out")
def out(
    cli: Invocation, file: Annotated[Path, typer.Argument(metavar="FILE")], yes: Yes = False
) -> None:
    """Stop the host, bar the profile from running here, and write it to a file."""
    from harness.backup import saving, transfer

    with refusing_file_errors():
        saving.check_target(cli.home, file.absolute())
    cli.require_consent("This stops the host, and it will not start again here.", "Move?", yes=yes)
    trio.run(partial(hosting.stop, cli))
    with progress_bar(cli, "Packing") as progress:
        summary = transfer.depart(cli.home, file.absolute(), progress)
    cli.show(summary, f"Wrote {file}. On the new host, run `botharness backup import FILE`.")


@commands.add("release")
def release(cli: Invocation) -> None:
    """On the new host, stopped and before any activation: give the profile up, for a code."""
    from harness.backup import transfer

    code = transfer.release(cli.home)
    cli.show({"code": code}, f"On the old host, run `botharness transfer cancel {code}`.")


@commands.add("cancel")
def cancel(
    cli: Invocation,
    code: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="From `transfer release`.")
    ] = None,
    yes: Yes = False,
) -> None:
    """On the old host: call the move off. If the file was never imported, there is no code."""
    from harness.backup import transfer

    if code is None:
        warning = "If the file is imported anywhere, now or later, two hosts speak as your bots."
        cli.require_consent(warning, "Was it never imported?", yes=yes)
    transfer.cancel(cli.home, code)
    cli.show(Done(), "The profile can run here again. Delete every copy of the transfer's file.")
