"""The parts of Lark's JSON that are read. Times are milliseconds, as numbers or as strings."""

from typing import Annotated

from msgspec import Meta, Raw, Struct, field

_Milliseconds = Annotated[int, Meta(ge=0, le=2**50)]


class ClientConfig(Struct):
    ping_interval: float = field(name="PingInterval", default=120)


class SocketAddress(Struct):
    url: str = field(name="URL")
    config: ClientConfig | None = field(name="ClientConfig", default=None)


class Bot(Struct):
    open_id: str
    app_name: str | None = None


class BotInfo(Struct):
    bot: Bot


class Scope(Struct):
    scope_name: str = ""
    grant_status: int = 0


class Scopes(Struct):
    scopes: list[Scope] | None = None


class Chat(Struct):
    name: str | None = None
    chat_mode: str | None = None


class UserId(Struct):
    open_id: str | None = None


class Mention(Struct):
    key: str = ""
    id: UserId | str | None = None  # An object in an event, and a string everywhere else.
    name: str | None = None

    @property
    def target(self) -> str | None:
        return self.id.open_id if isinstance(self.id, UserId) else self.id


class Message(Struct, kw_only=True):
    """What an event and the API agree on."""

    message_id: str
    chat_id: str = ""
    create_time: _Milliseconds
    parent_id: str | None = None
    thread_id: str | None = None
    mentions: list[Mention] | None = None


class EventMessage(Message, kw_only=True):
    chat_type: str = ""
    message_type: str = ""
    content: str = ""


class EventSender(Struct):
    sender_id: UserId
    sender_type: str = ""


class Received(Struct):
    sender: EventSender
    message: EventMessage


class Recalled(Struct):
    chat_id: str
    message_id: str


class Emoji(Struct):
    emoji_type: str


class Reacted(Struct):
    message_id: str
    reaction_type: Emoji
    action_time: _Milliseconds = 0
    user_id: UserId | None = None


class EventHeader(Struct):
    event_type: str = ""


class Envelope(Struct):
    header: EventHeader = field(default_factory=EventHeader)
    event: Raw = Raw(b"null")


class ItemSender(Struct):
    id: str | None = None  # Of an app, its `app_id`.
    sender_type: str | None = None
    sender_name: str | None = None
    open_bot_id: str | None = None


class Body(Struct):
    content: str = ""


class Item(Message, kw_only=True):
    """A message, as the API gives it."""

    msg_type: str = ""
    sender: ItemSender = field(default_factory=ItemSender)
    body: Body | None = None
    update_time: _Milliseconds = 0
    updated: bool = False
    deleted: bool = False
    upper_message_id: str | None = None  # Of the forward that it is part of.

    @property
    def content(self) -> str:
        return self.body.content if self.body else ""


class Page(Struct):
    items: list[Raw] | None = None
    has_more: bool = False
    page_token: str | None = None


class Sent(Struct):
    message_id: str


class StoredImage(Struct):
    image_key: str


class StoredFile(Struct):
    file_key: str
