"""Discord's events and messages as the Host's own."""

import logging
import re
from collections.abc import Iterator, Mapping

import msgspec
from msgspec.json import decode

from actors.providers.adapter import Rejected
from actors.providers.discord.directory import Directory, Location, direct
from actors.providers.discord.shapes import (
    Body,
    Channel,
    Deletion,
    Guild,
    GuildRole,
    Message,
    RoleChange,
)
from harness.providers.wire import ConversationKind, Event, Incoming, Recall, RemoteFile, Sender

logger = logging.getLogger(__name__)

_EPOCH_MS = 1_420_070_400_000
_WRITTEN = (0, 19, 20, 23)  # Plain, a reply, and an app's answers to commands. Others are notices.
_REFERENCE = re.compile(r"<(@!?|@&|#|a?:\w+:)(\d+)>")


def snowflake(at: float) -> int:
    """The lowest id that something made at that time can have."""
    return max(0, int(at * 1000) - _EPOCH_MS) << 22


class Translator:
    def __init__(self, directory: Directory, user_id: str) -> None:
        self._directory = directory
        self._user_id = user_id

    async def events(self, kind: str, data: bytes) -> list[Event]:
        """A look-up that may work later raises, so that the event is replayed and not lost."""
        try:
            return await self._events(kind, data)
        except (msgspec.DecodeError, RecursionError, Rejected):
            logger.warning("Skipped a Discord event that cannot be read or placed.")
            return []

    async def stored(self, data: bytes, location: Location) -> Incoming | None:
        """A message from the history."""
        try:
            message = decode(data, type=Message, strict=False)
        except (msgspec.DecodeError, RecursionError):
            return None
        return await self._incoming(message, location)

    async def _events(self, kind: str, data: bytes) -> list[Event]:
        match kind:
            case "MESSAGE_CREATE" | "MESSAGE_UPDATE":
                message = decode(data, type=Message, strict=False)
                # A link's preview, a pin and a new thread are updates too, but not edits.
                if kind == "MESSAGE_CREATE" or message.edited_timestamp:
                    found = await self._incoming(message, await self._locate(message))
                    return [found] if found else []
            case "MESSAGE_DELETE" | "MESSAGE_DELETE_BULK":
                gone = decode(data, type=Deletion)
                where = (await self._locate(gone)).conversation.conversation_id
                return [Recall(where, each) for each in (gone.id, *gone.ids) if each]
            case "GUILD_CREATE" | "GUILD_UPDATE":
                self._directory.note_guild(decode(data, type=Guild))
            case "CHANNEL_CREATE" | "CHANNEL_UPDATE" | "THREAD_CREATE" | "THREAD_UPDATE":
                self._directory.note_channel(decode(data, type=Channel))
            case "GUILD_ROLE_CREATE" | "GUILD_ROLE_UPDATE" | "GUILD_ROLE_DELETE":
                self._directory.forget_roles(decode(data, type=RoleChange).guild_id)
        return []

    async def _locate(self, event: Message | Deletion) -> Location:
        if event.guild_id is None:
            return direct(event.channel_id)
        return await self._directory.locate(event.channel_id)

    async def _incoming(self, message: Message, location: Location) -> Incoming | None:
        author, edited = message.author, message.edited_timestamp
        roles: Mapping[str, GuildRole] = {}
        if location.guild_id and "<@&" in message.content:
            roles = await self._directory.roles(location.guild_id)
        is_bot, own = author.bot or bool(message.webhook_id), author.id == self._user_id
        text = self._spelled("\n".join(_lines(message, is_bot)), message, roles, location)
        files = tuple(
            RemoteFile(f"{message.channel_id}/{message.id}/{each.id}", each.filename, each.size)
            for each in message.files
        )
        if message.type not in _WRITTEN or not (text or files or edited):
            return None
        conversation = location.conversation
        if conversation.kind is ConversationKind.DM and not own:
            conversation = msgspec.structs.replace(conversation, name=author.name)
        return Incoming(
            conversation=conversation,
            message_id=str(message.id),
            sender=Sender(author.id, author.name, is_bot),
            text=text,
            sent_at=((message.id >> 22) + _EPOCH_MS) / 1000,
            version=edited.timestamp() if edited else 0,
            thread_id=location.thread_id,
            addressed=self._addresses_bot(message, roles),
            files=files,
            key=str(message.nonce) if own and message.nonce else None,
        )

    def _addresses_bot(self, message: Message, roles: Mapping[str, GuildRole]) -> bool:
        """Discord gives each bot a role with its name, which people often pick by mistake."""
        named = [user.id for user in message.mentions]
        if message.referenced_message and message.referenced_message.author:
            named.append(message.referenced_message.author.id)
        tags = [roles[each].tags for each in message.mention_roles if each in roles]
        return self._user_id in named or any(tag and tag.bot_id == self._user_id for tag in tags)

    def _spelled(
        self, text: str, message: Message, roles: Mapping[str, GuildRole], where: Location
    ) -> str:
        names = {user.id: user.name for user in message.mentions}

        def spell(found: re.Match[str]) -> str:
            sigil, target = found.groups()
            if sigil == "#":
                return f"#{self._directory.channel_name(target, where.guild_id) or target}"
            if sigil.startswith("@"):
                return f"@{roles[target].name if target in roles else names.get(target, target)}"
            return sigil.removeprefix("a")  # A server's own emoji.

        return _REFERENCE.sub(spell, text)


def _lines(message: Message, is_bot: bool) -> Iterator[str]:
    """A person's embeds are only previews of links, but an alert often has nothing else."""
    yield from _written(message, embeds=is_bot and "://" not in message.content)
    for forwarded in message.message_snapshots:
        for text in _written(forwarded.message, embeds=True):
            yield from (f"> {line}" for line in text.splitlines())


def _written(body: Body, *, embeds: bool) -> Iterator[str]:
    texts: list[str | None] = [body.content, *(f":{each.name}:" for each in body.sticker_items)]
    for embed in body.embeds if embeds else ():
        texts += [embed.title, embed.description]
        texts += [f"{field.name}: {field.value}" for field in embed.fields]
    return filter(None, texts)
