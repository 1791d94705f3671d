from enum import StrEnum

from msgspec import Struct

from harness.ids import BotId, ChannelId


class Pause(StrEnum):
    """Why a bot takes no turns. Its Inbox keeps filling meanwhile."""

    MODEL_UNAVAILABLE = "model-unavailable"
    CONTEXT_FULL = "context-full"
    CRASHED = "crashed"


class Bot(Struct, frozen=True):
    bot_id: BotId
    name: str
    model: str
    persona: str
    dm_channel_id: ChannelId
    paused: Pause | None
    created_at: float


class BotPage(Struct, frozen=True):
    bots: list[Bot]
    cursor: str | None
