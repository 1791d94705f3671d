import itertools
import os
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Cursor, Limit
from gateway.cli.terminal.output import Table, counted, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.client.files import sendable_size
from harness.attachments import names
from harness.attachments.records import require_count
from harness.errors import Refusal
from harness.messaging.records import FilePage

commands = Commands("file", "Send, list and fetch attachments.", topic=Topic.MESSAGES)

_Channel = Annotated[str, typer.Argument(metavar="CHANNEL", help="A bot, a group or an id.")]


@commands.add("send")
async def send(
    cli: Invocation,
    client: Client,
    channel: _Channel,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Up to 10 files.")],
    text: Annotated[str, typer.Option(help="A message to go with them.")] = "",
) -> None:
    """Send files in one message."""
    # Whatever would be refused is refused before the first upload.
    require_count(len(paths))
    for path in paths:
        sendable_size(path)
    await client.call("channel.get", object, channel_id=channel)
    files = [await client.files.upload(path) for path in paths]
    sent = await client.send(channel, text, file_ids=[file.file_id for file in files])
    cli.show(
        {"message_id": sent.message_id, "revision": sent.revision, "attachments": files},
        f"Sent {counted(len(files), 'file')} as {sent.message_id}.",
    )


@commands.add("list")
async def list_(
    cli: Invocation, client: Client, channel: _Channel, limit: Limit = 20, cursor: Cursor = None
) -> None:
    """List the files in a Channel, newest first."""
    from rich.filesize import decimal

    page = await client.call("file.list", FilePage, channel_id=channel, limit=limit, cursor=cursor)
    rows = [
        (file.file_id, when(sent.sent_at), decimal(file.size), file.name)
        for sent in page.files
        for file in [sent.attachment]
    ]
    cli.show(page, Table(rows, ["Id", "Sent", "Size", "Name"], "There are none.", page.cursor))


@commands.add("get")
async def get(
    cli: Invocation,
    client: Client,
    channel: _Channel,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="An id or a name. By default the newest.")
    ] = None,
    to: Annotated[
        Path, typer.Option(metavar="DIR", exists=True, file_okay=False, help="The folder.")
    ] = Path(),
) -> None:
    """Save a file from a Channel. If its name is taken, the copy gets a number."""
    page = await client.call("file.list", FilePage, channel_id=channel, file=file, limit=1)
    if not page.files:
        listing = cli.command("file", "list", channel)
        raise Refusal("not-found", f"There is no such file. `{listing}` shows what there is.")
    attachment, message_id = page.files[0].attachment, page.files[0].message_id
    path = _free_path(to, attachment.name)
    await client.files.download(channel, message_id, attachment.file_id, path)
    cli.show(
        {"path": os.fsencode(path).decode(errors="replace"), "attachment": attachment},
        f"Saved {path}.",
    )


def _free_path(folder: Path, label: str) -> Path:
    first = folder / names.file_name(label)
    numbered = (first.with_name(f"{first.stem} ({n}){first.suffix}") for n in itertools.count(2))
    return next(path for path in itertools.chain([first], numbered) if not os.path.lexists(path))
