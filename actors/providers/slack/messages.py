"""From Slack's messages to the Host's events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cachetools import LRUCache
from msgspec import Raw

from actors.providers.loose import Unreadable, salvage
from actors.providers.slack import content, mrkdwn
from actors.providers.slack.names import Names
from actors.providers.slack.roots import Roots
from actors.providers.slack.shapes import KEY_EVENT, Auth, Message, Reacted
from actors.providers.transport import decode
from harness.providers.wire import (
    Conversation,
    ConversationKind,
    Event,
    Incoming,
    Quoted,
    Reaction,
    Recall,
    Sender,
)

_SLACK_ITSELF = "USLACKBOT"
_MOST_MENTIONS = 20  # Of one message, that are looked up.


@dataclass(frozen=True)
class Said:
    channel: str
    message: Message
    version: float


def read(raw: Raw) -> Message:
    return salvage(decode(bytes(raw), object), Message)


def said(channel: str, message: Message, edited_at: str | None = None) -> Said | None:
    """None for what Slack itself does not show as a message."""
    if message.hidden or message.subtype == "tombstone":
        return None
    if not channel:
        raise Unreadable("The message is in no conversation.")
    return Said(channel, message, float(edited_at or (message.edited.ts if message.edited else 0)))


def of_event(event: Message) -> Said | Recall | None:
    if event.subtype == "message_deleted" and event.deleted_ts:
        return Recall(event.channel, event.deleted_ts)
    if event.subtype != "message_changed" or not event.message:
        return said(event.channel, event)
    new = salvage(event.message, Message)
    old = salvage(event.previous_message, Message) if event.previous_message else None
    if new.subtype == "tombstone":  # What is left of a deleted message that has replies.
        return Recall(event.channel, new.ts)
    if old and (content.text(old), old.files) == (content.text(new), new.files):
        return None  # It has got a link's preview, or a reply.
    # `edited.ts` counts whole seconds, so only the event's own time tells quick edits apart.
    # An app's change of its blocks has no `edited` at all.
    return said(event.channel, new, edited_at=event.ts if old or new.edited else None)


class SlackMessages:
    def __init__(self, me: Auth, names: Names, roots: Roots, file_keys: Mapping[str, str]) -> None:
        self._me = me
        self._names = names
        self._roots = roots
        self._file_keys = file_keys
        self._edits: LRUCache[tuple[str, str], str] = LRUCache(500)

    async def look_up(self, batch: Sequence[Said | Recall | Reacted], deadline: float) -> None:
        """What the events leave out: names, and the message that opened each thread."""
        for each in batch:
            if isinstance(each, Recall):
                self._roots.forget(each.conversation_id, each.message_id)
            elif isinstance(each, Said):
                self._roots.note(each.channel, each.message)
        spoken = [(each.channel, each.message) for each in batch if isinstance(each, Said)]
        await self._roots.learn([each for each in spoken if not self._is_own(each[1])], deadline)
        wanted = [channel for channel, _ in spoken if not _is_dm(channel)]
        wanted += [each.user for each in batch if isinstance(each, Reacted)]
        for channel, reply in spoken:
            for message in filter(None, (reply, self._roots.of(channel, reply))):
                wanted += mrkdwn.unnamed(content.text(message))[:_MOST_MENTIONS]
                if message.user and not message.bot_id:
                    wanted.append(message.user)
        await self._names.learn(set(wanted) - {self._me.user_id}, deadline)

    def event(self, given: Said | Reacted | Event) -> Event:
        if not isinstance(given, Reacted):
            return self.incoming(given) if isinstance(given, Said) else given
        channel = given.item.channel
        kind = ConversationKind.DM if _is_dm(channel) else ConversationKind.GROUP
        return Reaction(
            conversation=Conversation(channel, kind, shared=not _is_dm(channel)),
            message_id=given.item.ts or "",
            sender=Sender(given.user, self._name(given.user) or given.user),
            emoji=f":{given.reaction}:",
            taken_back=given.type == "reaction_removed",
            at=float(given.event_ts),
        )

    def incoming(self, heard: Said) -> Incoming:
        channel, message, me = heard.channel, heard.message, self._me.user_id
        thread_id: str | None = message.thread_ts or message.ts
        if _is_dm(channel):
            name = "" if content.is_notice(message) else self._sender(message).name
            where = Conversation(channel, ConversationKind.DM, name)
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
            addressed=message.parent_user_id == me
            or mrkdwn.mentions(content.own_text(message), me),
            files=content.files(message),
            key=self._key(message) if self._is_own(message) else None,
            answers=self._answered(channel, message),
            forwarded=content.is_forwarded(message),
            is_notice=content.is_notice(message),
        )

    def _answered(self, channel: str, message: Message) -> Quoted | None:
        if message.thread_ts in (None, message.ts):
            return None
        if (root := self._roots.of(channel, message)) is None:
            return Quoted(message_id=message.thread_ts, is_root=True)
        return Quoted(
            message_id=root.ts,
            sender=self._sender(root),
            text=mrkdwn.readable(content.text(root), self._name),
            files=content.files(root),
            is_root=True,
        )

    def _readable(self, heard: Said) -> str:
        """An edit is spelled as it first was, since two texts for one version are a conflict."""
        text = content.text(heard.message)
        if not heard.version:
            return mrkdwn.readable(text, self._name)
        return self._edits.setdefault((heard.message.ts, text), mrkdwn.readable(text, self._name))

    def _name(self, identifier: str) -> str:
        return self._me.user if identifier == self._me.user_id else self._names.of(identifier)

    def _is_own(self, message: Message) -> bool:
        if message.user:
            return message.user == self._me.user_id
        return message.bot_id is not None and message.bot_id == self._me.bot_id

    def _sender(self, message: Message) -> Sender:
        if self._is_own(message):
            return Sender(self._me.user_id, self._me.user, is_bot=True)
        sender_id = message.user or message.bot_id or _SLACK_ITSELF
        as_bot = message.bot_profile.name if message.bot_profile else message.username
        is_bot = bool(message.bot_id) or sender_id == _SLACK_ITSELF
        return Sender(sender_id, as_bot or self._name(sender_id) or sender_id, is_bot)

    def _key(self, message: Message) -> str | None:
        data = message.metadata
        if data and data.event_type == KEY_EVENT and data.event_payload:
            return str(data.event_payload.key)
        return self._file_keys.get(message.files[0].id) if message.files else None


def _is_dm(channel: str) -> bool:
    """The history and `app_mention` do not give the kind of a conversation."""
    return channel.startswith("D")
