"""The parts of the Bot API's objects that are used."""

from typing import Annotated

from msgspec import Meta, Struct, field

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
    file_id: str
    file_name: str = ""
    file_size: int | None = None
    file_path: str = ""  # Only from getFile.


class Sticker(Struct):
    emoji: str = ""


class Location(Struct):
    latitude: float
    longitude: float


class Present(Struct):
    """An object that matters only by being there."""


class Answered(Struct):
    sender: User | None = field(name="from", default=None)
    forum_topic_created: Present | None = None


class Message(Struct):
    message_id: int
    chat: Chat
    sender: User | None = field(name="from", default=None)
    sender_chat: Chat | None = None
    date: _Seconds = 0
    edit_date: _Seconds = 0
    text: str = ""
    entities: tuple[Entity, ...] = ()
    caption: str = ""
    caption_entities: tuple[Entity, ...] = ()
    reply_to_message: Answered | None = None
    message_thread_id: int | None = None
    is_topic_message: bool = False
    document: File | None = None
    photo: tuple[File, ...] = ()  # One picture in several sizes, the largest last.
    audio: File | None = None
    voice: File | None = None
    video: File | None = None
    video_note: File | None = None
    sticker: Sticker | None = None
    location: Location | None = None


class Numbered(Struct):
    update_id: int


class Update(Numbered):
    message: Message | None = None
    edited_message: Message | None = None
    channel_post: Message | None = None
    edited_channel_post: Message | None = None


class Sent(Struct):
    message_id: int
