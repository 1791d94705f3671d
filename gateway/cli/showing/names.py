"""What to call the bots and Channels that the host names by id."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Self

import msgspec

from gateway.client import Client
from gateway.protocol import MAX_NAMED
from harness.bots.records import Bot
from harness.ids import name_key
from harness.messaging.records import Author, AuthorKind, Channel, ChannelKind, Links

_BOT_ID = re.compile(r"\bbot_[0-9a-f]{12}\b")
_CHANNEL_ID = re.compile(r"\b(?:dm|bdm|grp)_[0-9a-f]{12,16}\b")


class Names:
    """An id that is unknown, such as a deleted group's, stands for itself."""

    def __init__(self, bots: Iterable[Bot], channels: Iterable[Channel]) -> None:
        self.bots: dict[str, Bot] = {bot.bot_id: bot for bot in bots}
        self.channels: dict[str, Channel] = {each.channel_id: each for each in channels}
        self._uses = Counter(name_key(each.name) for each in self.channels.values())

    @classmethod
    async def of_all(cls, client: Client) -> Self:
        return cls(await client.bots(), await client.channels())

    @classmethod
    async def load(cls, client: Client, *about: object) -> Self:
        """For every id that is anywhere in `about`."""
        text = msgspec.json.encode(about).decode()
        bots = [bot for ids in _batches(_BOT_ID, text) for bot in await client.bots(ids)]
        channels = {
            channel.channel_id: channel
            for ids in _batches(_CHANNEL_ID, text)
            for channel in await client.channels(channel_ids=ids, namesakes=True)
        }
        return cls(bots, channels.values())

    def bot(self, bot_id: str) -> str:
        return self.bots[bot_id].name if bot_id in self.bots else bot_id

    def author(self, author: Author) -> str:
        if author.kind is AuthorKind.HUMAN:
            return "You"
        return "Host" if author.kind is AuthorKind.SYSTEM else self.bot(author.id)

    def channel(self, channel_id: str) -> str:
        return title(self.channels[channel_id]) if channel_id in self.channels else channel_id

    def handle(self, channel_id: str) -> str:
        """What to type for a Channel: its name, unless that would find another."""
        channel = self.channels.get(channel_id)
        if channel and (channel.kind is ChannelKind.DM or self._uses[name_key(channel.name)] == 1):
            return channel.name
        return channel_id

    def targets(self, links: Links) -> list[str]:
        """Whom a message mentions, and the groups that it points to."""
        return [
            *(["@all bots"] if links.mention_all_bots else []),
            *(f"@{self.bot(bot_id)}" for bot_id in links.mention_bot_ids),
            *(["@you"] if links.mention_human_ids else []),
            *map(self.channel, links.reference_channel_ids),
        ]


def _batches(pattern: re.Pattern[str], text: str) -> list[list[str]]:
    ids = sorted(set(pattern.findall(text)))
    return [ids[start : start + MAX_NAMED] for start in range(0, len(ids), MAX_NAMED)]


def title(channel: Channel) -> str:
    return f"#{channel.name}" if channel.kind is ChannelKind.GROUP else channel.name
