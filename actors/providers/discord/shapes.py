"""The parts of Discord's objects that are used."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from actors.providers.loose import Salvaged


class User(Struct):
    id: str
    username: str = ""
    global_name: str | None = None
    bot: bool = False

    @property
    def name(self) -> str:
        """Never a server's nickname, which the history leaves out."""
        return self.global_name or self.username or self.id


class Application(Struct):
    id: str
    flags: int = 0


class Membership(Struct):
    name: str = ""
    permissions: int = 0


class Channel(Struct):
    id: str
    type: int = 0
    name: str | None = None
    guild_id: str | None = None
    parent_id: str | None = None  # A thread's channel, or a channel's category.


class RoleTags(Struct):
    bot_id: str | None = None


class GuildRole(Struct):
    id: str
    name: str = ""
    tags: RoleTags | None = None


class Guild(Struct):
    id: str
    channels: tuple[Channel, ...] = ()
    threads: tuple[Channel, ...] = ()
    roles: tuple[GuildRole, ...] | None = None


class RoleChange(Struct):
    guild_id: str


class File(Struct):
    id: str
    filename: str = "file"
    size: int | None = None
    url: str = ""


class Field(Struct):
    name: str = ""
    value: str = ""


class Embed(Struct):
    type: str = "rich"
    url: str | None = None
    author: object = None
    image: object = None
    footer: object = None
    title: str | None = None
    description: str | None = None
    fields: tuple[Field, ...] = ()


class Sticker(Struct):
    name: str = ""


class Body(Salvaged, kw_only=True):
    content: str = ""
    attachments: tuple[File, ...] = ()
    embeds: tuple[Embed, ...] = ()
    sticker_items: tuple[Sticker, ...] = ()
    poll: dict[str, object] | None = None
    activity: object = None
    components: object = None


class Forwarded(Struct):
    message: Body


class Reference(Struct):
    type: int = 0  # 1 for what is forwarded.
    message_id: str | None = None


class Invocation(Struct):
    user: User | None = None


class Message(Body, kw_only=True):
    id: Annotated[int, Meta(ge=0, le=2**63 - 1)]
    channel_id: str
    author: User
    type: int = 0
    guild_id: str | None = None  # Only in an event, and never in a DM.
    edited_timestamp: datetime | None = None
    mentions: tuple[User, ...] = ()
    mention_roles: tuple[str, ...] = ()
    flags: int = 0
    message_reference: Reference | None = None
    referenced_message: dict[str, object] | None = None  # None too if it has been deleted.
    interaction_metadata: Invocation | None = None
    message_snapshots: tuple[Forwarded, ...] = ()
    webhook_id: str | None = None
    nonce: str | int | None = None

    @property
    def is_by_bot(self) -> bool:
        return self.author.bot or bool(self.webhook_id)

    @property
    def files(self) -> list[File]:
        bodies = [self, *(each.message for each in self.message_snapshots)]
        return [file for body in bodies for file in body.attachments]


class Deletion(Struct):
    channel_id: str
    guild_id: str | None = None
    id: str | None = None
    ids: tuple[str, ...] = ()


class Member(Struct):
    user: User


class Emoji(Struct):
    id: str | None = None  # Of a server's own.
    name: str | None = None


class Reacted(Struct):
    user_id: str
    channel_id: str
    message_id: str
    emoji: Emoji
    guild_id: str | None = None
    member: Member | None = None


class Numbered(Struct):
    id: int
