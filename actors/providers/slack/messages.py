"""From Slack's messages to the Host's events."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cachetools import LRUCache

from actors.providers.slack import mrkdwn
from actors.providers.slack.names import Names
from actors.providers.slack.shapes import KEY_EVENT, Auth, Message, Text
from harness.providers.wire import (
    Conversation,
    ConversationKind,
    Incoming,
    Recall,
    RemoteFile,
    Sender,
)

_SPOKEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message")
_MOST_MENTIONS = 20  # Of one message, that are looked up.


@dataclass(frozen=True)
class Said:
    channel: str
    message: Message
    version: float


def said(channel: str, message: Message, edited_at: str | None = None) -> Said | None:
    """None for a notice, such as that somebody has joined."""
    if message.subtype not in _SPOKEN or not (channel and (message.user or message.bot_id)):
        return None
    return Said(channel, message, float(edited_at or message.edited.ts) if message.edited else 0)


def of_event(event: Message) -> Said | Recall | None:
    if event.subtype == "message_deleted" and event.deleted_ts:
        return Recall(event.channel, event.deleted_ts)
    if event.subtype != "message_changed" or not event.message:
        return said(event.channel, event)
    new, old = event.message, event.previous_message
    if new.subtype == "tombstone":  # What is left of a deleted message that has replies.
        return Recall(event.channel, new.ts)
    if old and _text(old) == _text(new):  # It has got a link's preview, or a reply.
        return None
    # `edited.ts` counts whole seconds, so only the event's own time tells quick edits apart.
    return said(event.channel, new, edited_at=event.ts)


class SlackMessages:
    def __init__(self, me: Auth, names: Names, file_keys: Mapping[str, str]) -> None:
        self._me = me
        self._names = names
        self._file_keys = file_keys
        self._edits: LRUCache[tuple[str, str], str] = LRUCache(500)

    async def learn_names(self, batch: Sequence[Said], deadline: float) -> None:
        wanted = []
        for each in batch:
            wanted += mrkdwn.unnamed(_text(each.message))[:_MOST_MENTIONS]
            if not _is_dm(each.channel):
                wanted.append(each.channel)
            if each.message.user and not each.message.bot_id:
                wanted.append(each.message.user)
        await self._names.learn(set(wanted) - {self._me.user_id}, deadline)

    def incoming(self, heard: Said) -> Incoming:
        channel, message, me = heard.channel, heard.message, self._me.user_id
        thread_id: str | None = message.thread_ts or message.ts
        if _is_dm(channel):
            where = Conversation(channel, ConversationKind.DM, self._sender(message).name)
            thread_id = None if thread_id == message.ts else thread_id
        else:
            where = Conversation(channel, ConversationKind.GROUP, self._name(channel), shared=True)
        return Incoming(
            conversation=where,
            message_id=message.ts,
            sender=self._sender(message),
            text=self._readable(heard),
            sent_at=float(message.ts),
            version=heard.version,
            thread_id=thread_id,
            addressed=message.parent_user_id == me or mrkdwn.mentions(_text(message), me),
            files=tuple(
                RemoteFile(file.id, file.name or file.id, file.size)
                for file in message.files
                if file.mode not in ("tombstone", "hidden_by_limit")
            ),
            key=self._key(message) if self._is_own(message) else None,
        )

    def _readable(self, heard: Said) -> str:
        """An edit is spelled as it first was, since two texts for one version are a conflict."""
        text = _text(heard.message)
        if not heard.version:
            return mrkdwn.readable(text, self._name)
        return self._edits.setdefault((heard.message.ts, text), mrkdwn.readable(text, self._name))

    def _name(self, identifier: str) -> str:
        return self._me.user if identifier == self._me.user_id else self._names.of(identifier)

    def _is_own(self, message: Message) -> bool:
        if message.user:
            return message.user == self._me.user_id
        return message.bot_id == self._me.bot_id

    def _sender(self, message: Message) -> Sender:
        if self._is_own(message):
            return Sender(self._me.user_id, self._me.user, is_bot=True)
        sender_id = message.user or message.bot_id or ""
        as_bot = message.bot_profile.name if message.bot_profile else message.username
        is_bot = bool(message.bot_id) or sender_id == "USLACKBOT"
        return Sender(sender_id, as_bot or self._name(sender_id) or sender_id, is_bot)

    def _key(self, message: Message) -> str | None:
        data = message.metadata
        if data and data.event_type == KEY_EVENT and data.event_payload:
            return str(data.event_payload.key)
        return self._file_keys.get(message.files[0].id) if message.files else None


def _is_dm(channel: str) -> bool:
    """The history and `app_mention` do not give the kind of a conversation."""
    return channel.startswith("D")


def _text(message: Message) -> str:
    return "\n".join(filter(None, _pieces(message)))


def _pieces(message: Message) -> Iterator[str | None]:
    """Where a message has blocks of text, `text` is only the summary for notifications."""
    shown = [
        each.text if isinstance(each, Text) else each
        for block in message.blocks
        for each in (block.text, *block.fields)
    ]
    yield from dict.fromkeys([message.text, *shown])
    for card in message.attachments:
        if message.bot_id or card.is_share:
            body = [card.pretext, card.title, card.text]
            yield from body if any(body) else [card.fallback]
