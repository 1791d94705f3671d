"""An update as the Host's own kind of event."""

import re
import time
from collections.abc import Iterator

from actors.providers.telegram.shapes import Chat, Entity, Message, Update, User
from harness.providers.wire import (
    Conversation,
    ConversationKind,
    Identity,
    Incoming,
    RemoteFile,
    Sender,
)

KINDS = ("message", "edited_message", "channel_post", "edited_channel_post")
_UTF16 = "utf-16-le"


def incoming(update: Update, me: Identity) -> Incoming | None:
    """None for what nobody wrote, such as a notice that somebody has joined."""
    edited = update.edited_message or update.edited_channel_post
    message = edited or update.message or update.channel_post
    if message is None:
        return None
    text, files = _text(message), tuple(_files(message))
    if not (text or files or edited):
        return None
    # Chains of replies have a thread id too, but nothing can be sent to those.
    topic = message.message_thread_id if message.is_topic_message else None
    return Incoming(
        conversation=_conversation(message.chat),
        message_id=str(message.message_id),
        sender=_sender(message),
        text=text,
        sent_at=message.date or time.time(),
        # Dates are whole seconds, so the update's number orders the edits within one.
        version=message.edit_date + update.update_id % 10**6 / 10**6 if edited else 0,
        thread_id=str(topic) if topic else None,
        addressed=_answers(message, me) or _mentions(message, me),
        files=files,
    )


def _name(who: User | Chat) -> str:
    title = who.title if isinstance(who, Chat) else ""
    return title or f"{who.first_name} {who.last_name}".strip() or who.username or str(who.id)


def _conversation(chat: Chat) -> Conversation:
    private = chat.type == "private" if chat.type else chat.id > 0
    kind = ConversationKind.DM if private else ConversationKind.GROUP
    # Anywhere else, each account numbers the messages for itself.
    return Conversation(str(chat.id), kind, _name(chat), chat.type in ("supergroup", "channel"))


def _sender(message: Message) -> Sender:
    """For a message in a chat's name, `from` is a placeholder that all such senders share."""
    who = message.sender_chat or message.sender or message.chat
    return Sender(str(who.id), _name(who), isinstance(who, User) and who.is_bot)


def _answers(message: Message, me: Identity) -> bool:
    """Every message in a topic counts as a reply to the notice that opened it."""
    answered = message.reply_to_message
    if answered is None or answered.sender is None or answered.forum_topic_created:
        return False
    return str(answered.sender.id) == me.user_id


def _mentions(message: Message, me: Identity) -> bool:
    text, entities = message.text or message.caption, message.entities or message.caption_entities
    handle = re.compile(rf"(?:(?<![\w/])|(?<!\S)/\w+)@{re.escape(me.name)}\b", re.I | re.ASCII)
    if not entities:
        return bool(handle.search(text))
    units = text.encode(_UTF16)
    return any(
        str(each.user.id) == me.user_id
        if each.user
        else each.type in ("mention", "bot_command") and handle.fullmatch(_covered(units, each))
        for each in entities
    )


def _covered(units: bytes, entity: Entity) -> str:
    return units[2 * entity.offset : 2 * (entity.offset + entity.length)].decode(_UTF16, "replace")


def _text(message: Message) -> str:
    if message.sticker:
        return message.sticker.emoji or "(a sticker)"
    if place := message.location:
        return f"geo:{place.latitude},{place.longitude}"
    units = (message.text or message.caption).encode(_UTF16)
    pieces, done = [], 0
    for entity in sorted(message.entities or message.caption_entities, key=lambda e: e.offset):
        if 2 * entity.offset >= done and (spelled := _spell(entity, _covered(units, entity))):
            pieces += [units[done : 2 * entity.offset].decode(_UTF16, "replace"), spelled]
            done = 2 * (entity.offset + entity.length)
    return "".join([*pieces, units[done:].decode(_UTF16, "replace")])


def _spell(entity: Entity, text: str) -> str | None:
    """Markdown for an entity that means something which its text does not show."""
    match entity.type:
        case "text_link":
            return f"[{text}]({entity.url})"
        case "text_mention":
            return f"@{text}"
        case "code":
            return f"`{text}`"
        case "pre":
            return f"```{entity.language}\n{text}\n```"
    return None


def _files(message: Message) -> Iterator[RemoteFile]:
    for file, name in (
        (message.document, "file"),
        (message.photo[-1] if message.photo else None, "photo.jpg"),
        (message.audio, "audio.mp3"),
        (message.voice, "voice.ogg"),
        (message.video or message.video_note, "video.mp4"),
    ):
        if file:
            yield RemoteFile(file.file_id, file.file_name or name, file.file_size)
