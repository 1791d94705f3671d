"""Messages and Memory commits over the last days, in the profile's time zone."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from msgspec import Struct

from harness import times
from harness.ids import BotId, ChannelId
from harness.messaging import channels, sources
from harness.messaging.records import HUMAN, AuthorKind
from harness.settings import values as settings
from harness.store.transaction import Db

MAX_DAYS = 92


class MessageCount(Struct, gc=False):
    """The Host's notices are not counted."""

    by_people: int = 0
    by_bots: int = 0


class TrendDay(Struct, frozen=True):
    day: str
    messages: MessageCount
    commits: int


class Trends(Struct, frozen=True):
    days: list[TrendDay]  # Every day, up to today.
    messages: dict[ChannelId, MessageCount]
    commits: dict[BotId, int | None]  # Null for a Memory that cannot be read.


def midnights(db: Db, days: int, now: float) -> list[float]:
    """The start of each of the last days, and the end of today."""
    zone = settings.zone(db)
    return [times.midnight(now, zone, days_on=each) for each in range(1 - days, 2)]


def over(db: Db, bounds: list[float], commit_times: Mapping[BotId, list[int] | None]) -> Trends:
    """`bounds` come from `midnights`."""
    zone = settings.zone(db)
    by_bot: dict[BotId, int | None] = {}
    by_day: Counter[int] = Counter()
    for bot_id, moments in commit_times.items():
        places = [bisect_right(bounds, at) - 1 for at in moments or () if at < bounds[-1]]
        by_day.update(places)
        if places or moments is None:
            by_bot[bot_id] = len(places) or None

    days = []
    by_channel: dict[ChannelId, MessageCount] = {}
    for place, (start, end) in enumerate(pairwise(bounds)):
        that_day = MessageCount()
        counted = sources.count_messages(db, start, end)
        new = {channel_id for channel_id, *_ in counted if channel_id not in by_channel}
        gone = new - channels.ids_joined_among(db, HUMAN, new)
        for channel_id, kind, _, count in counted:
            if kind is AuthorKind.SYSTEM or channel_id in gone:
                continue
            for total in (that_day, by_channel.setdefault(channel_id, MessageCount())):
                if kind is AuthorKind.BOT:
                    total.by_bots += count
                else:
                    total.by_people += count
        days.append(TrendDay(times.day(start, zone), that_day, by_day[place]))
    return Trends(days, by_channel, by_bot)
