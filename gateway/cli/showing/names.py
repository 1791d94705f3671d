"""What to call the bots, Channels and audiences that the host names by id."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Self

import msgspec

from gateway.cli.showing.audiences import on_account, whose
from gateway.cli.terminal.output import excerpt
from gateway.client import Client
from gateway.protocol import MAX_NAMED
from harness.audiences.records import HOME, Via, ViaList
from harness.bots.records import Bot
from harness.ids import name_key
from harness.messaging.records import Author, AuthorKind, Channel, ChannelKind, Links, Message

_BOT_ID = re.compile(r"\bbot_[0-9a-f]{12}\b")
_AUDIENCE_ID = re.compile(r"\baud_[0-9a-f]{12}\b")
_CHANNEL_ID = re.compile(r"\b(?:dm|bdm|grp)_[0-9a-f]{12,16}\b")


class Names:
    """An id that is unknown, such as a deleted group's, stands for itself."""

    def __init__(
        self, bots: Iterable[Bot], channels: Iterable[Channel], audiences: Iterable[Via] = ()
    ) -> None:
        self.audiences: dict[str, Via] = {each.audience_id: each for each in audiences}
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
        audiences = [
            via
            for ids in _batches(_AUDIENCE_ID, text)
            for via in (await client.call("audience.names", ViaList, audience_ids=ids)).audiences
        ]
        return cls(bots, channels.values(), audiences)

    def bot(self, bot_id: str) -> str:
        return self.bots[bot_id].name if bot_id in self.bots else bot_id

    def audience(self, audience_id: str) -> str:
        if audience_id in self.audiences:
            return whose(self.audiences[audience_id])
        return "you" if audience_id == HOME else audience_id

    def bot_for(self, bot_id: str, audience_id: str) -> str:
        """A bot's name, and whom it works for unless that is the Human."""
        name = self.bot(bot_id)
        return name if audience_id == HOME else f"{name} for {self.audience(audience_id)}"

    def author(self, author: Author) -> str:
        if author.kind is AuthorKind.HUMAN:
            return "You"
        return "Host" if author.kind is AuthorKind.SYSTEM else self.bot(author.id)

    def speaker(self, message: Message) -> str:
        external = message.external if message.author.kind is AuthorKind.BRIDGED else None
        if external and not external.imported:
            is_named = external.conversation not in ("", external.sender)
            where = f", “{excerpt(external.conversation, 40)}”" * is_named
            return f"{excerpt(external.sender)} on {external.platform.title()}{where}"
        name = self.author(message.author)
        return f"{name} {on_account(message.via)}" if message.via else name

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
