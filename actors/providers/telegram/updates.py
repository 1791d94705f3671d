"""An update as the Host's own kind of event."""

import re
import time

from actors.providers import spelling
from actors.providers.adapter import Fault
from actors.providers.loose import Fields, salvage
from actors.providers.telegram import content, rich
from actors.providers.telegram.shapes import Chat, Message, Origin, Update, User, Words
from harness.providers.wire import (
    Conversation,
    ConversationKind,
    Identity,
    Incoming,
    Moved,
    Quoted,
    Reaction,
    Sender,
)

KINDS = ("message", "edited_message", "channel_post", "edited_channel_post", "message_reaction")
TOPIC_MARK = ":"  # Between the ids of a channel's direct messages and of one person's topic there.


def incoming(update: Update, me: Identity) -> Incoming | Moved | None:
    """Raises a `Fault` if not even the message's chat and id can be read."""
    edited = update.edited_message or update.edited_channel_post
    given = edited or update.message or update.channel_post
    if given is None:
        return None
    message = salvage(given, Message)
    if message.migrate_to_chat_id or message.migrate_from_chat_id:
        ids = (message.migrate_from_chat_id, message.migrate_to_chat_id)
        old, new = (str(each or message.chat.id) for each in ids)
        return Moved(old, new, renumbered=True)
    # Chains of replies have a thread id too, but nothing can be sent to those.
    direct = message.direct_messages_topic
    topic = message.message_thread_id if message.is_topic_message and not direct else None
    answers = _answered(message, given)
    is_answer = bool(answers and answers.sender and answers.sender.sender_id == me.user_id)
    sender = _sender(message) or _as_sender(message.chat)
    is_direct = bool(direct and direct.user and str(direct.user.id) == sender.sender_id)
    is_mention = not message.forward_origin and _mentions(message, given, me)
    return Incoming(
        conversation=_conversation(message),
        message_id=str(message.message_id),
        sender=sender,
        text=_text(message, given),
        sent_at=message.date or time.time(),
        version=_ordered(message.edit_date, update) if edited else 0,
        thread_id=str(topic) if topic else None,
        addressed=is_answer or is_direct or is_mention,
        files=content.files(given),
        answers=answers,
        forwarded=bool(message.forward_origin or message.via_bot or _selection(message)),
        is_notice=content.is_notice(given),
        is_quiet=bool(edited and "location" in edited),  # Only a live one is ever edited.
    )


def reactions(update: Update) -> list[Reaction]:
    """Telegram gives all of a person's reactions to the message, before and after."""
    if (given := update.message_reaction) is None:
        return []
    return [
        Reaction(
            conversation=_chat(given.chat),
            message_id=str(given.message_id),
            sender=_as_sender(given.user or given.actor_chat or given.chat),
            emoji=each.emoji or each.type.replace("_", " "),
            taken_back=each in given.old_reaction,
            at=_ordered(given.date, update),
        )
        for each in (*given.old_reaction, *given.new_reaction)
        if (each in given.old_reaction) != (each in given.new_reaction)
    ]


def _ordered(date: float, update: Update) -> float:
    """Dates are whole seconds, so the update's number orders the changes within one."""
    return date + update.update_id % 10**6 / 10**6


def _name(who: User | Chat) -> str:
    title = who.title if isinstance(who, Chat) else ""
    return title or f"{who.first_name} {who.last_name}".strip() or who.username or str(who.id)


def _conversation(message: Message) -> Conversation:
    """Those who write to a channel do not see each other, but its administrators see them all."""
    chat = message.chat
    if direct := message.direct_messages_topic:
        name = f"{_name(chat)}: {_name(direct.user) if direct.user else direct.topic_id}"
        topic_id = f"{chat.id}{TOPIC_MARK}{direct.topic_id}"
        return Conversation(topic_id, ConversationKind.GROUP, name, shared=True)
    return _chat(chat)


def _chat(chat: Chat) -> Conversation:
    private = chat.type == "private" if chat.type else chat.id > 0
    kind = ConversationKind.DM if private else ConversationKind.GROUP
    # Anywhere else, each account numbers the messages for itself.
    return Conversation(str(chat.id), kind, _name(chat), chat.type in ("supergroup", "channel"))


def _as_sender(who: User | Chat, signature: str = "") -> Sender:
    name = f"{_name(who)} ({signature})" if signature else _name(who)
    return Sender(str(who.id), name, isinstance(who, User) and who.is_bot)


def _sender(words: Words) -> Sender | None:
    """For a message in a chat's name, `from` is a placeholder that all such senders share."""
    who = words.sender_chat or words.sender
    return _as_sender(who, words.author_signature) if who else None


def _author(origin: Origin) -> Sender:
    who = origin.sender_user or origin.sender_chat or origin.chat
    return _as_sender(who, origin.author_signature) if who else Sender("", origin.sender_user_name)


def _text(words: Words, given: Fields) -> str:
    text = content.text(words, given)
    if words.forward_origin:
        return spelling.forwarded(_author(words.forward_origin).name, text)
    if words.via_bot:
        return spelling.forwarded(f"the inline bot @{words.via_bot.username}", text)
    if selected := _selection(words):
        return spelling.lines(text, "[About this part of it]", spelling.quotation(selected))
    return text


def _selection(words: Words) -> str:
    """The part of the answered message that the sender picked."""
    return words.quote.text if words.quote and words.reply_to_message else ""


def _answered(message: Message, given: Fields) -> Quoted | None:
    """Every message in a topic counts as a reply to the notice that opened it."""
    near, far = message.reply_to_message, message.external_reply
    try:
        if far:  # In another chat, of which only the quoted part is given.
            words, files = salvage(far, Words), content.files(far)
            text = message.quote.text if message.quote else content.text(words, far)
            author = _author(words.origin) if words.origin else None
            return Quoted(sender=author, text=text, files=files)
        if near and "forum_topic_created" not in near:
            words = salvage(near, Words)
            return Quoted(
                message_id=str(near["message_id"]) if "message_id" in near else None,
                sender=_sender(words),
                text=_text(words, near),
                files=content.files(near),
            )
    except Fault:
        return Quoted()
    return Quoted(text=spelling.unshown("story")) if "reply_to_story" in given else None


def _mentions(message: Message, given: Fields, me: Identity) -> bool:
    text, entities = message.text or message.caption, message.entities or message.caption_entities
    handle = re.compile(rf"(?:(?<![\w/])|(?<!\S)/\w+)@{re.escape(me.name)}\b", re.I | re.ASCII)
    for node in rich.nodes(given.get("rich_message")):
        match node:
            case {"type": "text_mention", "user": {"id": named}} if str(named) == me.user_id:
                return True
            case {"type": "mention", "username": str(named)} if handle.fullmatch(
                f"@{named.removeprefix('@')}"
            ):
                return True
    if not entities:
        return bool(handle.search(text))
    units = text.encode(content.UTF16)
    return any(
        str(each.user.id) == me.user_id
        if each.user
        else each.type in ("mention", "bot_command")
        and handle.fullmatch(content.covered(units, each))
        for each in entities
    )
