"""The parts of the Bot API's objects that are used."""

from typing import Annotated

from msgspec import Meta, Struct, field

from actors.providers.loose import Salvaged

_Seconds = Annotated[float, Meta(ge=0, le=2**40)]


class User(Struct):
    id: int
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""
    can_join_groups: bool = True  # These two come only from getMe.
    can_read_all_group_messages: bool = True


class Chat(Struct):
    id: int
    type: str = ""
    title: str = ""
    first_name: str = ""
    last_name: str = ""
    username: str = ""


class Entity(Struct):
    type: str
    offset: int  # Both count UTF-16 units.
    length: int
    url: str = ""
    language: str = ""
    user: User | None = None


class File(Struct):
    file_path: str = ""


class Origin(Struct):
    """Who first wrote a message that is forwarded or quoted."""

    sender_user: User | None = None
    sender_user_name: str = ""  # Of one who hides their account.
    sender_chat: Chat | None = None
    chat: Chat | None = None
    author_signature: str = ""


class Quote(Struct):
    text: str = ""


class DirectTopic(Struct):
    """One person's direct messages to a channel."""

    topic_id: int
    user: User | None = None


class Words(Salvaged, kw_only=True):
    """What a message and the one that it answers have in common, whatever their kind."""

    sender: User | None = field(name="from", default=None)
    sender_chat: Chat | None = None
    author_signature: str = ""
    forward_origin: Origin | None = None
    origin: Origin | None = None  # Only of an `external_reply`.
    via_bot: User | None = None
    text: str = ""
    entities: tuple[Entity, ...] = ()
    caption: str = ""
    caption_entities: tuple[Entity, ...] = ()
    reply_to_message: dict[str, object] | None = None
    external_reply: dict[str, object] | None = None
    quote: Quote | None = None


class Message(Words, kw_only=True):
    message_id: int
    chat: Chat
    date: _Seconds = 0
    edit_date: _Seconds = 0
    message_thread_id: int | None = None
    is_topic_message: bool = False
    direct_messages_topic: DirectTopic | None = None
    migrate_to_chat_id: int | None = None
    migrate_from_chat_id: int | None = None


class Emoji(Struct, frozen=True):
    type: str = ""
    emoji: str = ""  # A custom or a paid one has none.


class Reacted(Struct):
    chat: Chat
    message_id: int
    date: _Seconds
    user: User | None = None
    actor_chat: Chat | None = None
    old_reaction: tuple[Emoji, ...] = ()
    new_reaction: tuple[Emoji, ...] = ()


class Numbered(Struct):
    update_id: int


class Update(Numbered):
    message: dict[str, object] | None = None
    edited_message: dict[str, object] | None = None
    channel_post: dict[str, object] | None = None
    edited_channel_post: dict[str, object] | None = None
    message_reaction: Reacted | None = None
    callback_query: object = None


class Sent(Struct):
    message_id: int
