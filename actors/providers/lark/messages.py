"""Lark's two shapes of a message, the event's and the API's, as one `Incoming`."""

import logging

from actors.providers.adapter import Fault
from actors.providers.lark import content
from actors.providers.lark.directory import Directory, kind_of
from actors.providers.lark.shapes import Envelope, Item, Message, Recalled, Received
from actors.providers.transport import decode
from harness.providers.wire import Conversation, ConversationKind, Event, Incoming, Recall, Sender

logger = logging.getLogger(__name__)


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
                    return Recall(recalled.chat_id, recalled.message_id)
        except Fault:
            logger.warning("Skipped a Lark event that cannot be read.")
        return None

    async def item(self, item: Item, where: Conversation) -> Incoming:
        author = item.sender
        sender_id = author.open_bot_id or author.id or "unknown"
        if author.id in self._own_ids:
            sender_id = self._open_id
        name = author.sender_name or self._directory.name(sender_id)
        with self._directory.briefly():
            await self._learn_parent(item, where.kind)
        return self._incoming(
            item,
            where,
            Sender(sender_id, name, is_bot=author.sender_type in ("app", "bot")),
            item.msg_type,
            item.body.content if item.body else "",
            # A reaction or a new topic also moves `update_time`.
            version=item.update_time / 1000 if item.updated else 0,
        )

    async def _received(self, event: Received) -> Incoming:
        message, directory = event.message, self._directory
        sender_id, kind = event.sender.sender_id.open_id or "unknown", kind_of(message.chat_type)
        with directory.briefly():
            await self._learn_parent(message, kind)
            await directory.learn_chat(message.chat_id, kind)
            await directory.learn_sender(sender_id, message.message_id)
        is_bot = event.sender.sender_type in ("app", "bot")
        sender = Sender(sender_id, directory.name(sender_id), is_bot)
        where = directory.chat(message.chat_id, kind)
        return self._incoming(message, where, sender, message.message_type, message.content)

    async def _learn_parent(self, message: Message, kind: ConversationKind) -> None:
        if message.parent_id and kind is ConversationKind.GROUP and not self._mentions_us(message):
            await self._directory.learn_author(message.parent_id)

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
        text, files = content.read(message.message_id, kind, body, message.mentions or [])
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
        )
