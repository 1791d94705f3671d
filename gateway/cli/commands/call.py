from typing import Annotated

import msgspec
import typer

from gateway.cli.registry import Commands
from gateway.cli.terminal import pairs
from gateway.cli.terminal.asking import STDIN, read_text
from gateway.cli.terminal.output import print_json
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.errors import Refusal

commands = Commands(topic=Topic.HOST)


@commands.add("call")
async def call(
    client: Client,
    method: Annotated[str, typer.Argument(metavar="METHOD", help="`rpc.discover` lists them.")],
    params: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PARAMS...",
            help="NAME=VALUE pairs, a JSON object, or - to read one from stdin (as for a key).",
        ),
    ] = None,
) -> None:
    """Call any RPC method, and print its result as JSON."""
    print_json(await client.call(method, object, **_parse(params or [])))


def _parse(words: list[str]) -> dict[str, object]:
    match words:
        case ["-"]:
            text = read_text(STDIN)
        case [word] if word.lstrip().startswith(("{", "[")):
            text = word
        case _:
            return pairs.parse(words)
    try:
        return msgspec.json.decode(text, type=dict[str, object])
    except ValueError as error:
        raise Refusal("invalid-params", f"Give the params as one JSON object: {error}.") from None
