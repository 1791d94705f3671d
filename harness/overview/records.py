from msgspec import Struct

from harness.bots.records import Outage, Pause
from harness.human_inbox.records import Counts
from harness.ids import BotId, ChannelId
from harness.usage.records import Spending


class ChannelDay(Struct, frozen=True):
    channel_id: ChannelId
    name: str
    human_messages: int
    bot_messages: dict[BotId, int]


class BotDay(Struct, frozen=True):
    bot_id: BotId
    name: str
    paused: Pause | None
    needs_action: int
    spending: Spending
    counted_tokens: int
    daily_tokens: int
    outage: Outage | None = None


class Today(Struct, frozen=True):
    day: str
    counts: Counts
    bots: list[BotDay]  # Those that have spent tokens, are paused, or wait for somebody.
    channels: list[ChannelDay]
