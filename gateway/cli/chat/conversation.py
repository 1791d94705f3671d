"""What a chat remembers from one line to the next, on a terminal and in a pipe alike."""

from dataclasses import dataclass, field

from gateway.cli.chat.pointers import merge
from gateway.cli.invocation import Invocation
from gateway.cli.showing.channel_view import ChannelView
from gateway.client import Client
from harness.messaging.records import Links, Sent


@dataclass
class OpenChat:
    cli: Invocation
    client: Client
    view: ChannelView
    attached: Links = field(default_factory=Links)  # For the next message.
    shown_cards: set[str] = field(default_factory=set)  # Their items' ids.

    async def reload(self) -> None:
        self.view = await ChannelView.for_chat(self.client, self.view.channel_id)

    def attach(self, links: Links) -> None:
        self.attached = merge([self.attached, links])

    async def send(self, text: str) -> Sent:
        """What was attached is used up even by a refusal, of which it may be the cause."""
        links, self.attached = self.attached, Links()
        return await self.client.send(
            self.view.channel_id,
            text,
            mention_bot_ids=links.mention_bot_ids,
            mention_all_bots=links.mention_all_bots,
            reference_channel_ids=links.reference_channel_ids,
        )
