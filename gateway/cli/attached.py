"""How a message's attachments are named on a terminal."""

from gateway.cli.invocation import Invocation
from gateway.cli.names import Names
from harness.messaging.records import Message


def file_lines(cli: Invocation, names: Names, message: Message) -> list[str]:
    get = ("file", "get", names.handle(message.channel_id))
    return [
        f"Attached {file.name} ({file.size:,} bytes): {cli.command(*get, file.file_id)}"
        for file in message.attachments
    ]
