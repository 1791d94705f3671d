import sys
from pathlib import Path
from typing import Annotated

import platformdirs
import trio
import typer

from gateway.cli.registry import Commands
from gateway.cli.topics import Topic
from harness.errors import Refusal

commands = Commands(topic=Topic.HOST)

_ROOT = "Holds a folder for each Assignment. By default `botharness-worker` in your data folder."


@commands.typer.command(
    "worker", rich_help_panel=commands.topic
)  # It has no profile, and so takes no --home.
def worker(root: Annotated[Path | None, typer.Option(metavar="DIR", help=_ROOT)] = None) -> None:
    """Serve a host on the standard streams. A Machine's command starts this."""
    from actors.machines.worker import serve_standard_streams

    if sys.stdin.isatty():
        raise Refusal("invalid-usage", "A host starts this. See `botharness machine add --help`.")
    root = root or platformdirs.user_data_path("botharness-worker")
    trio.run(serve_standard_streams, root.expanduser())
