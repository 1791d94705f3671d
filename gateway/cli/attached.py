"""How a message's attachments are named on a terminal."""

from gateway.cli.invocation import Invocation
from gateway.cli.room import Room
from harness.messaging.records import Message


def file_lines(cli: Invocation, room: Room, message: Message) -> list[str]:
    get = ("file", "get", room.handle)
    return [
        f"Attached {file.name} ({file.size:,} bytes): {cli.command(*get, file.file_id)}"
        for file in message.attachments
    ]
