from enum import StrEnum

from msgspec import Struct

from harness.ids import BotId, ChannelId
from harness.messaging.records import Channel


class RequestKind(StrEnum):
    INVITE = "invite"
    JOIN = "join"


class RequestState(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    DECLINED = "declined"
    CANCELLED = "cancelled"


class GroupRequest(Struct, frozen=True):
    """An invitation or a join request. Neither gives any access until it is accepted."""

    request_id: str
    kind: RequestKind
    channel_id: ChannelId
    bot_id: BotId
    state: RequestState
    created_at: float


class StaffedGroup(Struct, frozen=True):
    channel: Channel
    bot_count: int
    bot_names: list[str]  # The first eight.


class GroupPage(Struct, frozen=True):
    groups: list[StaffedGroup]
    cursor: str | None


class CreatedGroup(Struct, frozen=True):
    channel_id: ChannelId
    name: str
