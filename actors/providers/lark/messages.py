"""Lark's two shapes of a message, the event's and the API's, as one `Incoming`."""

from contextlib import suppress

import trio
from msgspec import structs

from actors.providers.adapter import Fault
from actors.providers.lark import content
from actors.providers.lark.directory import Directory, kind_of
from actors.providers.lark.shapes import Envelope, Item, Message, Reacted, Recalled, Received
from actors.providers.transport import decode
from harness.providers.wire import (
    Conversation,
    Event,
    Incoming,
    Quoted,
    Reaction,
    Recall,
    RemoteFile,
    Sender,
    Unplaced,
)

_CONTENT_SECONDS = 1.5  # Lark wants its acknowledgement within three.


class LarkMessages:
    def __init__(self, directory: Directory, app_id: str, open_id: str) -> None:
        self._directory = directory
        self._open_id = open_id
        self._own_ids = (app_id, open_id)

    async def event(self, payload: bytes) -> Event | None:
        try:
            envelope = decode(payload, Envelope)
            match envelope.header.event_type:
                case "im.message.receive_v1":
                    return await self._received(decode(bytes(envelope.event), Received))
                case "im.message.recalled_v1":
                    recalled = decode(bytes(envelope.event), Recalled)
                    self._directory.forget(recalled.message_id)
                    return Recall(recalled.chat_id, recalled.message_id)
                case "im.message.reaction.created_v1" | "im.message.reaction.deleted_v1" as kind:
                    reacted = decode(bytes(envelope.event), Reacted)
                    return await self._reaction(reacted, taken_back="deleted" in kind)
                case "card.action.trigger":  # It could not be read as a click.
                    return Unplaced()
        except Fault:
            return Unplaced()
        return None

    async def item(self, item: Item, where: Conversation) -> Incoming:
        if item.msg_type == content.FORWARD:  # A listing leaves out what it holds.
            await self._directory.learn_message(item.message_id)
        if item.parent_id:
            with self._directory.briefly():
                await self._directory.learn_message(item.parent_id)
        # A reaction or a new topic also moves `update_time`.
        version = item.update_time / 1000 if item.updated else 0
        return self._incoming(item, where, self._sender(item), item.msg_type, item.content, version)

    async def _received(self, event: Received) -> Incoming:
        message, directory = event.message, self._directory
        sender_id, kind = event.sender.sender_id.open_id or "unknown", kind_of(message.chat_type)
        forward_id = message.message_id if message.message_type == content.FORWARD else None
        # What the message means is worth a longer wait than names are.
        with trio.move_on_after(_CONTENT_SECONDS), suppress(Fault):
            for each in filter(None, (forward_id, message.parent_id)):
                await directory.learn_message(each)
        with directory.briefly():
            await directory.learn_chat(message.chat_id, kind)
            await directory.learn_sender(sender_id, message.message_id)
        is_bot = event.sender.sender_type in ("app", "bot")
        sender = Sender(sender_id, directory.name(sender_id), is_bot)
        where = directory.chat(message.chat_id, kind)
        return self._incoming(message, where, sender, message.message_type, message.content)

    async def _reaction(self, given: Reacted, *, taken_back: bool) -> Event | None:
        """Only its message tells the chat. None for an app's, and where the bot may not read."""
        if not (sender_id := given.user_id and given.user_id.open_id):
            return None
        with trio.move_on_after(_CONTENT_SECONDS):
            await self._directory.learn_message(given.message_id)
            if not (found := self._directory.recent(given.message_id)):
                return None
            return Reaction(
                conversation=await self._directory.learn_chat(found[0].chat_id),
                message_id=given.message_id,
                sender=Sender(sender_id, self._directory.name(sender_id)),
                emoji=f":{given.reaction_type.emoji_type}:",
                taken_back=taken_back,
                at=given.action_time / 1000,
                thread_id=found[0].thread_id or None,
            )
        return Unplaced()

    def _sender(self, item: Item) -> Sender:
        author = item.sender
        sender_id = author.open_bot_id or author.id or "unknown"
        if author.id in self._own_ids:
            sender_id = self._open_id
        name = author.sender_name or self._directory.name(sender_id)
        return Sender(sender_id, name, is_bot=author.sender_type in ("app", "bot"))

    def _content(
        self, message: Message, kind: str, body: str
    ) -> tuple[str, tuple[RemoteFile, ...]]:
        if kind == content.FORWARD:
            inner = self._directory.recent(message.message_id)[1:]
            return content.forwarded(message.message_id, inner), ()
        return content.read(message.message_id, kind, body, message.mentions or [])

    def _answered(self, message: Message) -> Quoted | None:
        """In a topic, every message answers the first."""
        if not message.parent_id:
            return None
        quoted = Quoted(message_id=message.parent_id, is_root=bool(message.thread_id))
        parent = next(iter(self._directory.recent(message.parent_id)), None)
        if parent is None or parent.deleted:
            return quoted
        text, files = self._content(parent, parent.msg_type, parent.content)
        return structs.replace(quoted, sender=self._sender(parent), text=text, files=files)

    def _mentions_us(self, message: Message) -> bool:
        return any(each.target in self._own_ids for each in message.mentions or [])

    def _incoming(
        self,
        message: Message,
        where: Conversation,
        sender: Sender,
        kind: str,
        body: str,
        version: float = 0,
    ) -> Incoming:
        text, files = self._content(message, kind, body)
        return Incoming(
            conversation=where,
            message_id=message.message_id,
            sender=sender,
            text=text,
            sent_at=message.create_time / 1000,
            version=version,
            thread_id=message.thread_id or None,
            addressed=self._mentions_us(message) or self._directory.is_own(message.parent_id),
            files=files,
            answers=self._answered(message),
            forwarded=kind == content.FORWARD,
            is_notice=kind == content.NOTICE,
        )
