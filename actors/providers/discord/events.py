"""Discord's events and messages as the Host's own."""

import re
from collections.abc import Mapping
from contextlib import suppress

import msgspec
from msgspec.json import decode

from actors.providers import spelling
from actors.providers.adapter import Rejected
from actors.providers.discord import content
from actors.providers.discord.directory import Directory, Location, direct
from actors.providers.discord.shapes import (
    Channel,
    Deletion,
    Guild,
    GuildRole,
    Message,
    Reacted,
    RoleChange,
    User,
)
from actors.providers.loose import Unreadable, salvage
from harness.providers.wire import (
    ConversationKind,
    Event,
    Incoming,
    Quoted,
    Reaction,
    Recall,
    Sender,
    Unplaced,
)

_EPOCH_MS = 1_420_070_400_000
_REPLY = 19
_LOADING = 1 << 7  # An app's "is thinking…", which an update replaces with its answer.
_TIME = re.compile(r"<t:(\d+)(?::\w)?>")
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
        except (msgspec.DecodeError, RecursionError, Rejected, Unreadable):
            return [Unplaced()] if kind.startswith("MESSAGE_") else []

    async def stored(self, data: bytes, location: Location) -> Incoming | Unplaced | None:
        """A message from the history."""
        try:
            message = _read(data)
        except (msgspec.DecodeError, RecursionError, Unreadable):
            return Unplaced()
        return await self._incoming(message, location)

    async def _events(self, kind: str, data: bytes) -> list[Event]:
        match kind:
            case "MESSAGE_CREATE" | "MESSAGE_UPDATE":
                message = _read(data)
                self._directory.forget_root(str(message.id))
                # A link's preview, a pin and a new thread are updates too, but not edits.
                if (
                    kind == "MESSAGE_CREATE"
                    or message.edited_timestamp
                    or message.interaction_metadata
                ):
                    found = await self._incoming(message, await self._locate(message))
                    return [found] if found else []
            case "MESSAGE_DELETE" | "MESSAGE_DELETE_BULK":
                gone = decode(data, type=Deletion)
                for each in (gone.id, *gone.ids):
                    self._directory.forget_root(each or "")
                where = (await self._locate(gone)).conversation.conversation_id
                return [Recall(where, each) for each in (gone.id, *gone.ids) if each]
            case "MESSAGE_REACTION_ADD" | "MESSAGE_REACTION_REMOVE":
                reacted = decode(data, type=Reacted)
                return [await self._reaction(reacted, taken_back=kind.endswith("REMOVE"))]
            case "GUILD_CREATE" | "GUILD_UPDATE":
                self._directory.note_guild(decode(data, type=Guild))
            case "CHANNEL_CREATE" | "CHANNEL_UPDATE" | "THREAD_CREATE" | "THREAD_UPDATE":
                self._directory.note_channel(decode(data, type=Channel))
            case "GUILD_ROLE_CREATE" | "GUILD_ROLE_UPDATE" | "GUILD_ROLE_DELETE":
                self._directory.forget_roles(decode(data, type=RoleChange).guild_id)
        return []

    async def _locate(self, event: Message | Deletion | Reacted) -> Location:
        if event.guild_id is None:
            return direct(event.channel_id)
        return await self._directory.locate(event.channel_id)

    async def _reaction(self, given: Reacted, *, taken_back: bool) -> Reaction:
        """Discord gives it no time, and a name only as it is added in a server."""
        where, emoji = await self._locate(given), given.emoji
        user = given.member.user if given.member else User(given.user_id)
        return Reaction(
            conversation=where.conversation,
            message_id=given.message_id,
            sender=Sender(user.id, user.name, user.bot),
            emoji=f":{emoji.name or emoji.id}:" if emoji.id else emoji.name or "",
            taken_back=taken_back,
            at=None,
            thread_id=where.thread_id,
        )

    async def _incoming(self, message: Message, location: Location) -> Incoming | None:
        if message.flags & _LOADING:
            return None
        author, edited = message.author, message.edited_timestamp
        conversation, own = location.conversation, author.id == self._user_id
        if conversation.kind is ConversationKind.DM and not own:
            conversation = msgspec.structs.replace(conversation, name=author.name)
        text, roles = await self._text(message, location)
        answers = None if own else await self._answered(message, location)
        return Incoming(
            conversation=conversation,
            message_id=str(message.id),
            sender=_sender(message),
            text=text,
            sent_at=((message.id >> 22) + _EPOCH_MS) / 1000,
            version=edited.timestamp() if edited else 0,
            thread_id=location.thread_id,
            addressed=self._addresses_bot(message, roles, answers),
            files=content.files(message),
            key=str(message.nonce) if own and message.nonce else None,
            answers=answers,
            forwarded=bool(message.message_snapshots),
            is_notice=content.is_notice(message),
        )

    async def _text(self, message: Message, where: Location) -> tuple[str, Mapping[str, GuildRole]]:
        text = content.text(message)
        named = where.guild_id and "<@&" in text
        roles = await self._directory.roles(where.guild_id or "") if named else {}
        return self._spelled(text, message, roles, where), roles

    async def _answered(self, message: Message, where: Location) -> Quoted | None:
        """The message that it replies to, or else the one that opened its thread."""
        reference, other = message.message_reference, None
        is_reply = message.type == _REPLY or message.referenced_message is not None
        if is_reply:
            with suppress(Unreadable):
                other = salvage(message.referenced_message, Message)
        elif where.thread_id not in (None, str(message.id)):
            other = await self._directory.root(where)
        if other is None:
            return Quoted(message_id=reference.message_id) if is_reply and reference else None
        return Quoted(
            message_id=str(other.id),
            sender=_sender(other),
            text=(await self._text(other, where))[0],
            files=content.files(other),
            is_root=not is_reply,
        )

    def _addresses_bot(
        self, message: Message, roles: Mapping[str, GuildRole], answers: Quoted | None
    ) -> bool:
        """Discord gives each bot a role with its name, which people often pick by mistake."""
        named = [user.id for user in message.mentions]
        if answers and answers.sender and not answers.is_root:
            named.append(answers.sender.sender_id)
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

        return _TIME.sub(lambda at: spelling.moment(at[1]) or at[0], _REFERENCE.sub(spell, text))


def _read(data: bytes) -> Message:
    return salvage(decode(data), Message)


def _sender(message: Message) -> Sender:
    return Sender(message.author.id, message.author.name, message.is_by_bot)
