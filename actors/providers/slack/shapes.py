"""The parts of Slack's JSON that are read. Any other field is ignored."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from actors.providers.loose import Salvaged

# A message's id is also its time. As a float it could lose a digit.
Ts = Annotated[str, Meta(pattern=r"^[0-9]{1,12}\.[0-9]{1,9}$")]

KEY_EVENT = "botharness_send"  # The type of the metadata that carries a send's key.


class File(Struct):
    id: str
    name: str | None = None
    size: int | None = None
    mimetype: str | None = None
    mode: str | None = None
    url_private_download: str | None = None


class Edited(Struct):
    ts: Ts


class Key(Struct):
    key: object = None  # Other apps put what they like here.


class Metadata(Struct):
    event_type: str = ""
    event_payload: Key | None = None


class Named(Struct):
    name: str | None = None
    app_id: str | None = None


class Card(Struct):
    """What Slack calls an attachment: an alert, a table, a forwarded message or a preview."""

    pretext: str | None = None
    title: str | None = None
    title_link: str | None = None
    text: str | None = None
    fields: object = None
    image_url: str | None = None
    footer: str | None = None
    fallback: str | None = None
    blocks: object = None
    from_url: str | None = None
    is_app_unfurl: bool = False
    is_share: bool = False  # The rest is of a forwarded message.
    author_name: str | None = None
    author_subname: str | None = None
    message_blocks: object = None
    files: list[File] = []

    @property
    def is_preview(self) -> bool:
        return bool(self.from_url) or self.is_app_unfurl


class Message(Salvaged, kw_only=True):
    ts: Ts
    channel: str = ""  # Only in an event.
    subtype: str | None = None
    user: str | None = None
    bot_id: str | None = None
    bot_profile: Named | None = None
    username: str | None = None
    text: str | None = None
    thread_ts: Ts | None = None
    parent_user_id: str | None = None
    edited: Edited | None = None
    files: tuple[File, ...] = ()
    blocks: object = None
    attachments: tuple[Card, ...] = ()
    metadata: Metadata | None = None
    hidden: bool = False  # The event is about another message.
    message: dict[str, object] | None = None
    previous_message: dict[str, object] | None = None
    deleted_ts: Ts | None = None


class Item(Struct):
    channel: str = ""
    ts: Ts | None = None


class Reacted(Struct):
    type: str
    user: str
    reaction: str
    item: Item
    event_ts: Ts


class IdChange(Struct):
    old_channel_id: str
    new_channel_id: str


class Kind(Struct):
    type: str = ""


class Authorization(Struct):
    team_id: str | None = None
    user_id: str | None = None


class Callback(Struct):
    event: Raw
    authorizations: list[Authorization] = []
    is_ext_shared_channel: bool = False


class Frame(Struct):
    type: str = ""
    envelope_id: str | None = None
    reason: str | None = None
    payload: Raw = Raw(b"null")


class Opened(Struct):
    url: str


class Auth(Struct):
    team_id: str
    user_id: str
    user: str = ""
    bot_id: str | None = None


class Profile(Struct):
    display_name: str | None = None
    real_name: str | None = None


class User(Struct):
    name: str | None = None
    profile: Profile | None = None


class Info(Struct):
    """The answer of `users.info`, `conversations.info` or `bots.info`."""

    user: User | None = None
    channel: Named | None = None
    bot: Named | None = None


class FileInfo(Struct):
    file: File


class Slot(Struct):
    upload_url: str
    file_id: str


class Sent(Struct):
    ts: Ts


class Cursor(Struct):
    next_cursor: str | None = None


class Page(Struct):
    messages: list[Raw]
    response_metadata: Cursor | None = None
