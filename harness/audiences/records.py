from enum import StrEnum
from typing import NamedTuple, Self

from msgspec import Struct

from harness.ids import AudienceId, BotId, ChannelId

HOME = AudienceId("home")


class Access(StrEnum):
    """What a Session may see and use. Each has all of the one before."""

    GUEST = "guest"
    MEMBER = "member"
    HOME = "home"

    def covers(self, other: "Access") -> bool:
        return _RANKS[self] >= _RANKS[other]

    @property
    def meaning(self) -> str:
        """As told to the Human."""
        return _MEANINGS[self]


_RANKS = {access: rank for rank, access in enumerate(Access)}
_MEANINGS = {
    Access.GUEST: "They can chat with the bot. It sees and uses nothing of yours for them.",
    Access.MEMBER: (
        "They can have the bot use its granted folders, shell and MCP servers. It does not see "
        "your chats or its Memory for them."
    ),
    Access.HOME: "They share the bot with you: your chats, its Memory and all that it can use.",
}


class Audience(NamedTuple):
    """Whose things a query or a command is about. It cannot name those of another."""

    bot_id: BotId
    audience_id: AudienceId = HOME

    @property
    def is_home(self) -> bool:
        return self.audience_id == HOME

    def __str__(self) -> str:
        """For the subject of a deadline, or the name of an actor."""
        return self.bot_id if self.is_home else f"{self.bot_id}/{self.audience_id}"

    @classmethod
    def parse(cls, subject: str) -> Self:
        bot_id, _, audience_id = subject.partition("/")
        return cls(BotId(bot_id), AudienceId(audience_id or HOME))


class Via(Struct, frozen=True):
    """Marks what a bot or the Host says on account of a guest or a member."""

    audience_id: AudienceId
    access: Access
    platform: str
    conversation: str  # Its name, which the people there chose.


class ViaList(Struct, frozen=True):
    audiences: list[Via]


class Visitors(Struct, frozen=True):
    """An audience other than `home`: the people of one conversation, as one bot hears them."""

    audience_id: AudienceId
    bot_id: BotId
    place_id: ChannelId
    access: Access
    platform: str
    name: str
    opened_at: float
    closed_at: float | None  # A closed one keeps its log and notes, and never runs again.

    @property
    def audience(self) -> Audience:
        return Audience(self.bot_id, self.audience_id)

    @property
    def via(self) -> Via:
        return Via(self.audience_id, self.access, self.platform, self.name)
