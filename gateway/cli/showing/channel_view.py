"""One Channel, with all that it takes to show its messages."""

from dataclasses import dataclass
from typing import Self

from gateway.cli.invocation import Invocation
from gateway.cli.showing.names import Names, title
from gateway.client import Client
from gateway.protocol import ChannelDetail
from harness.bots.records import Bot
from harness.ids import ChannelId
from harness.messaging.records import ChannelKind, Message


@dataclass(frozen=True)
class ChannelView:
    detail: ChannelDetail
    names: Names

    @classmethod
    async def load(cls, client: Client, channel: str) -> Self:
        """It knows the names of its members."""
        detail = await client.channel(channel)
        return cls(detail, await Names.load(client, detail))

    @classmethod
    async def for_chat(cls, client: Client, channel: str) -> Self:
        """It knows every name, since any may be offered."""
        return cls(await client.channel(channel), await Names.of_all(client))

    @property
    def channel_id(self) -> ChannelId:
        return self.detail.channel.channel_id

    @property
    def kind(self) -> ChannelKind:
        return self.detail.channel.kind

    @property
    def title(self) -> str:
        return title(self.detail.channel)

    @property
    def handle(self) -> str:
        return self.names.handle(self.channel_id)

    @property
    def bots(self) -> list[Bot]:
        known = self.names.bots
        return [known[member.id] for member in self.detail.members if member.id in known]

    @property
    def unread(self) -> int:
        return self.detail.revision - self.detail.read_revision


def file_lines(cli: Invocation, view: ChannelView, message: Message) -> list[str]:
    get = ("file", "get", view.handle)
    return [
        f"Attached {file.name} ({file.size:,} bytes): {cli.command(*get, file.file_id)}"
        for file in message.attachments
    ]
