from msgspec import Struct

from harness.attention.records import SourceClass
from harness.bots.records import Outage, Pause
from harness.human_inbox.records import Counts
from harness.ids import BotId, ChannelId
from harness.messaging.records import Author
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


class Tally(Struct, frozen=True):
    total: int  # Of all time.
    days: dict[str, int]  # Those from `since` on that have any.


class BotStatistics(Struct, frozen=True):
    since: str  # The Monday of the first of 26 weeks.
    until: str  # Today.
    messages: Tally
    tokens: Tally  # Input and output,
    tokens_estimated: bool  # with the host's guess for any that a server did not report.
    commits: Tally | None  # Null for a Memory that cannot be read.
    assignments: int


class AuthorCount(Struct, frozen=True):
    author: Author  # All people on platforms are one, with an empty id.
    recent: int  # From `since` on.
    total: int


class GroupStatistics(Struct, frozen=True):
    since: str
    until: str
    messages: Tally
    authors: list[AuthorCount]  # The busiest first.


class Wakes(Struct, frozen=True):
    turns: dict[SourceClass, int]  # A turn that two sources asked for counts for both.
