from typing import Annotated

import msgspec
import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.terminal import pairs
from gateway.cli.terminal.output import Table
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.errors import Refusal
from harness.settings.records import Settings

commands = Commands(topic=Topic.HOST)


@commands.add("settings")
async def settings(
    cli: Invocation,
    client: Client,
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="NAME=VALUE...", help="What to change.")
    ] = None,
) -> None:
    """Show the profile's settings, or change some."""
    about = msgspec.json.schema(Settings)["$defs"]["Settings"]["properties"]
    texts = [name for name in about if about[name].get("type") == "string"]
    wanted = pairs.parse(changes or [], texts)
    if not wanted.keys() <= about.keys():
        raise Refusal("invalid-params", f"The settings are: {', '.join(about)}.")
    now = await client.call("settings.set" if wanted else "settings.get", Settings, **wanted)
    rows = [
        (name, _as_typed(getattr(now, name)), about[name].get("description"))
        for name in wanted or about
    ]
    cli.show(now, Table(rows, ["Setting", "Value", "Meaning"]))


def _as_typed(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
